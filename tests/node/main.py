"""Breaks a real kubeadm node in QEMU, and checks what Alertmanager sends."""

import argparse
import fcntl
import hashlib
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import builds
import snapshots
import table
import trial
from places import CACHE, EVIDENCE, EXPORTER
from scenarios import SCENARIOS, Scenario
from waiting import Failure, interrupted, say


def parse_arguments() -> tuple[list[Scenario], int]:
    by_name = {scenario.name: scenario for scenario in SCENARIOS}
    parser = argparse.ArgumentParser(prog="scripts/node-test", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="SCENARIO", help=f"by default all of: {', '.join(by_name)}"
    )
    parser.add_argument("--jobs", type=int, default=3, help="guests at a time, by default 3")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - by_name.keys():
        parser.error(f"no scenario {', '.join(sorted(unknown))}; choose from {', '.join(by_name)}")
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    return [by_name[name] for name in dict.fromkeys(arguments.names or by_name)], arguments.jobs


def run(scenarios: list[Scenario], jobs: int) -> bool:
    began = time.monotonic()
    say(f"testing {EXPORTER}, SHA-256 {hashlib.sha256(EXPORTER.read_bytes()).hexdigest()}")
    prepared: dict[bool, Path] = {}
    for upgrades in sorted({scenario.upgrades for scenario in scenarios}):
        name, build = ("previous", builds.previous()) if upgrades else ("exporter", builds.CURRENT)
        prepared[upgrades] = snapshots.installed(name, build)
        say((prepared[upgrades] / "versions").read_text())
    with ThreadPoolExecutor(jobs) as pool:
        results = pool.map(lambda one: trial.run(one, prepared[one.upgrades]), scenarios)
        outcomes = [outcome for result in results for outcome in result]
    print(f"\n{table.render(outcomes)}")
    passed = sum(not outcome.problems for outcome in outcomes)
    minutes = (time.monotonic() - began) / 60
    say(f"{passed} of {len(outcomes)} passed in {minutes:.0f} min; the evidence is in {EVIDENCE}")
    return passed == len(outcomes)


def main() -> None:
    scenarios, jobs = parse_arguments()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: interrupted.set())
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(f"another node test is using {CACHE}")
        try:
            sys.exit(0 if run(scenarios, jobs) else 1)
        except Failure as error:
            sys.exit(f"the node test did not finish: {error}")


if __name__ == "__main__":
    main()
