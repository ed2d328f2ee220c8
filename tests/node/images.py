"""Container images, written without a container engine or a registry."""

import hashlib
import io
import json
import tarfile
from collections.abc import Mapping
from pathlib import Path


def archive(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(content), 0o755
            tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def image(name: str, files: Mapping[str, Path], settings: Mapping[str, object]) -> bytes:
    """An image of one layer, as `docker save` would write it."""
    layer = archive({inside: source.read_bytes() for inside, source in files.items()})
    config = {
        "os": "linux",
        "architecture": "amd64",
        "config": settings,
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    manifest = [{"RepoTags": [name], "Config": "config", "Layers": ["layer"]}]
    return archive(
        {
            "manifest.json": json.dumps(manifest).encode(),
            "config": json.dumps(config).encode(),
            "layer": layer,
        }
    )


def exporter_image(name: str, source: Path, binary: Path) -> bytes:
    """The last stage of deploy/Dockerfile, with the user and the entry point that it names."""
    lines = (source / "deploy/Dockerfile").read_text().splitlines()
    stage = dict(line.split(" ", 1) for line in lines if line.startswith(("USER ", "ENTRYPOINT ")))
    files = {"apiserver-log-exporter": binary, "LICENSE": source / "LICENSE"}
    return image(
        name, files, {"User": stage["USER"], "Entrypoint": json.loads(stage["ENTRYPOINT"])}
    )
