"""The loopback server that Prometheus scrapes the guest through, and that Alertmanager notifies."""

import contextlib
import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from exporter import Exporter
from notices import Notice
from waiting import Failure


class Relay(ThreadingHTTPServer):
    def __init__(self, exporter: Exporter) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.exporter = exporter
        self.notices: list[Notice] = []
        self.address = f"127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_GET(self) -> None:
        try:
            self.reply(200, self.server.exporter.get(self.path))
        except (Failure, OSError) as error:
            self.reply(502, str(error))

    def do_POST(self) -> None:
        notification = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.notices.extend(Notice.all_in(notification, time.time()))
        self.reply(200, "")

    def reply(self, status: int, text: str) -> None:
        # Prometheus hangs up on a slow scrape.
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass
