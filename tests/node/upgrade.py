"""An upgrade from the previous version, which must lose no count and make none twice."""

import functools

import faults
import installs
from builds import CURRENT
from installs import AS_STATIC_POD, INSTALLS, WITH_CHART, Install
from node import LOGS, Node
from waiting import require, until

REFUSED_MEANWHILE = 100


def counts(node: Node, install: Install) -> dict[str, float]:
    """What the exporter has counted about the apiserver."""
    lines = node.machine.get(install.address(node.machine), "/metrics").splitlines()
    samples = (line.rsplit(" ", 1) for line in lines if line.startswith("apiserver_log_"))
    return {
        series: float(value)
        for series, value in samples
        if series.partition("{")[0].endswith(("_total", "_count"))
        and not series.startswith("apiserver_log_exporter_")
        and float(value)
    }


def has_counted_the_batch(node: Node, install: Install) -> bool:
    refused = (
        count for series, count in counts(node, install).items() if "token_invalid" in series
    )
    return sum(refused) >= faults.REFUSED_PER_BATCH + REFUSED_MEANWHILE


def count_lines_that_are_then_deleted(node: Node) -> None:
    """Only the saved state knows of these lines, so an exporter that starts afresh has less."""
    installs.copy_to_node(node.machine, CURRENT)
    faults.fill_log_until_rotated(node, batches=1)
    # kubelet always keeps one rotation, so an unread log with none would pass for a new pod's.
    faults.refuse_tokens(node, REFUSED_MEANWHILE)
    for install in INSTALLS:
        until("the lines to be counted", functools.partial(has_counted_the_batch, node, install))
    node.run(f"rm {LOGS}.*")


def upgrade_both(node: Node) -> None:
    machine = node.machine
    before = {install: counts(node, install) for install in INSTALLS}

    installs.write_static_pod(machine, CURRENT)
    faults.refuse_tokens(node, REFUSED_MEANWHILE)
    installs.wait_until_ready(machine, AS_STATIC_POD, CURRENT)

    installs.upgrade_chart(machine, CURRENT)
    with installs.controllers(machine):
        faults.refuse_tokens(node, REFUSED_MEANWHILE)
        installs.wait_until_ready(machine, WITH_CHART, CURRENT)

    for install, old in before.items():
        new = counts(node, install)
        fallen = {series: count for series, count in old.items() if new.get(series, 0) < count}
        require(not fallen, f"{install.name} no longer has the counts {fallen}")
