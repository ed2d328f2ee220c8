"""Each fault, and all that must follow from it."""

from collections.abc import Callable
from dataclasses import dataclass

import faults
import upgrade
from node import Node
from notices import Alert, Expected

DOWN = Alert("pager", "ApiserverDown")
NO_END = "no end seen"


def died(reason: str, detail: str = "", *manifest: str) -> Expected:
    phrases = ("died", f"{detail} (reason {reason},", *manifest)
    return {Alert("pager", "ApiserverFatal", reason): phrases}


def no_pod(*manifest: str) -> Expected:
    return {DOWN: ("is stopped", "kubelet", *manifest)}


@dataclass(frozen=True)
class Incident:
    program: str
    cause: str
    # What its summary holds.
    words: str


@dataclass(frozen=True)
class Scenario:
    name: str
    fault: Callable[[Node], None]
    notifications: Expected
    # The value of apiserver_log_state at the end.
    state: str
    # How /report says that each run ended, from the one that met the fault.
    endings: tuple[str, ...]
    # The last ending repeats for as long as kubelet tries again.
    loops: bool = False
    # What the saved last lines of the second run hold, once its log is gone. A run that is killed
    # has no last words, so they must hold whichever line it logged last.
    last_words: str = ""
    # A change to the node that is over before the watch begins.
    prepare: Callable[[Node], None] | None = None
    gaps: int = 0
    refused_tokens: int = 0
    # What `report` finds in the pod logs and kubelet's journal, once they are saved.
    incident: Incident | None = None
    # It begins with the previous version and its rules, and the fault is the upgrade.
    upgrades: bool = False

    @property
    def recovers(self) -> bool:
        return self.state == "ready"


# It is dead or starting again, by the moment at which the page is updated.
DOWN_IN_A_LOOP: Expected = {DOWN: ()}


def etcd_fault(reason: str, words: str) -> Expected:
    return {Alert("pager", "ApiserverEtcdMemberFault", reason): ("etcd member", words)}


# The longest come first, and those that keep a processor busy are spread out.
SCENARIOS = (
    Scenario(
        "etcd-stopped",
        faults.stop_etcd,
        etcd_fault("stopped", "on node was stopped")
        | died("liveness_kill")
        | died("etcd_unavailable")
        | DOWN_IN_A_LOOP,
        state="dead",
        endings=("liveness_kill", "etcd_unavailable"),
        loops=True,
        last_words="context deadline exceeded",
        prepare=faults.let_etcd_log,
    ),
    Scenario(
        "oom",
        faults.limit_memory,
        died("oom_killed") | DOWN_IN_A_LOOP,
        state="dead",
        endings=("shutdown", "oom_killed"),
        loops=True,
    ),
    Scenario(
        "unmounted-file",
        faults.name_unmounted_file,
        died(
            "configuration",
            "missing file /etc/kubernetes/audit.yaml",
            "--audit-policy-file on line 15 lies under no mount",
        )
        | DOWN_IN_A_LOOP,
        state="dead",
        endings=("shutdown", "configuration"),
        loops=True,
        last_words="/etc/kubernetes/audit.yaml: no such file",
    ),
    Scenario(
        "frozen",
        faults.freeze,
        {DOWN: ("does not answer",)} | died("hung"),
        state="ready",
        endings=("hung", NO_END),
    ),
    Scenario(
        "never-restarted",
        faults.kill_without_kubelet,
        {DOWN: ("is dead",)},
        state="dead",
        # Only a next start makes it an unclean exit.
        endings=(NO_END,),
    ),
    Scenario(
        "power-cut",
        faults.cut_power,
        {
            Alert("tickets", "ApiserverFatal", "node_reset"): ("lost power",),
            Alert("tickets", "ApiserverLogExporterLostLines"): (),
        },
        state="ready",
        endings=("node_reset", NO_END),
        gaps=1,
    ),
    Scenario(
        "broken-yaml",
        faults.break_yaml,
        no_pod("line 15 is not valid YAML"),
        state="stopped",
        endings=("shutdown",),
    ),
    Scenario(
        "never-ready",
        faults.restart_with_undecryptable_secret,
        {Alert("pager", "ApiserverNeverReady"): ("informer-sync",)},
        state="starting",
        endings=("shutdown", NO_END),
    ),
    Scenario(
        "bad-flag",
        faults.add_unknown_flag,
        died("configuration", "unknown flag --no-such-flag", "added flag --no-such-flag on line 15")
        | DOWN_IN_A_LOOP,
        state="dead",
        endings=("shutdown", "configuration"),
        loops=True,
        last_words="unknown flag: --no-such-flag",
    ),
    Scenario(
        "liveness-kill",
        faults.stop_etcd_until_kubelet_acts,
        # etcd's log is silent, so only the apiserver's dials can name the member.
        etcd_fault("unreachable", "127.0.0.1:2379") | died("liveness_kill"),
        state="ready",
        endings=("liveness_kill", NO_END),
    ),
    Scenario(
        "missing-host-path",
        faults.mount_missing_file,
        no_pod("was edited", "added mount absent on line", "added volume absent on line"),
        state="stopped",
        endings=("shutdown",),
        incident=Incident("kubelet", "host_path_missing", "/absent"),
    ),
    Scenario(
        "manifest-edit", faults.add_harmless_flag, {}, state="ready", endings=("shutdown", NO_END)
    ),
    Scenario(
        "rotation",
        faults.fill_log_until_rotated,
        {},
        state="ready",
        endings=(NO_END,),
        refused_tokens=faults.REFUSED_BATCHES * faults.REFUSED_PER_BATCH,
    ),
    Scenario(
        "upgrade",
        upgrade.upgrade_both,
        {},
        state="ready",
        endings=(NO_END,),
        prepare=upgrade.count_lines_that_are_then_deleted,
        refused_tokens=2 * upgrade.REFUSED_MEANWHILE,
        upgrades=True,
    ),
)
