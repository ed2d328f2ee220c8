"""Each fault, and the pages and tickets that it must give. Any other is a failure."""

import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from signal import SIGCONT, SIGKILL, SIGSTOP
from time import sleep

from cluster import CONFIGMAPS, Cluster
from container import Container
from expectations import Expected
from sandbox import NODES, Failure, request, until

Wishes = Iterator[Expected]
MIB = 2**20
# A scrape, an evaluation and a ticket's wait, so that a wrong one has had time to come.
SETTLING = 75


def member(cluster: Cluster, node: str) -> str:
    return f"etcd member {cluster.member_ids[node]} on {node}"


def roll(group: dict[str, Container], pause: float) -> None:
    for container in group.values():
        container.stop()
        sleep(3)
        container.start()
        container.wait_until_ready()
        sleep(pause)


def rolling_apiservers(times: int, cluster: Cluster) -> Wishes:
    for _ in range(times):
        roll(cluster.apiserver, 5)
    sleep(SETTLING)
    yield from ()


def rolling_etcd(cluster: Cluster) -> Wishes:
    roll(cluster.etcd, 12)
    # A write that is under way when the leader stops can be lost, and then a ticket is right.
    if cluster.failed_requests:
        raise Failure(f"requests failed, so this was no blip: {cluster.failed_requests}")
    sleep(SETTLING)
    yield from ()


def apiservers_killed(cluster: Cluster) -> Wishes:
    yield Expected("pager", ("kube-apiserver-cp2", "2 of 3 apiservers serve"), within=170)
    cluster.apiserver["cp2"].stop(SIGKILL)
    sleep(170)
    yield Expected("pager", ("none of 3 apiservers serves",), within=75)
    for node in ("cp1", "cp3"):
        cluster.apiserver[node].stop(SIGKILL)
    sleep(170)


def node_killed(cluster: Cluster) -> Wishes:
    node = cluster.followers()[0]
    yield Expected("pager", (f"The node {node} is lost", "2 of 3 apiservers"))
    cluster.exporter[node].kill()
    cluster.apiserver[node].stop(SIGKILL)
    cluster.etcd[node].stop(SIGKILL)
    sleep(390)


def stop_member(cluster: Cluster, node: str) -> None:
    cluster.etcd[node].stop()
    sleep(200)
    cluster.etcd[node].start()
    cluster.apiserver[node].wait_until_ready()
    sleep(SETTLING)


def member_stopped(cluster: Cluster) -> Wishes:
    node = cluster.followers()[0]
    yield Expected("pager", (f"{member(cluster, node)} was stopped", "2 of 3 apiservers serve"))
    stop_member(cluster, node)


def external_member_stopped(cluster: Cluster) -> Wishes:
    node = cluster.followers()[0]
    yield Expected("tickets", (f"etcd member {NODES[node]}:2379 did not answer",), within=200)
    stop_member(cluster, node)


def leader_killed(cluster: Cluster) -> Wishes:
    node = cluster.leader()
    yield Expected("tickets", (member(cluster, node), "the leader changed"), is_optional=True)
    cluster.etcd[node].process.kill()
    sleep(120)


def leader_frozen(cluster: Cluster) -> Wishes:
    node = cluster.leader()
    yield Expected("tickets", (member(cluster, node),), never_says=("disk",))
    cluster.etcd[node].process.send_signal(SIGSTOP)
    sleep(60)
    cluster.etcd[node].process.send_signal(SIGCONT)
    sleep(100)


def quorum_lost(aftermath: float, cluster: Cluster) -> Wishes:
    nodes = cluster.followers()
    cluster.etcd[nodes[0]].stop(SIGKILL)
    sleep(10)
    missing = [f"{member(cluster, node)} is missing" for node in nodes]
    yield Expected("pager", ("etcd has no quorum", *missing), within=75)
    cluster.etcd[nodes[1]].stop(SIGKILL)
    sleep(90)
    for node in nodes:
        cluster.etcd[node].start()
    for apiserver in cluster.apiserver.values():
        apiserver.wait_until_ready()
    sleep(aftermath)


def delay_syncs(cluster: Cluster, nodes: list[str], delay: float, seconds: float) -> None:
    strace = "strace -f -qq -o /dev/null -e trace=fdatasync -e inject=fdatasync:delay_enter="
    commands = {it: f"{strace}{delay * 1e6:.0f} -p {cluster.etcd[it].process.pid}" for it in nodes}
    tracers = [cluster.launch(node, *command.split()) for node, command in commands.items()]
    sleep(seconds)
    for tracer in tracers:
        tracer.terminate()
        tracer.wait()


