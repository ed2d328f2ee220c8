"""Runs one scenario on a guest of its own."""

import json
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from builds import CURRENT
from installs import INSTALLS
from machine import Machine
from node import Node
from notices import Notice
from observer import Observer
from places import EVIDENCE
from scenarios import Incident, Scenario
from waiting import Failure, pause, say, until

# Long enough for a wrong alert that waits 5 minutes, and then 30 s in its group.
SHORTEST_WATCH = 400
# A crash loop is "down" only once kubelet backs off for 160 s, and its page is then up to 5
# minutes from its next update.
LONGEST_WATCH = 1140
# For the metrics and the report to agree with the node, which a loop's next start can delay.
SETTLING = 180

# A restored guest is busy until the emulator has translated its programs again. Several at once
# starve each other until kubelet kills their apiservers.
warming_up = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    scenario: str
    install: str
    fault_time: float
    notices: list[Notice]
    problems: list[str]


def watch(node: Node, observers: list[Observer], fault_time: float) -> None:
    while (elapsed := time.time() - fault_time) < LONGEST_WATCH:
        node.logs()
        if elapsed > SHORTEST_WATCH and not any(observer.awaited() for observer in observers):
            return
        pause(5)


def settled_problems(observer: Observer) -> list[str]:
    deadline = time.monotonic() + SETTLING
    while True:
        try:
            problems = observer.wrong_metrics() + observer.wrong_memory()
        except Failure as error:
            problems = [str(error)]
        if not problems or time.monotonic() > deadline:
            return problems
        pause(10)


def missing_incident(expected: Incident, node: Node, directory: Path) -> list[str]:
    report = node.report_on_saved_logs()
    (directory / "report-on-saved-logs.json").write_text(report)
    found = json.loads(report).get("incidents", [])
    is_found = any(
        (incident["program"], incident["cause"]) == (expected.program, expected.cause)
        and expected.words in incident["summary"]
        for incident in found
    )
    return [] if is_found else [f"the report on the saved logs lacks {expected}, and has {found}"]


def keep_evidence(save: Callable[[], None], directory: Path) -> None:
    """A guest that has failed may not give all of it, and that must not hide the failure."""
    try:
        save()
    except (Failure, OSError) as error:
        say(f"the evidence in {directory} is incomplete: {error}")


def conduct(
    scenario: Scenario, snapshot: Path, directory: Path, cleanup: ExitStack
) -> list[Outcome]:
    machine = Machine(directory)
    cleanup.callback((directory / "disk.qcow2").unlink, missing_ok=True)
    cleanup.callback(machine.power_off)
    node = Node(machine)
    with warming_up:
        pause(0)
        machine.restore(snapshot)
        machine.wait_for_agent()
        cleanup.callback(keep_evidence, lambda: node.save_evidence(directory), directory)
        until("a ready and quiet apiserver", node.is_calm)
        if scenario.prepare:
            scenario.prepare(node)
            until("a ready and quiet apiserver", node.is_calm)
    # Only now, so that the timeouts of the warm-up are dated too long ago to alert.
    machine.set_clock()
    observers = [Observer(scenario, node, install, directory, cleanup) for install in INSTALLS]
    for observer in observers:
        cleanup.callback(keep_evidence, observer.save_evidence, observer.directory)
        observer.take_baseline()
    node.logs()

    say(f"{scenario.name}: causing the fault")
    fault_time = time.time()
    scenario.fault(node)
    if scenario.upgrades:
        for observer in observers:
            observer.monitoring.load_rules(CURRENT.rules)
    watch(node, observers, time.time() if scenario.upgrades else fault_time)
    if scenario.recovers:
        until("the apiserver to be ready again", node.is_ready)

    unreported = missing_incident(scenario.incident, node, directory) if scenario.incident else []
    outcomes = []
    for observer in observers:
        problems = settled_problems(observer) + observer.awaited() + observer.wrongly_sent()
        problems += unreported
        notices = observer.monitoring.notices()
        outcomes.append(
            Outcome(scenario.name, observer.install.name, fault_time, notices, problems)
        )
    return outcomes


def run(scenario: Scenario, snapshot: Path) -> list[Outcome]:
    pause(0)
    directory = EVIDENCE / scenario.name
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    try:
        with ExitStack() as cleanup:
            outcomes = conduct(scenario, snapshot, directory, cleanup)
    except (Failure, OSError) as error:
        problems = [f"not completed: {error}"]
        outcomes = [Outcome(scenario.name, install.name, 0, [], problems) for install in INSTALLS]
    for outcome in outcomes:
        say(f"{scenario.name}, {outcome.install}: {'; '.join(outcome.problems) or 'passed'}")
    return outcomes
