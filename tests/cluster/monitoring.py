"""Prometheus and Alertmanager with the shipped rules and route, and what they send."""

import json
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cluster import EXPORTER_PORT, Cluster
from sandbox import NODES, REPOSITORY, Json, in_background, until

# As alerts/alertmanager.yaml has it.
RECEIVER = ("127.0.0.1", 5001)
# It proves that a ticket can arrive, so that a broken receiver cannot pass for silence.
CANARY = {
    "alert": "Canary",
    "expr": 'count(apiserver_log_serving{job="apiserver-log-exporter"} == 1) == 3',
    "labels": {"severity": "warning"},
}


@dataclass
class Notice:
    """A page or a ticket: one group, from its first notification until it is resolved."""

    receiver: str
    # The time of each notification, with the names and descriptions of its firing alerts.
    updates: list[tuple[float, dict[str, list[str]]]] = field(default_factory=list)


class Monitoring:
    def __init__(self, cluster: Cluster, directory: Path) -> None:
        self.notices: list[Notice] = []
        self._open: dict[str, Notice] = {}
        self._has_canary = False
        self._log = directory / "notifications.jsonl"
        self._receive()
        alerts = REPOSITORY / "alerts"
        canary, config = directory / "canary.yaml", directory / "prometheus.yaml"
        canary.write_text(json.dumps({"groups": [{"name": "canary", "rules": [CANARY]}]}))
        targets = [
            {"targets": [f"{address}:{EXPORTER_PORT}"], "labels": {"instance": node}}
            for node, address in NODES.items()
        ]
        settings = {
            "global": {"scrape_interval": "15s", "evaluation_interval": "15s"},
            "rule_files": [str(alerts / "rules.yaml"), str(canary)],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": ["127.0.0.1:9093"]}]}]},
            "scrape_configs": [{"job_name": "apiserver-log-exporter", "static_configs": targets}],
        }
        config.write_text(json.dumps(settings))
        cluster.launch(
            "cp1",
            "prometheus-alertmanager",
            f"--config.file={alerts / 'alertmanager.yaml'}",
            f"--storage.path={directory / 'alertmanager'}",
            "--cluster.listen-address=",
            "--web.listen-address=127.0.0.1:9093",
        )
        cluster.launch(
            "cp1",
            "prometheus",
            f"--config.file={config}",
            f"--storage.tsdb.path={directory / 'prometheus'}",
            "--web.listen-address=127.0.0.1:9090",
        )

    def wait_for_canary(self) -> None:
        until("a ticket that all three apiservers serve", lambda: self._has_canary)

    def _take(self, notification: Json) -> None:
        with self._log.open("a") as log:
            print(json.dumps({"time": time.time(), **notification}), file=log)
        firing: dict[str, list[str]] = {}
        for alert in notification["alerts"]:
            if alert["status"] == "firing":
                texts = firing.setdefault(alert["labels"]["alertname"], [])
                texts.append(alert["annotations"].get("description", ""))
        group = notification["groupKey"]
        if "Canary" in firing:
            self._has_canary = True
        elif not firing:
            self._open.pop(group, None)
        else:
            if group not in self._open:
                self._open[group] = Notice(notification["receiver"])
                self.notices.append(self._open[group])
            self._open[group].updates.append((time.time(), firing))

    def _receive(self) -> None:
        take = self._take

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                take(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(200)
                self.end_headers()

            def log_message(self, format: str, *args: object) -> None:
                pass

        in_background(ThreadingHTTPServer(RECEIVER, Handler).serve_forever)
