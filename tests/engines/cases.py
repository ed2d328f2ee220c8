"""Reads a promtool test file."""

import json
from pathlib import Path
from typing import Any

import yaml


class Loader(yaml.SafeLoader):
    """Reads 0x20 as promtool does: as a run of zeros, and not as 32."""


def integer(loader: yaml.SafeLoader, node: yaml.ScalarNode) -> int | str:
    return str(node.value) if "x" in node.value else loader.construct_yaml_int(node)


Loader.add_constructor("tag:yaml.org,2002:int", integer)


def load(path: Path) -> Any:
    """Its rule files get absolute paths, so that it can be written elsewhere."""
    file = yaml.load(path.read_text(), Loader)
    file["rule_files"] = [str((path.parent / name).resolve()) for name in file["rule_files"]]
    # Through JSON, so that a series which two cases share is not changed twice.
    return json.loads(json.dumps(file))
