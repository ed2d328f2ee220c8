"""One QEMU guest with no network device, which can be saved, restored and cut off."""

import base64
import json
import shlex
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

from channel import Channel
from places import DEBIAN
from waiting import Failure, require, until

# One processor: emulating two costs more than it gains once several guests run.
HARDWARE = (
    "-nodefaults -display none -nic none -accel tcg,tb-size=1024 -cpu Westmere -smp 1 -m 2048"
    " -device virtio-rng-pci -device virtio-serial-pci"
    " -device virtserialport,chardev=agent,name=agent"
)
# Coarse timers, because Go's runtime otherwise wakes every 20 microseconds while it works.
KERNEL = (
    "root=/dev/vda rw console=ttyS0 quiet highres=off tsc=reliable preempt=none"
    " mitigations=off init_on_alloc=0 transparent_hugepage=never psi=0 audit=0 apparmor=0"
)


def overlay(base: Path, disk: Path, base_format: str = "qcow2") -> None:
    """Makes a disk that starts as `base` and never writes to it."""
    subprocess.run(
        ["qemu-img", "create", "-q", "-f", "qcow2", "-F", base_format, "-b", base, disk], check=True
    )


class Machine:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self.boots = 0

    def power_on(self, *arguments: str) -> None:
        self.boots += 1
        self._agent, agent = socket.socketpair()
        monitor_end, monitor = socket.socketpair()
        with agent, monitor, monitor_end:
            self._qemu = subprocess.Popen(
                [
                    *("qemu-system-x86_64", *HARDWARE.split(), *arguments),
                    *("-kernel", DEBIAN / "vmlinuz", "-initrd", DEBIAN / "initrd.img"),
                    *("-append", KERNEL),
                    *("-drive", "file=disk.qcow2,if=virtio,cache=unsafe"),
                    *("-chardev", f"socket,id=agent,fd={agent.fileno()}"),
                    *("-chardev", f"socket,id=monitor,fd={monitor.fileno()}"),
                    *("-mon", "chardev=monitor,mode=control"),
                    *("-serial", f"file:console-{self.boots}.log"),
                ],
                cwd=self.directory,
                stdin=subprocess.DEVNULL,
                pass_fds=(agent.fileno(), monitor.fileno()),
            )
            self._monitor = monitor_end.makefile("rw")
        self.channel = Channel(self._agent)
        self._command("qmp_capabilities")

    def restore(self, snapshot: Path) -> None:
        overlay(snapshot / "disk.qcow2", self.directory / "disk.qcow2")
        self.power_on("-incoming", f"exec:cat {shlex.quote(str(snapshot / 'memory'))}")
        until("the restore", lambda: self._command("query-status")["running"], every=0.5)

    def save(self) -> None:
        """Turns the directory into a snapshot. The guest does not run on."""
        # A later power cut must not lose the installation.
        self.run("sync")
        self._command("migrate-set-parameters", {"max-bandwidth": 1 << 40})
        self._command("migrate", {"uri": "exec:cat > memory"})
        until("the snapshot", lambda: self._command("query-migrate")["status"] == "completed")
        self._command("quit")
        require(self._qemu.wait() == 0, "QEMU failed after the snapshot")

    def power_off(self) -> None:
        if self.boots:
            self._qemu.kill()
            self._qemu.wait()
            self._agent.close()

    def wait_for_agent(self) -> None:
        until("the guest's agent", lambda: self.run("echo up", seconds=10))

    def set_clock(self) -> None:
        self.channel.call("set_clock", time.time(), seconds=60)

    def run(self, script: str, stdin: bytes = b"", seconds: float = 300) -> str:
        """Runs bash in the guest, and returns what it printed."""
        encoded = base64.b64encode(stdin).decode()
        status, output = self.channel.call("run", script, encoded, seconds=seconds)
        text = base64.b64decode(output).decode(errors="replace")
        require(status == 0, f"`{script}` ended with status {status}: {text[-2000:]}")
        return text

    def write(self, path: str, content: bytes) -> None:
        """Replaces the file in one step, so that kubelet never reads half a manifest."""
        self.run(f"cat > /opt/partial; mv /opt/partial {path}", stdin=content)

    def get(self, address: str, path: str) -> str:
        """Makes an HTTP request from inside the guest."""
        status, _, body = self.channel.call("get", address, path, seconds=15)
        require(status == 200, f"{path} answered {status}")
        return base64.b64decode(body).decode()

    def _command(self, name: str, arguments: dict[str, object] | None = None) -> Any:
        print(json.dumps({"execute": name, "arguments": arguments or {}}), file=self._monitor)
        self._monitor.flush()
        for line in self._monitor:
            reply = json.loads(line)
            require("error" not in reply, f"QEMU refused {name}: {line}")
            if "return" in reply:
                return reply["return"]
        raise Failure(f"QEMU ended during {name}")
