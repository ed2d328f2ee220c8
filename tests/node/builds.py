"""What can be installed: the build under test, and the version before it."""

import functools
import json
import os
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path

from images import exporter_image
from places import CACHE, EXPORTER, HELM, RELEASE, REPOSITORY
from waiting import say

# The last commit of 0.1.0, from which CHANGELOG.md gives the upgrade steps.
PREVIOUS = "2e4b17e"
OWN_REPOSITORY = "registry.example/apiserver-log-exporter"
CHART = "deploy/helm/apiserver-log-exporter"


@dataclass(frozen=True)
class Build:
    source: Path
    binary: Path
    # What scripts/release-test pulled. Without it, the image and the chart are made from the rest.
    release: Path | None = None

    @property
    def static_pod(self) -> Path:
        return self.source / "deploy/static-pod/apiserver-log-exporter.yaml"

    @property
    def rules(self) -> Path:
        return self.source / "alerts/rules.yaml"

    @property
    def inputs(self) -> list[Path]:
        packed = [self.source / CHART, self.source / "deploy/Dockerfile"]
        return [self.binary, self.static_pod, *([self.release] if self.release else packed)]

    @property
    def version(self) -> str:
        return subprocess.check_output([self.binary, "--version"], text=True).split()[1]

    @property
    def image_name(self) -> str:
        if not self.release:
            return f"{OWN_REPOSITORY}:{self.version}"
        with tarfile.open(self.release / "image.tar") as tar:
            manifest = tar.extractfile("manifest.json")
            assert manifest
            return str(json.load(manifest)[0]["RepoTags"][0])

    @property
    def helm_flags(self) -> str:
        """A released chart must find its image with no help."""
        own = f"--set image.repository={OWN_REPOSITORY},image.tag={self.version}"
        return "" if self.release else own

    def image(self) -> bytes:
        if self.release:
            return (self.release / "image.tar").read_bytes()
        return exporter_image(self.image_name, self.source, self.binary)

    def chart(self) -> bytes:
        if self.release:
            return (self.release / "chart.tgz").read_bytes()
        with tempfile.TemporaryDirectory() as directory:
            command: list[str | Path] = [HELM, "package", self.source / CHART]
            subprocess.run(command, cwd=directory, capture_output=True, check=True)
            (package,) = Path(directory).iterdir()
            return package.read_bytes()


CURRENT = Build(REPOSITORY, EXPORTER, RELEASE)


@functools.cache
def previous() -> Build:
    source = CACHE / f"source-{PREVIOUS}"
    binary = source / "apiserver-log-exporter"
    if not binary.exists():
        say(f"building commit {PREVIOUS} in {source}")
        source.mkdir(exist_ok=True)
        tree = subprocess.check_output(["git", "archive", PREVIOUS], cwd=REPOSITORY)
        subprocess.run(["tar", "--extract"], input=tree, cwd=source, check=True)
        with tempfile.TemporaryDirectory(dir=source) as target:
            # It only has to count, so the quickest build will do.
            settings = {"CARGO_PROFILE_DEV_OPT_LEVEL": "0", "CARGO_PROFILE_DEV_STRIP": "true"}
            environment = os.environ | settings | {"CARGO_TARGET_DIR": target}
            command = [str(source / "deploy/build-static"), "dev"]
            Path(subprocess.check_output(command, env=environment, text=True).strip()).rename(
                binary
            )
    return Build(source, binary)
