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
    return expectations.judge(expected, monitoring.notices, began)


if __name__ == "__main__":
    try:
        outcome = play(sys.argv[1])
    except sandbox.Failure as failure:
        outcome = "", [f"not completed: {failure}"]
    print(json.dumps(outcome))
