//! `--probe.url` against a port whose answers the test chooses.

use std::fs;
use std::time::Instant;

use crate::node::*;
use crate::support::port::{EXPIRY, Port, failing, response};
use crate::support::{Exporter, command, eventually, wait_for_page};

const REACHED: &str = "exporter_probe_reached";

/// A node whose static pod has started, and an exporter that probes `port`.
pub fn probed(port: &Port, flags: &[&str]) -> (Node, Exporter) {
    let node = Node::new();
    append(&node.static_log(0), cri(&quiet_start()));
    let exporter = node.follow_with(PODS, &[&[&*port.flag()], flags].concat());
    (node, exporter)
}

#[track_caller]
pub fn wait_for_requests(port: &Port, path: &str, count: usize) {
    let is_for_path = |head: &&String| head.starts_with(&format!("GET {path} "));
    eventually(
        || match port.record().requests.iter().filter(is_for_path).count() {
            found if found >= count => Ok(()),
            found => Err(format!("{found} requests for {path}")),
        },
    )
}

#[test]
fn it_tells_unready_from_unresponsive_from_dead_on_one_connection() {
    let mut port = Port::ready();
    let (_node, exporter) = probed(&port, &[]);
    let ready = wait_for_state(&exporter, "ready");
    ready.assert(&[
        ("state", 1),
        (REACHED, 1),
        ("serving_certificate_expiry_timestamp_seconds", EXPIRY),
    ]);

    port.answer(&failing(&["etcd", "kms-providers", "<b>\u{1b}"]));
    let unready = wait_for_state(&exporter, "unready");
    unready.assert(&[
        ("failing_check", 2),
        (r#"failing_check{check="kms-providers"}"#, 1),
    ]);
    let since = "state_since_timestamp_seconds";
    assert!(unready.sum(since) > ready.sum(since));
    wait_for_page(&exporter, "etcd, kms-providers");

    port.record().is_frozen = true;
    assert_eq!(
        wait_for_state(&exporter, "unresponsive").sum("failing_check"),
        None
    );
    port.answer(&response(200, "ok"));
    port.record().is_frozen = false;
    wait_for_state(&exporter, "ready");

    port.close();
    wait_for_state(&exporter, "dead").assert(&[(REACHED, 1)]);
    let record = port.record();
    assert_eq!(record.connections.len(), 1);
    assert!(
        !record
            .requests
            .concat()
            .to_lowercase()
            .contains("authorization")
    );
}

#[test]
fn a_start_is_watched_closely_and_its_handshake_is_never_given_up() {
    let (mut port, node) = (Port::closed(), Node::new());
    let exporter = node.follow_with(PODS, &[&port.flag()]);
    port.answer(&failing(&["poststarthook/rbac/bootstrap-roles"]));
    port.record().is_frozen = true;
    port.open();
    let (before_start, line, after_start) = (Instant::now(), cri(&start()), Instant::now());
    append(&node.static_log(0), line);
    wait_for_page(&exporter, "it does not answer");
    wait_for_state(&exporter, "starting");

    let rest = quiet_start();
    append(&node.static_log(0), cri(rest.split_once('\n').unwrap().1));
    port.record().is_frozen = false;
    // Unhurried, these would take over a minute.
    wait_for_requests(&port, "/readyz", 15);
    let starting = wait_for_state(&exporter, "starting");
    starting.assert(&[("failing_check", 1), ("time_to_ready_seconds_count", 0)]);

    let earliest = after_start.elapsed().as_secs_f64();
    port.answer(&response(200, "ok"));
    let reported = wait_for_state(&exporter, "ready")
        .sum("time_to_ready_seconds_sum")
        .unwrap();
    assert!(
        (earliest - 0.5..before_start.elapsed().as_secs_f64()).contains(&reported),
        "{reported}"
    );
    let record = port.record();
    assert_eq!((record.connections.len(), record.failed_handshakes), (1, 0));
}

#[test]
fn a_refusal_to_tell_leaves_readiness_to_the_log() {
    for status in [401, 403] {
        let mut port = Port::closed();
        port.answer(&response(status, "{}"));
        port.open();
        let (_node, exporter) = probed(&port, &[]);
        exporter.wait_for(&[(REACHED, 1), (r#"state{state="ready_unconfirmed"}"#, 1)]);
        port.close();
        wait_for_state(&exporter, "dead");
    }
}

#[test]
fn a_port_that_never_answered_as_an_apiserver_decides_nothing() {
    let elsewhere = Port::ready();
    let redirect = format!(
        "HTTP/1.1 302 X\r\nlocation: {}/readyz\r\ncontent-length: 0\r\n\r\n",
        elsewhere.url
    );
    for (answer, why) in [
        (None, "the connection is refused"),
        (Some(redirect), "status 302"),
        (Some(response(200, "<html>")), "not as an apiserver does"),
        (
            Some(response(502, "Bad Gateway")),
            "not answered as an apiserver does",
        ),
        (
            Some(response(200, &"[+]a ok\n".repeat(100_000))),
            "over 65536 bytes",
        ),
        (Some("SSH-2.0\r\n\r\n".to_owned()), "does not speak HTTP"),
    ] {
        let mut port = Port::closed();
        if let Some(answer) = answer {
            port.answer(&answer);
            port.open();
        }
        let (_node, exporter) = probed(&port, &[]);
        wait_for_page(&exporter, why);
        wait_for_state(&exporter, "ready_unconfirmed").assert(&[(REACHED, 0)]);
    }
    assert!(elsewhere.record().connections.is_empty());
}

#[test]
fn a_closed_port_that_the_log_names_is_an_outage_without_an_earlier_answer() {
    let (node, port) = (Node::new(), Port::closed());
    let (_, number) = port.url.rsplit_once(':').unwrap();
    let start = quiet_start().replace("[::]:6443", &format!("[::]:{number}"));
    append(&node.static_log(0), cri(&start));
    wait_for_state(&node.follow_with(PODS, &[&port.flag()]), "dead");
}

#[test]
fn an_outage_outlasts_a_restart_of_the_exporter_but_not_a_new_url() {
    let mut port = Port::ready();
    let (node, exporter) = probed(&port, &[]);
    wait_for_state(&exporter, "ready");
    port.close();
    let since = wait_for_state(&exporter, "dead").sum("state_since_timestamp_seconds");
    drop(exporter);
    let again = node.follow_with(PODS, &[&port.flag()]).scrape();
    again.assert(&[(r#"state{state="dead"}"#, 1), (REACHED, 1)]);
    assert_eq!(again.sum("state_since_timestamp_seconds"), since);

    let other = Port::closed();
    let moved = node.follow_with(PODS, &[&other.flag()]).scrape();
    moved.assert(&[(r#"state{state="dead"}"#, 0), (REACHED, 0)]);
}

#[test]
fn a_probe_belongs_to_the_apiserver_that_it_names_or_to_the_only_static_pod() {
    let (node, own, hosted) = (Node::new(), Port::ready(), Port::ready());
    hosted.answer(&failing(&["etcd"]));
    for pod in ["a", "b"] {
        append(&node.container_log(pod, HOSTED_UID, 0), cri(&quiet_start()));
    }
    let named = format!("--probe.url=kube-system/a={}", hosted.url);
    let exporter = node.follow_with(PODS, &[&own.flag(), &named]);
    exporter.wait_for(&[
        (r#"failing_check{apiserver="kube-system/a"}"#, 1),
        (REACHED, 1),
    ]);
    wait_for_page(&exporter, "give it as NAME=URL");
    append(&node.static_log(0), cri(&quiet_start()));
    exporter.wait_for(&[
        (r#"state{apiserver="kube-system/api",state="ready"}"#, 1),
        (r#"state{state="ready"}"#, 1),
        (REACHED, 2),
    ]);
}

#[test]
fn a_token_goes_only_to_a_verified_server_and_may_be_renewed() {
    let (files, port, stranger) = (Node::new(), Port::ready(), Port::ready());
    fs::write(files.path("ca"), port.certificate.replace('\n', "\r\n")).unwrap();
    fs::write(files.path("token"), "first\r\n").unwrap();
    let flags =
        ["ca", "token"].map(|name| format!("--probe.{name}-file={}", files.path(name).display()));
    let flags = flags.each_ref().map(String::as_str);

    let (_node, exporter) = probed(&stranger, &flags);
    wait_for_page(&exporter, "--probe.ca-file does not verify it");
    assert!(stranger.record().requests.is_empty());
    assert_eq!(stranger.record().failed_handshakes, 0);

    let (_node, exporter) = probed(&port, &flags);
    wait_for_state(&exporter, "ready");
    assert!(port.record().requests[0].contains("Bearer first\r\n"));
    fs::write(files.path("token"), "second").unwrap();
    eventually(|| {
        let requests = port.record().requests.concat();
        requests
            .contains("Bearer second\r\n")
            .then_some(())
            .ok_or(requests)
    });
}

#[test]
fn bad_flags_are_refused_with_their_cause() {
    let (node, port) = (Node::new(), Port::ready());
    fs::write(node.path("text"), "secret").unwrap();
    let file = |flag: &str, name| format!("--probe.{flag}-file={}", node.path(name).display());
    for (flag, cause) in [
        (file("token", "text"), "needs --probe.ca-file"),
        (file("ca", "text"), "no PEM certificate"),
        (file("ca", "missing"), "No such file"),
        (port.flag() + "/other", "for the same apiserver"),
        (port.flag() + "/readyz", "base URL"),
    ] {
        let mut command = command();
        let output = command
            .args(node.flags(PODS))
            .args([&port.flag(), &flag])
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            !output.status.success() && stderr.contains(cause),
            "{flag}: {stderr}"
        );
    }
    assert!(port.record().connections.is_empty());
}

#[test]
fn check_shows_the_probes_state() {
    let (node, port) = (Node::new(), Port::ready());
    append(&node.static_log(0), cri(&quiet_start()));
    let output = command()
        .arg("check")
        .args(node.flags(PODS))
        .arg(port.flag())
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(
        text.contains("kube-system/api: ready\n") && text.contains("expires on 2099-01-01"),
        "{text}"
    );
}