def slow_disks(cluster: Cluster) -> Wishes:
    """etcd logs a sync only from one second, so at first nothing shows that it is the disks."""
    node = cluster.leader()
    cause = f"{member(cluster, node)} has a slow disk"
    yield Expected("tickets", ("etcd",), says_in_the_end=(cause,))
    delay_syncs(cluster, list(NODES), 0.4, 100)
    delay_syncs(cluster, [node], 1.5, 60)
    sleep(SETTLING)


def over_quota(cluster: Cluster) -> Wishes:
    def is_refused() -> bool:
        data = {"data": {"blob": uuid.uuid4().hex * 25000}}
        return "space exceeded" in request("cp1", "PATCH", f"{CONFIGMAPS}/hog", data)[1]

    request("cp1", "POST", CONFIGMAPS, {"metadata": {"name": "hog"}})
    until("a refused write", is_refused)
    yield Expected("pager", ("database space exceeded", "Compact and defragment"), within=75)
    sleep(80)
    cluster.etcdctl("cp1", "compact", "--physical", cluster.status("cp1")["header"]["revision"])
    for node in NODES:
        cluster.etcdctl(node, "defrag")
    cluster.etcdctl("cp1", "alarm", "disarm")
    sleep(SETTLING)


def break_webhook() -> Wishes:
    yield Expected("tickets", ("policy.test.example",), within=75)
    yield Expected("pager", ("policy.test.example", "3 of 3 apiservers serve"))
    rule = {
        "apiGroups": [""],
        "apiVersions": ["v1"],
        "operations": ["UPDATE"],
        "resources": ["configmaps"],
    }
    webhook = {
        "name": "policy.test.example",
        "failurePolicy": "Fail",
        "sideEffects": "None",
        "clientConfig": {"url": "https://127.0.0.1:9443/validate"},
        "admissionReviewVersions": ["v1"],
        "objectSelector": {"matchLabels": {"app": "shop"}},
        "rules": [rule],
    }
    path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
    status, body = request("cp1", "POST", path, {"metadata": {"name": "p"}, "webhooks": [webhook]})
    if status != 201:
        raise Failure(f"the webhook was not made: {body}")


def webhook_down(_: Cluster) -> Wishes:
    yield from break_webhook()
    sleep(560)


def webhook_then_slow_disks(cluster: Cluster) -> Wishes:
    yield from break_webhook()
    sleep(240)
    yield from slow_disks(cluster)
    sleep(85)


@dataclass(frozen=True)
class Scenario:
    play: Callable[[Cluster], Wishes]
    # The root causes that `report` must find, in their order.
    causes: tuple[str, ...]
    is_external: bool = False
    quota: int = 2048 * MIB
    # The seconds for which a client waits.
    patience: int = 10


MEMBER_LOST = ("peer_unreachable",)
# The longest come first.
SCENARIOS = {
    "quorum-lost-and-after": Scenario(partial(quorum_lost, 400), ("no_leader",)),
    "webhook-then-slow-disks": Scenario(webhook_then_slow_disks, ("webhook", "slow_disk")),
    "webhook-down": Scenario(webhook_down, ("webhook",)),
    "node-killed": Scenario(node_killed, MEMBER_LOST),
    "apiservers-killed": Scenario(apiservers_killed, ("other", "other")),
    "member-stopped": Scenario(member_stopped, MEMBER_LOST),
    "external-member-stopped": Scenario(external_member_stopped, MEMBER_LOST, is_external=True),
    "rolling-apiservers-4x": Scenario(partial(rolling_apiservers, 4), ()),
    "slow-disks": Scenario(slow_disks, ("slow_disk",)),
    "rolling-apiservers": Scenario(partial(rolling_apiservers, 2), ()),
    "quorum-lost": Scenario(partial(quorum_lost, 45), ("no_leader",)),
    "leader-frozen": Scenario(leader_frozen, MEMBER_LOST),
    "over-quota": Scenario(over_quota, ("quota",), quota=16 * MIB),
    # A member can take 7 s to stop, and gRPC as long again to dial it.
    "rolling-etcd": Scenario(rolling_etcd, (), patience=30),
    "leader-killed": Scenario(leader_killed, MEMBER_LOST),
}
