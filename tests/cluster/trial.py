"""Plays one scenario, and prints what was sent and what is wrong with it as JSON.

It is the first process of its namespaces, so all that it starts ends with it.
"""

import fcntl
import json
import shutil
import sys
import time

import expectations
import sandbox
from cluster import Cluster
from monitoring import Monitoring
from scenarios import SCENARIOS


def root_causes(inputs: list[str]) -> tuple[str, ...]:
    report = json.loads(sandbox.run("apiserver-log-exporter", "report", "--format=json", *inputs))
    return tuple(incident["cause"] for incident in report["incidents"])


def play(name: str) -> tuple[str, list[str]]:
    scenario, directory = SCENARIOS[name], sandbox.EVIDENCE / name
    shutil.rmtree(directory, ignore_errors=True)
    sandbox.furnish()
    cluster = Cluster(directory, scenario.is_external, scenario.quota, scenario.patience)
    # Three apiservers that start keep two cores busy.
    with (sandbox.EVIDENCE / "starting").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        cluster.start()
    monitoring = Monitoring(cluster, directory)
    monitoring.wait_for_canary()
    began = time.time()
    expected = list(scenario.play(cluster))
    cluster.save_pages()
    sent, faults = expectations.judge(expected, monitoring.notices, began)
    states = [f"--state.dir={directory / node / 'state'}" for node in sandbox.NODES]
    logs = [str(directory / node) for node in sandbox.NODES]
    # No exporter follows an external member's log.
    for inputs in [logs + states] if scenario.is_external else [logs + states, states]:
        if (causes := root_causes(inputs)) != scenario.causes:
            faults.append(f"report finds {causes} in {inputs}")
    return sent, faults


if __name__ == "__main__":
    try:
        outcome = play(sys.argv[1])
    except sandbox.Failure as failure:
        outcome = "", [f"not completed: {failure}"]
    print(json.dumps(outcome))
