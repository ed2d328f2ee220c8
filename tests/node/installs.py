"""The two ways in which the exporter is put on the node. Both watch every outage."""

import subprocess
from dataclasses import dataclass

from images import exporter_image
from machine import Machine
from places import CHART, EXPORTER, HELM, STATIC_POD
from waiting import until

# The placeholder in the static pod's manifest, which can thus be installed unchanged.
IMAGE, TAG = "registry.example/apiserver-log-exporter", "0.1.0"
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


def wait_until_ready(machine: Machine, install: Install) -> None:
    until(
        f"the exporter ({install.name})",
        lambda: machine.get(install.address(machine), "/-/ready"),
    )


def install_static_pod(machine: Machine) -> None:
    machine.write("/etc/kubernetes/manifests/exporter.yaml", STATIC_POD.read_bytes())
    wait_until_ready(machine, AS_STATIC_POD)


def install_chart(machine: Machine) -> None:
    subprocess.run(
        [HELM, "package", CHART, "--destination", machine.directory],
        capture_output=True,
        check=True,
    )
    (package,) = machine.directory.glob("*.tgz")
    machine.write("/opt/chart.tgz", package.read_bytes())
    machine.run(
        "helm install exporter /opt/chart.tgz --namespace monitoring --create-namespace"
        f" --set image.repository={IMAGE},image.tag={TAG}"
        f" --set state.hostDirectory={WITH_CHART.state_directory}"
    )
    machine.run("cd /etc/kubernetes; cp kube-{controller-manager,scheduler}.yaml manifests")
    wait_until_ready(machine, WITH_CHART)
    machine.run("rm /etc/kubernetes/manifests/kube-{controller-manager,scheduler}.yaml")
    machine.run("while pgrep '^kube-(controller|scheduler)'; do sleep 3; done")


def install_both(machine: Machine) -> None:
    machine.run("ctr -n k8s.io images import -", stdin=exporter_image(f"{IMAGE}:{TAG}"))
    machine.write("/opt/exporter", EXPORTER.read_bytes())
    machine.run("chmod +x /opt/exporter")
    install_static_pod(machine)
    install_chart(machine)
