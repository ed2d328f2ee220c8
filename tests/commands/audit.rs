//! Audit logs in `report` and `backfill`, alone and beside an apiserver's own log.

use serde_json::{Value, json};

use crate::logs::{EPOCH, Folder, fatal, ready, start, tls};
use crate::open_metrics::Samples;
use crate::packing;
use crate::running::{assert_says, output, reported, run};
use crate::support::audit::{Event, ROBOT, SECRET, log};

pub fn event(user: &str, second: u32) -> Event {
    Event::of(user, (EPOCH + i64::from(second)) * 1_000_000)
}

/// The users before each run's end, the heaviest first.
fn heaviest(apiserver: &Value) -> Vec<Vec<&str>> {
    let runs = apiserver["runs"].as_array().unwrap().iter();
    let clients = runs.map(|run| {
        run["heaviest_clients"]["clients"]
            .as_array()
            .into_iter()
            .flatten()
    });
    let users = clients.map(|all| all.map(|client| client["user"].as_str().unwrap()).collect());
    users.collect()
}

#[test]
fn a_report_names_the_clients_and_what_the_log_cannot_show() {
    let deprecated = |resource, release: Value| {
        let mut event = event("ada", 9).asking("list", resource);
        event.annotations = json!({"k8s.io/deprecated": "true", "k8s.io/removed-release": release});
        event
            .annotations
            .as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null());
        event
    };
    let events = [
        vec![event("system:node:a", 1).asking("patch", "nodes"); 30],
        vec![
            event(ROBOT, 2)
                .lasting(4000)
                .spending("etcd", "3s")
                .with_bodies(99);
            2
        ],
        vec![event("bob", 3).answered(429); 4],
        vec![event("eve", 4).asking("get", "secrets").answered(403); 3],
        vec![event("", 5).at_stage("ResponseStarted").answered(401); 5],
        vec![
            deprecated("flowschemas", "1.32".into()),
            deprecated("endpoints", Value::Null),
        ],
    ];
    let folder = Folder::new();
    let path = folder.write("any-name", &log(events.concat()));
    let text = output(&["report", "--top=1", &path]);
    assert_says(
        &text,
        &[
            "10:00:01 to 10:00:09 UTC · 46 audited requests",
            "Clients by requests",
            "system:node (tool): patch 30",
            "Clients by time",
            ROBOT,
            "8.0 s in all",
            "Requests over 500 ms",
            ROBOT,
            "list pods, etcd",
            "Their time in etcd",
            "list pods: 6.0 s in all",
            "Throttled (429)",
            "bob (tool): list pods 4",
            "Refused (403)",
            "eve (tool): get secrets 3",
            "Unauthorized (401)",
            "192.0.2.0/24 tool 5",
            "Calls to APIs that will be removed",
            "ada (tool): flowschemas, removed in 1.32 1",
            "Totals are those of the audit policy. Creates, updates and patches have no etcd time.",
        ],
    );
    for absent in ["Runs", "Hidden", "endpoints", SECRET] {
        assert!(!text.contains(absent), "{text}");
    }
    let audit = &reported(&["--since=2024-03-05T10:00:05Z", &path])[0]["audit"];
    assert_eq!(audit["requests"], 7);
    assert_eq!(audit["findings"]["deprecated_requests"]["count"], 2);
    assert_says(
        &output(&["report", "--since=2025-01-01", &path]),
        &["no record is in the chosen time"],
    );
}

#[test]
fn a_death_shows_the_clients_of_its_last_minutes_only() {
    let folder = Folder::new();
    let runs = [
        start(0, "v1.32.3"),
        ready(2),
        fatal(1000, "boom"),
        start(1003, "v1.32.3"),
        ready(1005),
        start(3000, "v1.32.3"),
    ];
    let main = folder.write("kube-apiserver.log", &runs.concat());
    let load = |user, seconds: std::ops::Range<u32>, took| {
        Vec::from_iter(seconds.map(|at| event(user, at).lasting(took)))
    };
    let events = [
        load("long-before", 10..600, 9000),
        load("flood", 900..999, 1),
        load("hog", 999..1000, 50_000),
        load("after-the-restart", 1004..1100, 9000),
        // The main log says nothing from here until the next start.
        load("before-the-kill", 2900..2990, 100),
        load("after-the-kill", 3001..3100, 9000),
    ];
    let audit = folder.write("requests.json", &log(events.concat()));
    let reports = reported(&[&audit, &main]);
    assert_eq!(
        heaviest(&reports[0]),
        [vec!["hog", "flood"], vec!["before-the-kill"], vec![]]
    );
    assert_says(
        &output(&["report", &main, &audit]),
        &[
            "died: other",
            "Heaviest clients from 10:15:00 to 10:16:39: 50.0 s in 1 request: hog (tool) 0.10 s in 99 requests: flood (tool)",
            "unclean exit",
            "9.0 s in 90 requests: before-the-kill",
        ],
    );
}

