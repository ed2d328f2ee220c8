"""The two ways in which the exporter is put on the node. Both watch every outage."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from builds import Build
from machine import Machine
from waiting import until

PORT = 12643


@dataclass(frozen=True)
class Install:
    name: str
    state_directory: str
    print_host: str

    def address(self, machine: Machine) -> str:
        return f"{machine.run(self.print_host, seconds=30).strip()}:{PORT}"


AS_STATIC_POD = Install("static-pod", "/var/lib/apiserver-log-exporter", "echo 192.0.2.11")
# The only pod off the host's network. A reboot moves it, and there may be no apiserver to ask.
WITH_CHART = Install("chart", "/var/lib/chart", "cat /var/lib/cni/networks/pods/last_reserved_ip.0")
INSTALLS = (AS_STATIC_POD, WITH_CHART)


def wait_until_ready(machine: Machine, install: Install, build: Build) -> None:
    version = f'version="{build.version}"'

    def is_ready() -> bool:
        address = install.address(machine)
        return bool(machine.get(address, "/-/ready")) and version in machine.get(
            address, "/metrics"
        )

    until(f"the exporter ({install.name}) with {version}", is_ready)


def copy_to_node(machine: Machine, build: Build) -> None:
    machine.run("ctr -n k8s.io images import -", stdin=build.image())
    machine.write("/opt/chart.tgz", build.chart())
    machine.write("/opt/exporter", build.binary.read_bytes())
    machine.run("chmod +x /opt/exporter")


def write_static_pod(machine: Machine, build: Build) -> None:
    manifest = re.sub("image: .*", f"image: {build.image_name}", build.static_pod.read_text())
    machine.write("/etc/kubernetes/manifests/exporter.yaml", manifest.encode())


@contextmanager
def controllers(machine: Machine) -> Iterator[None]:
    """They run only while the DaemonSet needs a new pod, to save CPU."""
    machine.run("cd /etc/kubernetes; cp kube-{controller-manager,scheduler}.yaml manifests")
    yield
    machine.run("rm /etc/kubernetes/manifests/kube-{controller-manager,scheduler}.yaml")
    machine.run("while pgrep '^kube-(controller|scheduler)'; do sleep 3; done")


def install_both(machine: Machine, build: Build) -> None:
    copy_to_node(machine, build)
    write_static_pod(machine, build)
    wait_until_ready(machine, AS_STATIC_POD, build)
    machine.run(
        "helm install exporter /opt/chart.tgz --namespace monitoring --create-namespace"
        f" --set state.hostDirectory={WITH_CHART.state_directory} {build.helm_flags}"
    )
    with controllers(machine):
        wait_until_ready(machine, WITH_CHART, build)


def upgrade_chart(machine: Machine, build: Build) -> None:
    """By the steps in CHANGELOG.md: the release's own values, without their `image`."""
    values = machine.run("helm get values exporter --namespace monitoring --output yaml")
    machine.write("/opt/values.yaml", re.sub(r"(?m)^image:\n( .*\n)*", "", values).encode())
    machine.run(
        "helm upgrade exporter /opt/chart.tgz --namespace monitoring"
        f" --reset-values --values /opt/values.yaml {build.helm_flags}"
    )
