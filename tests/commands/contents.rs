//! A file is known by what it holds, whatever its name.

use std::fs::File;

use serde_json::json;

use crate::audit::event;
use crate::copies::{assert_counts, opening};
use crate::logs::*;
use crate::packing::*;
use crate::running::*;
use crate::support::command;

/// Each begins as an apiserver might, and ends in a way that would be its death.
fn others() -> [(&'static str, String); 4] {
    let log = |file, message| {
        start(0, "v1.34.3") + &tls(1, "10.0.0.9") + &line(2, 'I', file, message) + &fatal(3, "gone")
    };
    [
        (
            "kube-controller-manager's",
            log("garbagecollector.go", "\"Starting controller\""),
        ),
        (
            "kube-scheduler's",
            log(
                "leaderelection.go",
                "attempting to acquire leader lease kube-system/kube-scheduler...",
            ),
        ),
        (
            "kubelet's",
            log(
                "kubelet_node_status.go",
                "\"Attempting to register node\" node=\"cp1\"",
            ),
        ),
        (
            "kube-proxy's",
            log("proxier.go", "\"Syncing iptables rules\""),
        ),
    ]
}

/// The folder itself, and an archive of it.
fn both_ways(folder: &Folder, elsewhere: &Folder) -> [String; 2] {
    let archive = packed("tar.gz", &members_of(folder));
    [folder.path(""), save(elsewhere, "bundle", archive)]
}

#[test]
fn logs_are_found_under_any_name_and_other_programs_never() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    folder.write("kubelet.log", &(opening(3) + &fatal(9, "gone")));
    folder.write("requests.gz", &event("ada", 5).line());
    for (at, (_, log)) in others().iter().enumerate() {
        folder.write(&format!("kube-apiserver-{at}.log"), log);
        folder.write(&format!("{at}.txt"), log);
    }
    for bundle in both_ways(&folder, &elsewhere) {
        let found = reported(&[&bundle]);
        assert_eq!(found.len(), 2, "{found:#?}");
        let clients = &found[0]["runs"][0]["heaviest_clients"]["clients"];
        assert_eq!(clients[0]["user"], "ada");
        assert_eq!(found[0]["findings"]["tls_handshake_errors"]["count"], 3);
    }
}

#[test]
fn another_programs_log_is_refused_alone_and_set_aside_beside_an_apiservers() {
    let folder = Folder::new();
    for (whose, log) in others() {
        let (path, reason) = (folder.write("a.log", &log), format!("it is {whose} log"));
        assert_says(&refusal(&["replay", &path]), &[&path, &reason]);
        let piped = Ran::of(
            command()
                .args(["report", "-"])
                .stdin(File::open(&path).unwrap()),
        );
        if whose == "kubelet's" {
            assert_eq!(piped.stdout, "No incident in the logs of 1 kubelet\n");
        } else {
            assert_eq!((piped.code, piped.stdout.as_str()), (1, ""));
            assert_says(&piped.stderr, &[&reason]);
        }
        let ran = run(&["replay", &path, EXAMPLE]);
        assert_eq!(ran.stdout, output(&["replay", EXAMPLE]));
        assert_says(&ran.stderr, &["set aside", &path, &reason]);
    }
}

#[test]
fn a_rotation_that_does_not_show_whose_it_is_goes_with_the_others() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    folder.write("out.txt.2.gz", &opening(10));
    folder.write("out.txt.1", &handshakes(10..20));
    folder.write("out.txt", &handshakes(20..30));
    folder.write("web.txt", &handshakes(30..40));
    assert_counts(&folder, 30);
    both_ways(&folder, &elsewhere);
    assert_counts(&elsewhere, 30);
}

#[test]
fn an_extension_server_is_no_apiserver_but_a_container_of_any_name_can_be() {
    let folder = Folder::new();
    let library = line(
        0,
        'W',
        "cacher.go",
        "Terminating all watchers from cacher pods",
    );
    folder.write(
        "pods/ns_extension_1f/server/0.log",
        &(library + &tls(1, "10.0.0.9")),
    );
    folder.write("pods/ns_tenant_2e/server/0.log", &opening(3));
    assert_eq!(assert_counts(&folder, 3), "ns/tenant");
}

#[test]
fn a_systems_log_is_searched_to_its_end() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    let tagged = |tag: &str, log: &str| -> String {
        let log = without_timestamps(log);
        let lines = log.lines();
        (lines.map(|line| format!("Mar  5 10:00:00 cp1 {tag}[7]: {line}\n"))).collect()
    };
    let kubelet = tagged("kubelet", &others()[2].1).repeat(1000);
    folder.write(
        "messages",
        &(kubelet + &tagged("kube-apiserver", &opening(3))),
    );
    both_ways(&folder, &elsewhere);
    assert_counts(&folder, 3);
    assert_counts(&elsewhere, 3);
}

#[test]
fn the_output_of_minikube_is_searched_to_its_end() {
    let (folder, table) = (Folder::new(), "| start | minikube |\n".repeat(5000));
    let log = without_timestamps(&opening(3));
    let sections = format!("==> Audit <==\n{table}\n==> kube-apiserver [0a1b2c] <==\n{log}");
    folder.write("logs.txt", &sections);
    assert_counts(&folder, 3);
}

#[test]
fn a_log_that_is_expected_to_be_an_apiservers_may_begin_with_its_neighbours() {
    let folder = Folder::new();
    let kubelet = line(0, 'I', "kubelet.go", "\"SyncLoop\"").repeat(5000);
    let log = folder.write("a.log", &(kubelet + &opening(3)));
    assert_eq!(reported(&[&log])[0]["starts"], json!(1));
}