#[test]
fn among_many_clients_the_heavy_ones_are_exact_and_the_others_are_marked() {
    let folder = Folder::new();
    let main = folder.write("api.log", &(start(0, "v1.32.3") + &fatal(100, "boom")));
    let second = |at: u32| {
        let crowd = (0..200).map(move |n| event(&format!("{ROBOT}{}", n + at * 7), at));
        crowd.chain([event("hog", at).lasting(700)])
    };
    let audit = folder.write("audit.log", &log((1..100).flat_map(second)));
    let clients = &reported(&[&main, &audit])[0]["runs"][0]["heaviest_clients"]["clients"];
    let hog = json!({"user": "hog", "user_agent": "tool", "requests": 99, "sum_seconds": 69.3, "exact": true});
    assert_eq!((&clients[0], &clients[1]["exact"]), (&hog, &json!(false)));
    assert_says(&output(&["report", &main, &audit]), &["hog", "at least"]);
}

#[test]
fn a_bundle_gives_each_node_its_own_audit_log_and_no_other_programs() {
    let (folder, death) = (Folder::new(), start(0, "v1.32.3") + &fatal(9, "boom"));
    let by = |user| event(user, 5).line();
    let pod = |node| {
        format!(
            "namespaces/ns/pods/kube-apiserver-{node}/kube-apiserver/kube-apiserver/logs/current.log"
        )
    };
    let must_gather = [
        (pod("m0"), death.clone()),
        (pod("m1"), death.clone()),
        ("audit_logs/kube-apiserver/m0-audit.log".into(), by("first")),
        (
            "audit_logs/kube-apiserver/m1-audit-2024-03-05T10-00-06.000.log".into(),
            by("second"),
        ),
        (
            "audit_logs/kube-apiserver/m1-audit.log".into(),
            String::new(),
        ),
        (
            "audit_logs/openshift-apiserver/m0-audit.log".into(),
            by("another"),
        ),
    ];
    let nodes = [
        ("a/var/log/kube-apiserver.log".into(), death.clone()),
        ("a/var/log/kubernetes/audit.log".into(), by("first")),
        (
            "a/var/log/audit/audit.log".into(),
            "type=SYSCALL msg=audit(1.2:3): arch=c000003e\n".into(),
        ),
        ("b/var/log/kube-apiserver.log".into(), death.clone()),
        ("b/var/log/kube-apiserver-audit.log".into(), by("second")),
    ];
    for (name, files) in [("gather", &must_gather[..]), ("nodes", &nodes)] {
        files
            .iter()
            .for_each(|(path, text)| _ = folder.write(&format!("{name}/{path}"), text));
        let members = Vec::from_iter(files.iter().map(|(path, text)| packing::file(path, text)));
        for bundle in [
            folder.path(name),
            packing::save(
                &folder,
                &format!("{name}.tgz"),
                packing::packed("tar.gz", &members),
            ),
        ] {
            assert_eq!(run(&["report", &bundle]).stderr, "");
            let (own, audited): (Vec<_>, Vec<_>) = reported(&[&bundle])
                .into_iter()
                .partition(|one| one["audit"].is_null());
            assert_eq!(
                Vec::from_iter(own.iter().map(heaviest)),
                [[["first"]], [["second"]]]
            );
            assert_eq!(audited.len(), 2);
        }
    }
}

#[test]
fn an_audit_log_that_could_be_either_apiservers_is_given_to_neither() {
    let (folder, death) = (Folder::new(), start(0, "v1.32.3") + &fatal(9, "boom"));
    let [a, b] = ["a.log", "b.log"].map(|name| folder.write(name, &death));
    let audit = folder.write("audit.log", &event("ada", 5).line());
    let ran = run(&["report", &a, &b, &audit]);
    assert!(!ran.stdout.contains("Heaviest"), "{ran:?}");
    assert_eq!(
        ran.stderr
            .matches("no audit log is clearly its own")
            .count(),
        2
    );
}

#[test]
fn backfill_dates_both_streams_of_an_export_that_has_one_after_the_other() {
    let entry = |stream: &str, line: String| {
        format!("{}\n", json!({"logStreamName": stream, "message": line}))
    };
    let audited = [5, 605].map(|at| entry("kube-apiserver-audit-0a", event(ROBOT, at).line()));
    let logged = [5, 605].map(|at| entry("kube-apiserver-0a", tls(at, "192.0.2.7")));
    let folder = Folder::new();
    let path = folder.write("export.json", &[audited, logged].concat().concat());
    let ran = run(&["backfill", "--step=5m", &path]);
    assert!(!ran.stderr.contains("steps back"), "{ran:?}");
    let samples = Samples::parse(&ran.stdout);
    for name in ["audit_requests_total", "tls_handshake_errors_total"] {
        let (_, values) = samples
            .0
            .iter()
            .find(|(series, _)| series.contains(name))
            .unwrap();
        let values = Vec::from_iter(values.iter().map(|(_, value)| *value));
        assert_eq!(values, [0.0, 1.0, 1.0, 2.0, 2.0], "{name}");
    }
}
