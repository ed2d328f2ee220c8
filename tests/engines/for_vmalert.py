"""Prints a promtool test file in vmalert-tool's dialect, with the same cases and expectations.

Usage: for_vmalert.py FILE START, where START is the Unix time at which that tool's clock begins.
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import cases

# tests/scenes/series.rs knows an instant by the same names.
HOLDS_A_TIME = re.compile(r"\w+_(timestamp|time)_seconds\b")
RUN = re.compile(r"(?P<first>-?[\d.e]+|_)(?P<step>[+-][\d.e]+)?(x(?P<count>\d+))?")


def samples(notation: str, shift: int) -> list[str]:
    """Spells out a run such as 0+60x3."""
    if notation in ("stale", "+Inf", "-Inf"):
        return [notation.removeprefix("+")]
    run = RUN.fullmatch(notation)
    if not run:
        raise ValueError(f"{notation!r} is not a run of samples")
    if run["first"] == "_":
        return ["_"] * int(run["count"] or 1)
    first, step = float(run["first"]) + shift, float(run["step"] or 0)
    return [f"{first + step * index:f}" for index in range(int(run["count"] or 0) + 1)]


def convert(path: Path, start: int) -> Any:
    file = cases.load(path)
    for case in file["tests"]:
        case["metricsql_expr_test"] = case.pop("promql_expr_test", [])
        for series in case.get("input_series", []):
            shift = start if HOLDS_A_TIME.match(series["series"]) else 0
            runs = str(series["values"]).split()
            series["values"] = " ".join(sample for run in runs for sample in samples(run, shift))
    return file


if __name__ == "__main__":
    json.dump(convert(Path(sys.argv[1]), int(sys.argv[2])), sys.stdout)
