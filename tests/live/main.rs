//! From an injected fault to a page, through the real programs: etcd, kube-apiserver, the
//! exporter, Prometheus and Alertmanager. Run it with `scripts/live-test`.

mod advice;
mod audit;
mod boot;
mod catalog;
mod dashboards;
mod dependencies;
mod faults;
mod health;
mod inhibition;
mod kubelet;
mod monitoring;
mod names;
mod pages;
mod probe;
mod pushed;
mod receiver;
mod scenario;
#[path = "../stack/mod.rs"]
mod stack;
#[path = "../support/mod.rs"]
mod support;

use scenario::Scenario;

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn kubernetes_1_34() {
    stack::isolated(|| run(34));
}

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn kubernetes_1_22() {
    stack::isolated(|| run(22));
}

fn run(minor: u32) {
    let mut scenario = Scenario::start(minor);
    scenario.a_healthy_start_and_restart_are_silent();
    scenario.faults_are_counted_and_warn();
    scenario.a_kill_warns();
    scenario.a_crash_loop_is_one_page();
    scenario.an_old_log_and_exporter_restarts_change_nothing();
    scenario.nothing_else_was_sent();
}
