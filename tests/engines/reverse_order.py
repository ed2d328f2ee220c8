"""Copies promtool test files so that they evaluate groups and rules in reverse order.

Usage: reverse_order.py RULES DIRECTORY FILE..., where RULES is the rule file that every FILE tests.
"""

import json
import sys
from pathlib import Path

import cases
import yaml


def copy_reversed(rule_file: Path, directory: Path, paths: list[Path]) -> None:
    groups = yaml.safe_load(rule_file.read_text())["groups"][::-1]
    for group in groups:
        group["rules"].reverse()
    directory.mkdir()
    reversed_rules = directory.resolve() / "rules.json"
    reversed_rules.write_text(json.dumps({"groups": groups}))
    for path in paths:
        file = cases.load(path)
        file["rule_files"] = [str(reversed_rules)]
        file["group_eval_order"] = [group["name"] for group in groups]
        (directory / path.name).write_text(json.dumps(file))


if __name__ == "__main__":
    copy_reversed(Path(sys.argv[1]), Path(sys.argv[2]), [Path(name) for name in sys.argv[3:]])
