"""A Prometheus and an Alertmanager with the shipped rules and route, which outlive a power cut."""

import json
import re
import socket
import subprocess
import threading
import urllib.parse
import urllib.request
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from exporter import Exporter
from notices import Alert, Notice
from places import REPOSITORY
from relay import Relay
from waiting import require, until

# Emulation is this slow with nothing wrong. All other thresholds are as shipped.
THRESHOLDS = {"slowStartSeconds": "600"}
SHIPPED_RECEIVER = "127.0.0.1:5001"
# Always fires, so that silence cannot come from a broken path to the receiver.
CANARY = Alert("tickets", "Canary")

starting = threading.Lock()
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def tuned_rules(path: Path) -> str:
    rules = path.read_text()
    for name, value in THRESHOLDS.items():
        rules, count = re.subn(rf"\S+(?= # tunable: {name}\n)", value, rules)
        require(count, f"the rules have no threshold {name}")
    return rules


def fetch(address: str, path: str) -> bytes:
    with direct.open(f"http://{address}{path}", timeout=30) as response:
        return bytes(response.read())


class Monitoring:
    def __init__(
        self, exporter: Exporter, rules: Path, directory: Path, cleanup: ExitStack
    ) -> None:
        self._directory = directory
        self._cleanup = cleanup
        directory.mkdir()
        self._relay = cleanup.enter_context(Relay(exporter))
        threading.Thread(target=self._relay.serve_forever, daemon=True).start()
        cleanup.callback(self._relay.shutdown)
        self._alertmanager = self._start_alertmanager()
        self._prometheus = self._start_prometheus(rules)

    def load_rules(self, rules: Path) -> None:
        (self._directory / "rules.yaml").write_text(tuned_rules(rules))
        # It answers with an error if it refuses the rules.
        direct.open(f"http://{self._prometheus}/-/reload", data=b"", timeout=60).close()

    def notices(self) -> list[Notice]:
        return [notice for notice in self._relay.notices if notice.alert != CANARY]

    def delivers(self) -> bool:
        return any(notice.alert == CANARY for notice in self._relay.notices)

    def due(self) -> set[Alert]:
        """The alerts that Alertmanager has sent, or would send at a group's next turn."""
        alerts = json.loads(fetch(self._alertmanager, "/api/v2/alerts?inhibited=false"))
        return {
            Alert.of(receiver["name"], alert["labels"])
            for alert in alerts
            for receiver in alert["receivers"]
            if receiver["name"] != "nobody"
        } - {CANARY}

    def query(self, expression: str) -> list[dict[str, Any]]:
        path = "/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        return list(json.loads(fetch(self._prometheus, path))["data"]["result"])

    def total(self, series: str) -> float:
        return sum(float(sample["value"][1]) for sample in self.query(series))

    def states(self) -> list[str]:
        # A path that matches no log is listed too, as unknown.
        known = self.query('apiserver_log_state{state!="unknown"} == 1')
        return [sample["metric"]["state"] for sample in known]

    def _start_alertmanager(self) -> str:
        route = (REPOSITORY / "alerts/alertmanager.yaml").read_text()
        require(SHIPPED_RECEIVER in route, f"the route no longer sends to {SHIPPED_RECEIVER}")
        route = route.replace(SHIPPED_RECEIVER, self._relay.address)
        (self._directory / "alertmanager.yaml").write_text(route)
        return self._start(
            "prometheus-alertmanager",
            "--config.file=alertmanager.yaml",
            "--storage.path=alertmanager",
            "--cluster.listen-address=",
        )

    def _start_prometheus(self, rules: Path) -> str:
        canary = {"name": "canary", "rules": [{"alert": CANARY.name, "expr": "vector(1)"}]}
        target = {"targets": [self._relay.address], "labels": {"instance": "node"}}
        config = {
            "global": {"scrape_interval": "15s", "evaluation_interval": "15s"},
            "rule_files": ["rules.yaml", "canary.json"],
            "scrape_configs": [{"job_name": "apiserver-log-exporter", "static_configs": [target]}],
            "alerting": {
                "alertmanagers": [{"static_configs": [{"targets": [self._alertmanager]}]}]
            },
        }
        (self._directory / "rules.yaml").write_text(tuned_rules(rules))
        (self._directory / "canary.json").write_text(json.dumps({"groups": [canary]}))
        (self._directory / "prometheus.json").write_text(json.dumps(config))
        return self._start(
            "prometheus",
            "--config.file=prometheus.json",
            "--storage.tsdb.path=tsdb",
            "--web.enable-lifecycle",
        )

    def _start(self, program: str, *arguments: str) -> str:
        # One at a time, or two could be given the same free port.
        with starting, (self._directory / f"{program}.log").open("w") as log:
            with socket.create_server(("127.0.0.1", 0)) as free:
                address = f"127.0.0.1:{free.getsockname()[1]}"
            command = [program, f"--web.listen-address={address}", *arguments]
            process = subprocess.Popen(command, cwd=self._directory, stdout=log, stderr=log)
            self._cleanup.callback(process.wait)
            self._cleanup.callback(process.terminate)
            until(f"{program}; see {log.name}", lambda: fetch(address, "/-/ready"), 60, every=0.2)
        return address
