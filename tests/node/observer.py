"""Judges what one install made of one scenario."""

import json
from contextlib import ExitStack
from pathlib import Path

import builds
import notices
from exporter import APISERVER, Exporter, Run
from installs import Install
from monitoring import Monitoring
from node import Node
from scenarios import DOWN, NO_END, Scenario
from waiting import until

GAPS = "apiserver_log_exporter_gaps_total"
REFUSED_TOKENS = 'apiserver_log_authentication_failures_total{reason="token_invalid"}'


def ending(run: Run) -> str:
    return str(run["fatal_reason"] or run["end"] or NO_END)


def last_header(log: bytes) -> str:
    """The part of the last line that no other line has, and that JSON does not escape."""
    return log.decode().splitlines()[-1].partition("]")[0]


class Observer:
    def __init__(
        self, scenario: Scenario, node: Node, install: Install, evidence: Path, cleanup: ExitStack
    ) -> None:
        self.install = install
        self._scenario = scenario
        self._node = node
        self.directory = evidence / install.name
        self._exporter = Exporter(node.machine, install)
        first = builds.previous() if scenario.upgrades else builds.CURRENT
        self.monitoring = Monitoring(self._exporter, first.rules, self.directory, cleanup)

    def take_baseline(self) -> None:
        until(
            f"the exporter ({self.install.name}) to probe a ready apiserver",
            lambda: self.monitoring.states() == ["ready"]
            and self.monitoring.total("apiserver_log_exporter_probe_reached") == 1,
            seconds=300,
        )
        self._earlier_runs = len(until("/report", self._exporter.served_runs, seconds=60)) - 1
        self._earlier_logs = len(self._node.logs()) - 1
        self._baseline = {name: self.monitoring.total(name) for name in (GAPS, REFUSED_TOKENS)}

    def awaited(self) -> list[str]:
        """What Alertmanager has yet to do."""
        problems = notices.missing(self._scenario.notifications, self.monitoring.notices())
        if self._scenario.recovers and DOWN in self.monitoring.due():
            problems.append(f"{DOWN} did not end after the recovery")
        if not self.monitoring.delivers():
            problems.append("the canary alert never arrived")
        return problems

    def wrongly_sent(self) -> list[str]:
        expected, received = self._scenario.notifications, self.monitoring.notices()
        allowed = set(expected)
        problems = notices.unwanted(allowed, received) + notices.second_pages(received)
        unsent = self.monitoring.due() - allowed - {notice.alert for notice in received}
        problems += [f"{alert} was about to be sent" for alert in unsent]
        for notice in received:
            if notice.alert in expected and notice.apiserver != APISERVER:
                problems.append(f"{notice.alert} named the apiserver {notice.apiserver!r}")
            # A warning may lapse, but a page must last as long as the outage.
            if not (notice.firing or self._scenario.recovers) and notice.alert.receiver == "pager":
                problems.append(f"{notice.alert} resolved during the outage")
        return problems

    def wrong_metrics(self) -> list[str]:
        problems = []
        if (states := self.monitoring.states()) != [self._scenario.state]:
            problems.append(f"the state is {states}, not {self._scenario.state}")
        rises = {GAPS: self._scenario.gaps, REFUSED_TOKENS: self._scenario.refused_tokens}
        for series, expected in rises.items():
            if (rise := self.monitoring.total(series) - self._baseline[series]) != expected:
                problems.append(f"{series} rose by {rise:.0f}, not {expected}")
        if self.monitoring.total("apiserver_log_exporter_probe_reached") != 1:
            problems.append("the probe no longer counts as having reached its apiserver")
        return problems

    def wrong_memory(self) -> list[str]:
        logs = list(self._node.logs())[self._earlier_logs :]
        expected = list(self._scenario.endings)
        if self._scenario.loops:
            expected += expected[-1:] * (len(logs) - len(expected))
        problems = []
        if len(logs) != len(expected):
            problems.append(f"the node ran {len(logs)} apiservers, not {len(expected)}")
        served = self._exporter.served_runs()[self._earlier_runs :]
        saved = self._exporter.saved_runs()[self._earlier_runs :]
        for source, runs in (("/report", served), ("report --state.dir", saved)):
            if (endings := [ending(run) for run in runs]) != expected:
                problems.append(f"{source} has the endings {endings}, not {expected}")
        if self._scenario.loops and not problems:
            words = self._scenario.last_words or last_header(self._node.logs()[logs[1]])
            if logs[1] in self._node.logs_on_disk():
                problems.append("kubelet has not deleted the log of the loop's first death")
            if words not in json.dumps(saved[1]["last_lines"]):
                problems.append(f"the saved last lines of the loop's first death lack {words!r}")
            if words in json.dumps(served):
                problems.append("/report shows the log's words without --web.show-messages")
        return problems

    def save_evidence(self) -> None:
        lines = "".join(f"{notice}\n" for notice in self.monitoring.notices())
        (self.directory / "notifications.txt").write_text(lines)
        for name, path in (("metrics.txt", "/metrics"), ("report.json", "/report?format=json")):
            (self.directory / name).write_text(self._exporter.get(path))
