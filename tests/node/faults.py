"""What is done to the node."""

import functools

from node import MANIFESTS, Node
from waiting import pause, until

REFUSED_BATCHES, REFUSED_PER_BATCH = 3, 1000


def add_unknown_flag(node: Node) -> None:
    node.add_flag("--no-such-flag")


def name_unmounted_file(node: Node) -> None:
    node.run("echo '{}' > /etc/kubernetes/audit.yaml")
    node.add_flag("--audit-policy-file=/etc/kubernetes/audit.yaml")


def add_harmless_flag(node: Node) -> None:
    node.add_flag("--event-ttl=2h")


def limit_memory(node: Node) -> None:
    node.edit_manifest({"    resources:": "      limits: {memory: 64Mi}"})


def break_yaml(node: Node) -> None:
    node.edit_manifest({"    - kube-apiserver": "   - --indented-too-little"})


def mount_missing_file(node: Node) -> None:
    node.edit_manifest(
        {
            "    volumeMounts:": "    - {name: absent, mountPath: /absent}",
            "  volumes:": "  - {name: absent, hostPath: {path: /absent, type: File}}",
        }
    )


def let_etcd_log(node: Node) -> None:
    """Gives etcd kubeadm's own log level. In the snapshot it logs only errors, to save CPU."""
    path = f"{MANIFESTS}/etcd.yaml"
    node.machine.write(path, node.run(f"grep -v log-level {path}").encode())
    search = "grep -ls 'serving client traffic' /var/log/pods/*/etcd/*.log || true"
    until("etcd to serve again", lambda: node.run(search))


def stop_etcd(node: Node) -> None:
    node.run(f"mv {MANIFESTS}/etcd.yaml /opt")


def stop_etcd_until_kubelet_acts(node: Node) -> None:
    stop_etcd(node)
    node.wait_for_line("Shutting down controller")
    node.run(f"mv /opt/etcd.yaml {MANIFESTS}")


def freeze(node: Node) -> None:
    # kubelet ends a freeze after two minutes, just when ApiserverDown is due. Delaying it settles
    # that race.
    node.signal("STOP", "kubelet")
    node.signal("STOP", "kube-apiserver")
    pause(60)
    node.signal("CONT", "kubelet")


def kill_without_kubelet(node: Node) -> None:
    node.run("systemctl stop kubelet")
    node.signal("KILL", "kube-apiserver")


def restart_with_undecryptable_secret(node: Node) -> None:
    node.run(
        "cd /etc/kubernetes/pki/etcd; etcdctl --endpoints https://127.0.0.1:2379 --cacert ca.crt"
        " --cert healthcheck-client.crt --key healthcheck-client.key --command-timeout 60s"
        " --dial-timeout 60s put /registry/secrets/default/lost k8s:enc:aescbc:v1:lost-key:data"
    )
    node.signal("TERM", "kube-apiserver")


def cut_power(node: Node) -> None:
    node.machine.power_off()
    node.machine.power_on()
    node.machine.wait_for_agent()


def refuse_tokens(node: Node, count: int) -> None:
    """A wrong token is logged at the default verbosity, and is no reason for an alert."""
    node.ask_apiserver(
        f"for _ in range({count}):\n    assert status('/api', Authorization='Bearer wrong') == 401"
    )


def fill_log_until_rotated(node: Node, batches: int = REFUSED_BATCHES) -> None:
    def rotations() -> set[str]:
        names = node.run("ls /var/log/pods/*/kube-apiserver").split()
        return {
            name.removesuffix(".gz") for name in names if ".log." in name and ".tmp" not in name
        }

    def rotated_since(before: set[str]) -> set[str]:
        return rotations() - before

    for _ in range(batches):
        before = rotations()
        refuse_tokens(node, REFUSED_PER_BATCH)
        until("kubelet to rotate the log", functools.partial(rotated_since, before))
