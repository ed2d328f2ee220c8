"""A stand-in for kubelet and its runtime: a static pod's restarts, liveness probe and log files."""

import signal
import subprocess
import threading
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from sandbox import in_background, request, until

# kubeadm's probes: one every 10 s, with this many failures allowed at the start and later.
PROBE_SECONDS, STARTUP_FAILURES, LIVENESS_FAILURES = 10, 24, 8
GRACE_SECONDS = 30

Process = subprocess.Popen[bytes]


class Container:
    def __init__(
        self, node: str, name: str, pods: Path, health_port: int, launch: Callable[[], Process]
    ) -> None:
        self.node, self.name = node, name
        self._pods, self._health_port, self._launch = pods, health_port, launch

    def start(self) -> None:
        """Starts a new pod, as kubelet does when a manifest appears or changes."""
        pod = f"kube-system_{self.name}-{self.node}_{uuid.uuid4().hex}"
        self._logs = self._pods / pod / self.name
        self._logs.mkdir(parents=True)
        self._removed = threading.Event()
        self._spawn(0)
        in_background(self._supervise, self._removed)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Ends the container and leaves it down."""
        self._removed.set()
        self._end(how)

    def wait_until_ready(self) -> None:
        until(f"{self.name} on {self.node} to be ready", lambda: self._passes("/readyz"))

    def _passes(self, path: str) -> bool:
        return request(self.node, "GET", path, port=self._health_port)[0] == 200

    def _end(self, how: signal.Signals) -> None:
        process = self.process
        process.send_signal(how)
        try:
            process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def _spawn(self, attempt: int) -> None:
        self.process = self._launch()
        log = (self._logs / f"{attempt}.log").open("ab", buffering=0)
        in_background(_copy, self.process.stdout, "stdout", log)
        in_background(_copy, self.process.stderr, "stderr", log)

    def _supervise(self, removed: threading.Event) -> None:
        attempt = 0
        while True:
            self._probe_until_exit(self.process)
            if removed.wait(min(5 * 2**attempt, 300) if attempt else 2):
                return
            attempt += 1
            self._spawn(attempt)

    def _probe_until_exit(self, process: Process) -> None:
        allowed, failures, due = STARTUP_FAILURES, 0, time.monotonic() + PROBE_SECONDS
        while process.poll() is None:
            time.sleep(0.2)
            if time.monotonic() < due:
                continue
            due = time.monotonic() + PROBE_SECONDS
            is_live = self._passes("/livez")
            allowed, failures = (LIVENESS_FAILURES, 0) if is_live else (allowed, failures + 1)
            if failures >= allowed and process.poll() is None:
                self._end(signal.SIGTERM)


def _copy(pipe: IO[bytes], stream: str, log: IO[bytes]) -> None:
    for line in pipe:
        header = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}000Z {stream} F "
        log.write(header.encode() + line.rstrip(b"\n") + b"\n")
