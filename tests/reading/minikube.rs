//! `minikube logs` has a section for each container, in the order of their ids.

use crate::lifecycle::{CLASSES, ENDPOINT, SHUTDOWN, START, klog};
use crate::replay::replay;

fn section(title: &str, lines: &[String]) -> String {
    format!("* \n* ==> {title} <==\n{}\n\n", lines.join("\n"))
}

fn running() -> String {
    let lines = [(60, START.1), (62, CLASSES.1), (63, ENDPOINT)].map(klog);
    section("kube-apiserver [5a5a5a5a5a5a]", &lines)
}

#[test]
fn each_container_is_a_run_and_the_latest_decides_the_state() {
    let stopped = section("kube-apiserver [9b9b9b9b9b9b]", &[klog((30, SHUTDOWN))]);
    let own_start = section("Last Start", &[klog((90, "out.go:291] Setting OutFile"))]);
    let scheduler = section("kube-scheduler [3c3c3c3c3c3c]", &[klog((99, SHUTDOWN))]);
    for containers in [running() + &stopped, stopped.clone() + &running()] {
        let log = [&*own_start, &containers, &scheduler].concat();
        let quoted: String = log.lines().map(|line| format!("> {line}\n")).collect();
        let for_windows = format!("\u{feff}{}", log.replace('\n', "\r\n"));
        let utf_16 = for_windows
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for saved in [log.into_bytes(), quoted.into_bytes(), utf_16] {
            replay(saved).assert(&[
                ("records_total", 4),
                ("starts_total", 1),
                ("shutdowns_total", 1),
                ("unclean_exits_total", 0),
                ("state{state=\"ready\"}", 1),
            ]);
        }
    }
}

#[test]
fn a_container_without_a_time_is_the_latest_unless_another_runs() {
    let refused = section(
        "kube-apiserver [9b9b9b9b9b9b]",
        &["Error: unknown flag: --a".to_owned()],
    );
    for (status, state) in [("Running", "ready"), ("Exited", "dead")] {
        let row =
            format!("5a5a5a5a5a5a0   c42f13656d0b2   1 minute ago   {status}   kube-apiserver");
        let log = section("container status", &[row]) + &running() + &refused;
        replay(log).assert(&[
            ("fatal_events_total", 1),
            (&format!("state{{state=\"{state}\"}}"), 1),
        ]);
    }
}
