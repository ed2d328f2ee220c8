"""Three nodes, each with an etcd member, an apiserver, an exporter and a client."""

import json
import subprocess
import time
from functools import partial
from pathlib import Path
from typing import IO

from container import Container, Process
from sandbox import (
    APISERVER_PORT,
    CA,
    CERTIFICATE,
    ENVIRONMENT,
    KEY,
    NODES,
    PKI,
    Json,
    in_background,
    request,
    run,
    until,
)

CONFIGMAPS = "/api/v1/namespaces/default/configmaps"
LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases"
EXPORTER_PORT, ETCD_HEALTH_PORT = 12643, 2381
DATA = Path("/var/lib/lab/data")


def _etcd(node: str, quota: int) -> list[str]:
    address = NODES[node]
    members = ",".join(f"{name}=https://{peer}:2380" for name, peer in NODES.items())
    return f"""
        etcd --name={node} --data-dir=/var/lib/etcd --initial-cluster={members}
        --listen-client-urls=https://{address}:2379 --advertise-client-urls=https://{address}:2379
        --listen-peer-urls=https://{address}:2380
        --initial-advertise-peer-urls=https://{address}:2380
        --listen-metrics-urls=http://{address}:{ETCD_HEALTH_PORT}
        --cert-file={CERTIFICATE} --key-file={KEY} --trusted-ca-file={CA} --client-cert-auth=true
        --peer-cert-file={CERTIFICATE} --peer-key-file={KEY} --peer-trusted-ca-file={CA}
        --peer-client-cert-auth=true --snapshot-count=10000 --quota-backend-bytes={quota}
        --experimental-initial-corrupt-check=true --experimental-watch-progress-notify-interval=5s
    """.split()


def _apiserver(node: str, members: list[str]) -> list[str]:
    servers = ",".join(f"https://{NODES[member]}:2379" for member in members)
    return f"""
        kube-apiserver --bind-address={NODES[node]} --advertise-address={NODES[node]} --v=2
        --etcd-servers={servers} --etcd-cafile={CA} --etcd-certfile={CERTIFICATE}
        --etcd-keyfile={KEY} --tls-cert-file={CERTIFICATE} --tls-private-key-file={KEY}
        --client-ca-file={CA} --token-auth-file={PKI}/tokens.csv --authorization-mode=Node,RBAC
        --service-account-key-file={KEY} --service-account-signing-key-file={KEY}
        --service-account-issuer=https://kubernetes.default.svc.cluster.local
        --service-cluster-ip-range=10.96.0.0/12
    """.split()


class Cluster:
    """As with kubeadm, each apiserver uses only its own node's member.

    If etcd `is_external`, each uses all three, and no exporter sees etcd's logs.
    """

    def __init__(self, directory: Path, is_external: bool, quota: int, patience: int) -> None:
        self._directory, self._patience = directory, patience
        self.etcd: dict[str, Container] = {}
        self.apiserver: dict[str, Container] = {}
        self.exporter: dict[str, Process] = {}
        self.member_ids: dict[str, str] = {}
        # The node, the collection and the status of each of the clients' requests that failed.
        self.failed_requests: list[tuple[str, str, int]] = []
        for node in NODES:
            pods = directory / node / "pods"
            pods.mkdir(parents=True)
            (DATA / node).mkdir(parents=True, mode=0o700)
            launch = partial(self._on_node, node, output=subprocess.PIPE)
            self.etcd[node] = Container(
                node,
                "etcd",
                directory / node / "elsewhere" if is_external else pods,
                ETCD_HEALTH_PORT,
                partial(launch, _etcd(node, quota)),
            )
            command = _apiserver(node, list(NODES) if is_external else [node])
            self.apiserver[node] = Container(
                node, "kube-apiserver", pods, APISERVER_PORT, partial(launch, command)
            )

    def _on_node(self, node: str, command: list[str], output: int | IO[bytes]) -> Process:
        """Gives the command the node's host name, /var/lib/etcd and /var/log/pods."""
        script = """
            hostname "$0" && mount --bind "$1" /var/lib/etcd && mount --bind "$2" /var/log/pods &&
            shift 2 && exec "$@"
        """
        places = [node, str(DATA / node), str(self._directory / node / "pods")]
        words = ["unshare", "--uts", "--mount", "sh", "-c", script, *places, *command]
        return subprocess.Popen(words, env=ENVIRONMENT, cwd="/", stdout=output, stderr=output)

    def launch(self, node: str, *command: str) -> Process:
        with (self._directory / node / f"{command[0]}.out").open("ab") as output:
            return self._on_node(node, list(command), output)

    def start(self) -> None:
        for group in (self.etcd, self.apiserver):
            for container in group.values():
                container.start()
            for container in group.values():
                container.wait_until_ready()
        for node, address in NODES.items():
            # No flag names a log, so the exporter must find both by itself.
            self.exporter[node] = self.launch(
                node,
                "apiserver-log-exporter",
                f"--state.dir={self._directory / node / 'state'}",
                f"--web.listen-address={address}:{EXPORTER_PORT}",
                f"--probe.url=https://{address}:{APISERVER_PORT}",
            )
            self.member_ids[node] = f"{self.status(node)['header']['member_id']:x}"
            for collection in (LEASES, CONFIGMAPS):
                until("the client's objects", partial(_create, node, collection))
            in_background(self._be_a_client, node)

    def _be_a_client(self, node: str) -> None:
        while True:
            time.sleep(2)
            change = {"metadata": {"annotations": {"written": str(time.time())}}}
            calls = (
                ("PATCH", LEASES, change),
                ("PATCH", CONFIGMAPS, change),
                ("GET", CONFIGMAPS, None),
            )
            for method, collection, body in calls:
                path = f"{collection}/{node}?timeout={self._patience}s"
                status, _ = request(node, method, path, body)
                if status != 200:
                    self.failed_requests.append((node, collection, status))

    def etcdctl(self, node: str, *arguments: object) -> str:
        credentials = (f"--cacert={CA}", f"--cert={CERTIFICATE}", f"--key={KEY}")
        endpoint = f"--endpoints=https://{NODES[node]}:2379"
        return run("etcdctl", endpoint, *credentials, "--command-timeout=20s", *arguments)

    def status(self, node: str) -> Json:
        status: Json = json.loads(self.etcdctl(node, "endpoint", "status", "-w", "json"))[0]
        return dict(status["Status"])

    def leader(self) -> str:
        leader = f"{self.status('cp1')['leader']:x}"
        return next(node for node, member in self.member_ids.items() if member == leader)

    def followers(self) -> list[str]:
        leader = self.leader()
        return [node for node in NODES if node != leader]

    def save_pages(self) -> None:
        for node in NODES:
            for name, path in (("metrics.txt", "/metrics"), ("status.html", "/")):
                _, text = request(node, "GET", path, port=EXPORTER_PORT)
                (self._directory / node / name).write_text(text)


def _create(node: str, collection: str) -> bool:
    metadata = {"metadata": {"name": node, "labels": {"app": "shop"}}}
    return request(node, "POST", collection, metadata)[0] in (201, 409)
