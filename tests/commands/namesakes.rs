//! Pods of one name: those of two clusters, and those of one cluster at two times.

use serde_json::{Value, json};

use crate::copies::{assert_counts, opening};
use crate::logs::*;
use crate::running::*;

const LABEL: &str = "kube-system/kube-apiserver-cp1";

fn write_pod(folder: &Folder, bundle: &str, uid: &str, log: &str) {
    let pod = format!("{bundle}/log/pods/kube-system_kube-apiserver-cp1_{uid}");
    folder.write(&format!("{pod}/kube-apiserver/0.log"), log);
}

fn run_of(first: u32, last: u32) -> String {
    start(first, "v1.34.3") + &ready(first + 1) + &tls(last, "10.0.0.1")
}

/// Each apiserver's label, starts and unclean exits.
fn outline(folder: &Folder) -> Value {
    let found = reported(&[&folder.path("")]).into_iter();
    found
        .map(|one| json!([one["apiserver"], one["starts"], one["unclean_exits"]]))
        .collect()
}

#[test]
fn pods_of_two_clusters_are_two_apiservers() {
    // A quiet log ends long before its process does.
    for (uid, later) in [("1f", 5), ("2e", 5), ("1f", 500), ("2e", 500)] {
        let folder = Folder::new();
        write_pod(&folder, "cases/prod", "1f", &run_of(0, 60));
        write_pod(&folder, "cases/test", uid, &run_of(later, later + 60));
        let expected = json!([
            [format!("prod/{LABEL}"), 1, 0],
            [format!("test/{LABEL}"), 1, 0]
        ]);
        assert_eq!(outline(&folder), expected, "{uid} at {later}");
    }
}

#[test]
fn each_cluster_keeps_the_pods_that_its_own_node_replaced() {
    let folder = Folder::new();
    write_pod(&folder, "a", "1a", &(run_of(0, 60) + &shutdown(70)));
    write_pod(&folder, "b", "1b", &(run_of(5, 60) + &shutdown(110)));
    write_pod(&folder, "a", "2a", &run_of(120, 200));
    write_pod(&folder, "b", "2b", &run_of(100, 200));
    let expected = json!([[format!("a/{LABEL}"), 2, 0], [format!("b/{LABEL}"), 2, 0]]);
    assert_eq!(outline(&folder), expected);
}

#[test]
fn pods_in_one_directory_that_ran_at_the_same_time_are_told_apart() {
    let folder = Folder::new();
    write_pod(&folder, "a", "1f", &run_of(0, 60));
    write_pod(&folder, "a", "2e", &run_of(5, 65));
    let label = |uid| format!("kube-system_kube-apiserver-cp1_{uid}/{LABEL}");
    let expected = json!([[label("1f"), 1, 0], [label("2e"), 1, 0]]);
    assert_eq!(outline(&folder), expected);
}

#[test]
fn a_pod_that_had_ended_is_followed_by_its_successor_in_another_bundle() {
    let folder = Folder::new();
    write_pod(&folder, "monday", "1f", &(run_of(0, 60) + &shutdown(70)));
    write_pod(&folder, "friday", "2e", &run_of(100, 160));
    assert_eq!(outline(&folder), json!([[LABEL, 2, 0]]));
}

#[test]
fn a_container_goes_on_in_a_later_bundle() {
    for later in [opening(30), handshakes(20..30)] {
        let folder = Folder::new();
        write_pod(&folder, "monday", "1f", &opening(20));
        write_pod(&folder, "friday", "1f", &later);
        assert_eq!(assert_counts(&folder, 30), LABEL);
    }
}
