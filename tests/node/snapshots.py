"""Saved, healthy nodes. Each is built once, and kept until its inputs change."""

import hashlib
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import disk
from builds import Build
from installs import install_both
from machine import HARDWARE, KERNEL, Machine, overlay
from places import CACHE, HERE
from waiting import say

VERSIONS = """
uname -sr; kubelet --version; containerd --version | cut -d' ' -f1,3; runc --version | sed -n 1p
echo helm $(helm version --short); /opt/exporter --version
"""


def fingerprint(words: Iterable[str], paths: Iterable[Path]) -> str:
    digest = hashlib.sha256("\0".join(words).encode())
    for path in paths:
        for file in sorted([path, *path.rglob("*")]):
            if file.is_file() and "__pycache__" not in file.parts:
                digest.update(file.name.encode() + b"\0" + file.read_bytes())
    return digest.hexdigest()[:12]


def cached(name: str, version: str, build: Callable[[Machine], None]) -> Path:
    directory = CACHE / f"{name}-{version}"
    if (directory / "complete").exists():
        return directory
    for stale in CACHE.glob(f"{name}-*"):
        shutil.rmtree(stale)
    directory.mkdir(parents=True)
    say(f"preparing the snapshot {directory}")
    machine = Machine(directory)
    try:
        build(machine)
        machine.save()
    finally:
        machine.power_off()
    (directory / "complete").touch()
    return directory


def initialise(machine: Machine) -> None:
    disk.build(machine.directory / "disk.raw")
    overlay(machine.directory / "disk.raw", machine.directory / "disk.qcow2", "raw")
    # Snapshots are made in the past, so that however fresh one is, its start is too old to alert.
    past = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() - 2 * 3600))
    machine.power_on("-rtc", f"base={past}")
    machine.wait_for_agent()
    machine.run("systemctl start containerd node-network")
    machine.run(
        "for image in /opt/images/*.tar; do ctr -n k8s.io images import $image; done", seconds=1200
    )
    say("running kubeadm init")
    output = machine.run("kubeadm init --config /etc/kubeadm/config.yaml", seconds=2400)
    (machine.directory / "kubeadm.log").write_text(output)
    machine.run("cd /etc/kubernetes; mv manifests/kube-{controller-manager,scheduler}.yaml .")
    machine.run("while pgrep '^kube-(controller|scheduler)'; do sleep 3; done")


def initialised() -> Path:
    """A node on which `kubeadm init` has run."""
    qemu = subprocess.check_output(["qemu-system-x86_64", "--version"], text=True)
    # The month, because kubeadm's certificates expire.
    words = [qemu, HARDWARE, KERNEL, disk.PACKAGES, time.strftime("%Y-%m")]
    return cached("kubeadm", fingerprint(words, [HERE / "guest"]), initialise)


def installed(name: str, exporter: Build) -> Path:
    """That node, with the exporter as a static pod and from the chart."""
    base = initialised()

    def build(machine: Machine) -> None:
        machine.restore(base)
        machine.wait_for_agent()
        install_both(machine, exporter)
        (machine.directory / "versions").write_text(", ".join(machine.run(VERSIONS).splitlines()))

    # A rebuilt base has other keys and blocks, even under the same name.
    words = [base.name, str((base / "complete").stat().st_mtime_ns)]
    return cached(name, fingerprint(words, [*exporter.inputs, HERE / "installs.py"]), build)
