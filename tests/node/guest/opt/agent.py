"""Runs in the guest, and answers the host's calls on a serial port, one JSON line each."""

import base64
import contextlib
import glob
import http.client
import io
import json
import os
import subprocess
import threading
import time
from typing import Any

ENVIRONMENT = {**os.environ, "HOME": "/root", "KUBECONFIG": "/etc/kubernetes/admin.conf"}
followed: dict[int, tuple[str, io.FileIO]] = {}
following = threading.Lock()
replying = threading.Lock()


def encode(data: bytes) -> str:
    return base64.b64encode(data).decode()


def run(script: str, stdin: str) -> tuple[int, str]:
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        input=base64.b64decode(stdin),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env=ENVIRONMENT,
        check=False,
    )
    return done.returncode, encode(done.stdout)


def get(address: str, path: str) -> tuple[int, str, str]:
    with contextlib.closing(http.client.HTTPConnection(address, timeout=10)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type", ""), encode(response.read())


def follow(pattern: str) -> list[tuple[str, int, str]]:
    """What each log has gained. Files stay open, so a deletion loses no last words."""
    with following:
        for path in glob.glob(pattern):
            with contextlib.suppress(FileNotFoundError):
                if os.stat(path).st_ino not in followed:
                    file = io.FileIO(path)
                    followed[os.fstat(file.fileno()).st_ino] = path, file
        gains = []
        for inode, (path, file) in list(followed.items()):
            deleted = os.fstat(file.fileno()).st_nlink == 0
            if data := file.readall():
                gains.append((path, inode, encode(data)))
            if deleted:
                file.close()
                del followed[inode]
        return gains


def set_clock(seconds: float) -> None:
    time.clock_settime(time.CLOCK_REALTIME, seconds)


def answer(port: int, call: dict[str, Any]) -> None:
    methods: dict[str, Any] = {method.__name__: method for method in (run, get, follow, set_clock)}
    try:
        reply = {"result": methods[call["method"]](*call["arguments"])}
    except (OSError, http.client.HTTPException) as error:
        reply = {"error": repr(error)}
    data = memoryview(json.dumps({"id": call["id"], **reply}).encode() + b"\n")
    with replying:
        while data:
            data = data[os.write(port, data) :]


def main() -> None:
    port = os.open("/dev/virtio-ports/agent", os.O_RDWR)
    with open(port, "rb") as calls:
        while True:
            for line in calls:
                threading.Thread(target=answer, args=(port, json.loads(line))).start()
            # The port reads as ended while no host is connected, as after a snapshot.
            time.sleep(0.2)


if __name__ == "__main__":
    main()
