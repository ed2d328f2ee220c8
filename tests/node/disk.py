"""The guest's first disk: Debian, the Kubernetes programs and the control plane's images."""

import shutil
import subprocess
from pathlib import Path

from images import image
from places import DEBIAN, ETCD, HELM, HERE, KUBERNETES
from waiting import say

PACKAGES = (
    "systemd,systemd-sysv,udev,dbus,kmod,procps,iproute2,iptables,"
    "containerd,runc,containernetworking-plugins,python3,linux-image-cloud-amd64"
)
PAUSE = b"#include <unistd.h>\nint main(void) { return pause(); }\n"


def bootstrap_debian() -> None:
    if DEBIAN.exists():
        return
    partial = DEBIAN.with_suffix(".partial")
    log = DEBIAN.with_suffix(".log")
    say(f"installing Debian for the guest; see {log}")
    shutil.rmtree(partial, ignore_errors=True)
    # In a namespace of its own, an interrupted debootstrap leaves no mounts behind.
    command = ["unshare", "--mount", "debootstrap", "--variant=minbase", f"--include={PACKAGES}"]
    with log.open("w") as output:
        subprocess.run([*command, "bookworm", partial], stdout=output, stderr=output, check=True)
    partial.rename(DEBIAN)


def write_images(directory: Path) -> None:
    directory.mkdir()
    pause = directory / "pause"
    subprocess.run(["gcc", "-static", "-x", "c", "-o", pause, "-"], input=PAUSE, check=True)
    # The Kubernetes programs need no library, but do name the dynamic loader.
    loader = {"lib64/ld-linux-x86-64.so.2": DEBIAN / "lib/x86_64-linux-gnu/ld-linux-x86-64.so.2"}
    for program, tag in (
        (pause, "3.10.1"),
        (ETCD / "etcd", "3.4.16-0"),
        (KUBERNETES / "kube-apiserver", "v1.34.3"),
        (KUBERNETES / "kube-controller-manager", "v1.34.3"),
        (KUBERNETES / "kube-scheduler", "v1.34.3"),
    ):
        content = image(
            f"registry.k8s.io/{program.name}:{tag}",
            {f"bin/{program.name}": program, **loader},
            {"Env": ["PATH=/bin"], "Entrypoint": [program.name]},
        )
        (directory / f"{program.name}.tar").write_bytes(content)


def build(disk: Path) -> None:
    bootstrap_debian()
    root = disk.with_name("root")
    subprocess.run(["cp", "--archive", DEBIAN, root], check=True)
    shutil.rmtree(root / "var/cache/apt")
    subprocess.run(["cp", "-R", "--remove-destination", f"{HERE}/guest/.", root], check=True)
    clients = [KUBERNETES / name for name in ("kubelet", "kubeadm", "kubectl")]
    for program in (*clients, ETCD / "etcdctl", HELM):
        shutil.copy(program, root / "usr/local/bin")
    write_images(root / "opt/images")
    systemctl = ["systemctl", "--quiet", f"--root={root}"]
    subprocess.run([*systemctl, "enable", "agent", "kubelet", "node-network"], check=True)
    # Setting the clock would start every daily job at once.
    subprocess.run([*systemctl, "mask", "timers.target"], check=True)
    disk.touch()
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", root, disk, "8G"], check=True)
    shutil.rmtree(root)
