//! A configuration that changes, at SIGHUP or between two releases.

use std::fs::{self, File};
use std::io::read_to_string;

use flate2::read::MultiGzDecoder;
use rustix::process::Signal;

use crate::node::*;
use crate::support::gzipped;

const RELOADED: &str = "exporter_config_last_reload_successful";
const RULE: &str =
    "rules:\n  - name: apiserver_log_greetings_total\n    pattern: '^hello (?<who>\\w+)'\n";

#[test]
fn a_reload_keeps_the_counts_and_a_bad_file_changes_nothing() {
    let node = Node::new();
    let log = node.path("api.log");
    let round = || append(&log, tls_errors(1) + &klog('I', "a.go", "hello world"));
    round();
    let flag = node.configure(RULE);
    let exporter = node.follow_with("api.log", &[&flag]);
    exporter.wait_for(&[("greetings_total{who=\"world\"}", 1), (RELOADED, 1)]);

    node.configure(&format!(
        "{RULE}networks:\n  load-balancer: [192.0.2.0/33]\n"
    ));
    exporter.signal(Signal::HUP);
    let complaint = exporter.wait_for_stderr("the previous configuration stays in force");
    assert!(
        complaint.contains("line 5") && complaint.contains("192.0.2.0/33"),
        "{complaint}"
    );
    round();
    exporter.wait_for(&[
        ("greetings_total", 2),
        ("tls_handshake_errors_total{network=\"unknown\"}", 2),
        (RELOADED, 0),
    ]);

    node.configure(&format!(
        "{RULE}networks:\n  load-balancer: [192.0.2.0/28]\n"
    ));
    exporter.signal(Signal::HUP);
    exporter.wait_for(&[(RELOADED, 1)]);
    round();
    let expected = [
        ("greetings_total", 3),
        ("tls_handshake_errors_total{network=\"load-balancer\"}", 1),
        (TLS_ERRORS, 3),
    ];
    exporter.wait_for(&expected);
    drop(exporter);
    node.follow_with("api.log", &[&flag])
        .scrape()
        .assert(&expected);
}

#[test]
fn a_reload_takes_a_rule_with_a_built_in_name_and_keeps_the_two_apart() {
    let node = Node::new();
    let log = node.path("api.log");
    let greet = || append(&log, klog('I', "a.go", "hello world"));
    append(&log, start());
    let flag = node.configure(RULE);
    let exporter = node.follow_with("api.log", &[&flag]);
    exporter.wait_for(&[("starts_total", 1)]);

    node.configure("rules: [{name: starts_total, pattern: ^hello}]");
    exporter.signal(Signal::HUP);
    exporter.wait_for_stderr("reloaded the configuration");
    greet();
    greet();
    let expected = [
        ("starts_total", 1),
        ("custom_starts_total", 2),
        (RELOADED, 1),
    ];
    exporter.wait_for(&expected);
    for said in [exporter.get("/").1, exporter.stderr()] {
        assert!(
            said.contains("is apiserver_log_custom_starts_total"),
            "{said}"
        );
    }
    drop(exporter);
    node.follow_with("api.log", &[&flag]).wait_for(&expected);
}

#[test]
fn counts_that_a_rule_saved_before_its_name_was_taken_stay_the_rules() {
    // The first has the built-in metric's label, but not its values.
    for label in ["reason", "who"] {
        let node = Node::new();
        append(&node.path("api.log"), klog('I', "a.go", "hello world"));
        let follow = |name: &str| {
            let rule = format!("rules: [{{name: {name}, pattern: '^hello (?<{label}>.+)'}}]");
            node.follow_with("api.log", &[&node.configure(&rule)])
        };
        follow("greetings_total").wait_for(&[("greetings_total", 1)]);

        // As a release without that built-in metric would have saved it.
        let saved = MultiGzDecoder::new(File::open(node.path(JOURNAL)).unwrap());
        let saved = read_to_string(saved).unwrap();
        let renamed = saved.replace("_greetings_total", "_accept_errors_total");
        fs::write(node.path(JOURNAL), gzipped(renamed)).unwrap();
        follow("accept_errors_total").wait_for(&[
            ("custom_accept_errors_total", 1),
            ("accept_errors_total", 0),
        ]);
    }
}
