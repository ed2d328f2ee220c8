"""The host's end of the serial port on which guest/opt/agent.py answers."""

import contextlib
import json
import socket
import threading
import time
import uuid
from concurrent.futures import Future, wait
from typing import Any

from waiting import Failure, pause


class Channel:
    """Calls may overlap, so that a slow command holds up no scrape."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._sending = threading.Lock()
        self._replies: dict[str, Future[dict[str, Any]]] = {}
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def call(self, method: str, *arguments: object, seconds: float) -> Any:
        # Unique across snapshots, which may hold a reply to an earlier host.
        identity = uuid.uuid4().hex
        reply = self._replies[identity] = Future()
        line = json.dumps({"id": identity, "method": method, "arguments": arguments}) + "\n"
        deadline = time.monotonic() + seconds
        try:
            with self._sending:
                self._connection.sendall(line.encode())
            while not wait([reply], timeout=1).done:
                pause(0)
                if not self._reader.is_alive():
                    raise Failure("the guest is off")
                if time.monotonic() > deadline:
                    raise Failure(f"no answer to {method} {arguments[0]!r} in {seconds:.0f} s")
        finally:
            del self._replies[identity]
        if "error" in reply.result():
            raise Failure(f"{method} {arguments[0]!r}: {reply.result()['error']}")
        return reply.result()["result"]

    def _read(self) -> None:
        with contextlib.suppress(OSError), self._connection.makefile("rb") as lines:
            for line in lines:
                # A power cut can tear the last line.
                if line.endswith(b"\n"):
                    reply = json.loads(line)
                    if waiting := self._replies.get(reply["id"]):
                        waiting.set_result(reply)
