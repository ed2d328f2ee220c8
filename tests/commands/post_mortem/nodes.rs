//! A node has the name that the input gives it.

use super::*;
use crate::logs::{Folder, fatal, ready, start};
use crate::support::etcd;

#[test]
fn by_pod_host_file_or_folder() {
    let in_pod = |program: &str| format!("x/kube-system_{program}-NODE_ab12/{program}/0.log");
    for (apiserver, member) in [
        (in_pod("kube-apiserver"), in_pod("etcd")),
        ("NODE/apiserver.log".to_owned(), "NODE/etcd.log".to_owned()),
        (
            "NODE/var/log/kube-apiserver.log".to_owned(),
            "NODE/var/log/etcd/etcd.log".to_owned(),
        ),
        ("NODE/api.txt".to_owned(), "NODE/member.txt".to_owned()),
        ("NODE-apiserver.log".to_owned(), "etcd_NODE.txt".to_owned()),
    ] {
        let folder = Folder::new();
        for (second, node) in [(0, "m-1"), (1, "m-2")] {
            let log = start(second, "v1.17.0")
                + &ready(5)
                + &crate::logs::line(200, 'I', "alloc.go", node);
            folder.write(&apiserver.replace("NODE", node), &log);
            let sync = |step| etcd::slow_sync(at(100 + step));
            let log = (0..1 + 4 * second).map(sync).collect::<String>();
            folder.write(&member.replace("NODE", node), &log);
        }
        let report = whole_report(&[&folder.path("")]);
        assert!(
            causes_in(&report)[0].ends_with("m-2"),
            "{apiserver}: {:?}",
            causes_in(&report)
        );
        let lanes = items(&report["timeline"])
            .iter()
            .map(|it| format!("{} {}", text(&it["node"]), text(&it["program"])));
        let lanes = std::collections::BTreeSet::from_iter(lanes);
        assert_eq!(
            Vec::from_iter(lanes),
            ["m-1 apiserver", "m-1 etcd", "m-2 apiserver", "m-2 etcd"],
            "{apiserver}"
        );
    }
}

#[test]
fn hosted_control_planes_are_counted_apart() {
    let folder = Folder::new();
    for (second, namespace, pod) in [(0, "a", "0"), (1, "a", "1"), (2, "b", "0")] {
        let end = if second == 0 {
            fatal(60, "out of memory")
        } else {
            String::new()
        };
        let path = format!("{namespace}_kube-apiserver-{pod}_ab{second}/kube-apiserver/0.log");
        folder.write(&path, &(start(second, "v1.17.0") + &ready(9) + &end));
    }
    let report = whole_report(&[&folder.path("")]);
    assert_eq!(
        causes_in(&report),
        ["apiserver out_of_memory kube-apiserver-0"]
    );
    let incident = &report["incidents"][0];
    assert!(
        incident["control_plane"] == "a" && incident["apiservers"] == 2 && incident["serving"] == 1,
        "{incident}"
    );
}
