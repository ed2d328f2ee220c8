//! OOM kills in a pod of several containers, whose apiserver is quiet and has no probe.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use crate::node::*;

/// What happens to a container's cgroup.
#[derive(Clone, Copy, Debug)]
enum Step {
    /// It is still there when the exporter looks.
    OomKilled(&'static str),
    Removed(&'static str),
    Emptied(&'static str),
    Started(&'static str),
}
use Step::*;

/// Takes the steps, starts the apiserver again, and expects so many deaths by an OOM kill.
fn assert_oom_deaths(steps: &[Step], expected: u32) {
    let node = Node::new();
    let pod = node.path(&format!("cgroup/kubepods/burstable/pod{HOSTED_UID}"));
    let write = |container: &str, file: &str, text: &str| {
        fs::create_dir_all(pod.join(container)).unwrap();
        fs::write(node.path("new"), text).unwrap();
        fs::rename(node.path("new"), pod.join(container).join(file)).unwrap();
    };
    for container in ["", "pause", "api", "crio-conmon-api", "sidecar"] {
        write(container, "memory.events", "oom_kill 0\n");
    }
    let start = |restart| {
        let log = node.container_log("a", HOSTED_UID, restart);
        append(&log, cri(&quiet_start()));
    };
    start(0);
    let root = format!("--node.cgroup-root={}", node.path("cgroup").display());
    let exporter = node.follow_with(PODS, &[&root]);
    exporter.wait_for(&[("starts_total", 1)]);
    let mut kills = 0;
    for step in steps {
        match *step {
            OomKilled(container) => {
                kills += 1;
                write(container, "memory.events", "oom_kill 1\n");
                write("", "memory.events", &format!("oom_kill {kills}\n"));
            }
            Removed(container) => fs::remove_dir_all(pod.join(container)).unwrap(),
            Emptied(container) => write(container, "cgroup.events", "populated 0\n"),
            Started(container) => write(container, "memory.events", "oom_kill 0\n"),
        }
        // Not every scrape looks at the cgroup.
        for _ in 0..5 {
            sleep(Duration::from_millis(300));
            exporter.scrape();
        }
    }
    start(1);
    exporter.wait_for(&[
        ("unclean_exits_total", 1),
        (&deaths("oom_killed"), expected),
    ]);
}

#[test]
fn a_later_kill_of_the_apiserver_is_not_explained_by_a_sidecars() {
    let restarted = [OomKilled("sidecar"), Removed("sidecar"), Started("next")];
    assert_oom_deaths(&[&restarted[..], &[Removed("api")]].concat(), 0);
}

#[test]
fn nor_if_the_sidecar_stays_down_and_the_runtime_leaves_cgroups_behind() {
    assert_oom_deaths(&[OomKilled("sidecar"), Emptied("api")], 0);
}

#[test]
fn its_own_oom_kill_counts_although_its_monitor_ends_later() {
    let steps = [OomKilled("api"), Removed("api"), Removed("crio-conmon-api")];
    assert_oom_deaths(&steps, 1);
}

#[test]
fn its_own_oom_kill_counts_after_a_sidecars() {
    assert_oom_deaths(&[OomKilled("sidecar"), OomKilled("api"), Removed("api")], 1);
}
