"""The node as its operator sees it, with no help from the exporter."""

import base64
from pathlib import Path

from machine import Machine
from waiting import pause, require, until

MANIFESTS = "/etc/kubernetes/manifests"
LOGS = "/var/log/pods/*/kube-apiserver/*.log"
SAVED = "/opt/saved-logs"

# Asks without kubectl, which takes seconds to start under emulation.
CONNECT = """
import http.client, ssl
context = ssl.create_default_context(cafile="/etc/kubernetes/pki/ca.crt")
apiserver = http.client.HTTPSConnection("192.0.2.11", 6443, context=context, timeout=30)
def status(path, **headers):
    apiserver.request("GET", path, headers=headers)
    with apiserver.getresponse() as response:
        response.read()
        return response.status
"""


class Node:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.run = machine.run
        self._logs: dict[str, bytes] = {}

    def logs(self) -> dict[str, bytes]:
        """The log of each run so far, by its path, whether or not kubelet has deleted it."""
        for path, _, data in self.machine.channel.call("follow", LOGS, seconds=120):
            self._logs[path] = self._logs.get(path, b"") + base64.b64decode(data)
        return self._logs

    def logs_on_disk(self) -> set[str]:
        return set(self.run(f"compgen -G '{LOGS}' || true").split())

    def wait_for_line(self, text: str) -> None:
        def count() -> int:
            return sum(log.count(text.encode()) for log in self.logs().values())

        before = count()
        until(f"the apiserver to log {text!r}", lambda: count() > before)

    def edit_manifest(self, additions: dict[str, str]) -> None:
        """Adds each value to the apiserver's manifest, below the line that is its key."""
        path = f"{MANIFESTS}/kube-apiserver.yaml"
        lines = self.run(f"cat {path}").splitlines()
        for anchor, addition in additions.items():
            require(lines.count(anchor) == 1, f"the manifest does not have one {anchor!r}")
            lines.insert(lines.index(anchor) + 1, addition)
        self.machine.write(path, "".join(f"{line}\n" for line in lines).encode())

    def add_flag(self, flag: str) -> None:
        self.edit_manifest({"    - kube-apiserver": f"    - {flag}"})

    def signal(self, name: str, program: str) -> None:
        self.run(f"kill -{name} $(pidof {program})")

    def ask_apiserver(self, script: str) -> str:
        """Runs Python in which `status(PATH, **HEADERS)` makes a request."""
        return self.run("python3 -", stdin=(CONNECT + script).encode())

    def is_ready(self) -> bool:
        return self.ask_apiserver("print(status('/readyz'))").strip() == "200"

    def is_calm(self) -> bool:
        before = dict(self.logs())
        pause(15)
        return self.is_ready() and self.logs() == before

    def report_on_saved_logs(self) -> str:
        """Saves the pod logs and kubelet's journal as an operator would, and reports on them."""
        self.run(
            f"rm -rf {SAVED}; mkdir {SAVED}; cp -r /var/log/pods {SAVED}"
            f"; journalctl --no-pager --unit kubelet --since -1h > {SAVED}/kubelet.log"
        )
        return self.run(f"/opt/exporter report --format json {SAVED} 2>/dev/null")

    def save_evidence(self, directory: Path) -> None:
        for number, (path, log) in enumerate(self.logs().items()):
            (directory / f"apiserver-{number}-{Path(path).name}").write_bytes(log)
        journal = self.run("journalctl --no-pager --output short-iso-precise --since -1h")
        (directory / "journal.log").write_text(journal)
        exporters = self.run("tail -n +1 /var/log/pods/*/exporter/*.log")
        (directory / "exporters.log").write_text(exporters)
