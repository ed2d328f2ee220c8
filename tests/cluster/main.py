"""Breaks a real control plane of three nodes, and checks what Alertmanager sends.

Any notification that a scenario does not expect fails it, and `report` must then find the same
root causes. Each control plane runs on loopback in a network namespace of its own, so its nodes
share one clock and one kernel. The apiservers have -v=2, and a stand-in does kubelet's work.
"""

import argparse
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sandbox import EVIDENCE
from scenarios import SCENARIOS

NAMESPACES = ("unshare", "--net", "--mount", "--pid", "--mount-proc", "--kill-child")


def play(name: str) -> tuple[str, list[str]]:
    trial = Path(__file__).with_name("trial.py")
    command = [*NAMESPACES, sys.executable, str(trial), name]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    sent, faults = json.loads(result.stdout) if result.returncode == 0 else ("", ["it crashed"])
    print(f"{time.strftime('%H:%M:%S')} {name}: {'; '.join(faults) or 'passed'}", flush=True)
    return sent, faults


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/cluster-test", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="SCENARIO", help=f"by default all of: {', '.join(SCENARIOS)}"
    )
    parser.add_argument("--jobs", type=int, default=4, help="clusters at a time, by default 4")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - SCENARIOS.keys():
        parser.error(
            f"no scenario {', '.join(sorted(unknown))}; choose from {', '.join(SCENARIOS)}"
        )
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    names = list(dict.fromkeys(arguments.names or SCENARIOS))
    EVIDENCE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        outcomes = list(pool.map(play, names))
    print("\n| Scenario | Result | Sent, with the time after its fault |\n|---|---|---|")
    for name, (sent, faults) in zip(names, outcomes, strict=True):
        print(f"| {name} | {'FAIL' if faults else 'pass'} | {sent} |")
    print(f"\nThe evidence is in {EVIDENCE}")
    sys.exit(any(faults for _, faults in outcomes))


if __name__ == "__main__":
    main()
