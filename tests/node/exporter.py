"""One installed exporter, as seen from outside the guest."""

import json
from typing import Any

from installs import Install
from machine import Machine
from waiting import Failure

APISERVER = "kube-system/kube-apiserver-node"

Run = dict[str, Any]


def runs_in(report: str) -> list[Run]:
    by_label = {entry["apiserver"]: entry["runs"] for entry in json.loads(report)["apiservers"]}
    if APISERVER not in by_label:
        raise Failure(f"the report has {list(by_label)}, but not {APISERVER}")
    return list(by_label[APISERVER])


class Exporter:
    def __init__(self, machine: Machine, install: Install) -> None:
        self._machine = machine
        self._install = install
        self._address = install.address(machine)

    def get(self, path: str) -> str:
        try:
            return self._machine.get(self._address, path)
        except Failure:
            self._address = self._install.address(self._machine)
            raise

    def served_runs(self) -> list[Run]:
        return runs_in(self.get("/report?format=json"))

    def saved_runs(self) -> list[Run]:
        command = f"/opt/exporter report --format json --state.dir {self._install.state_directory}"
        return runs_in(self._machine.run(f"{command} 2>/dev/null"))
