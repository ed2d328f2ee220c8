//! When a start counts as ready. Each case lists its lines with the second at which they come.

use crate::lifecycle::{CLASSES, ENDPOINT, Line, klog};
use crate::replay::replay;

const V1_34: Line = (0, "server.go:150] Version: v1.34.3");
const V1_36: Line = (0, "server.go:150] Version: v1.36.1");
const NEW_CLUSTER: Line = (
    2,
    "storage_scheduling.go:95] created PriorityClass system-node-critical with value 2000001000",
);
const BINDINGS: &str = "controller.go:667] quota admission added evaluator for: rolebindings.rbac.authorization.k8s.io";
const SERVICE: &str =
    r#"alloc.go:328] "allocated clusterIPs" service="default/kubernetes" clusterIPs={}"#;
const STORAGE: &str = "storage_readiness_hook.go:70] Storage is ready for all registered resources";
const NO_STORAGE: &str = "storage_readiness_hook.go:88] Deadline exceeded while waiting for storage readiness... ignoring";
const CACHE_FAILS: &str = "cacher.go:482] cacher (secrets): unexpected ListAndWatch error: failed to list *core.Secret: no key; reinitializing...";
const INFORMER_FAILS: &str = r#"reflector.go:205] "Failed to watch" err="failed to list *v1.Secret: no key" reflector="k8s.io/client-go/informers/factory.go:160""#;
const CHATTER: &str = "cidrallocator.go:277] updated ClusterIP allocator";

fn ready_after(lines: &[Line]) -> Option<f64> {
    let log: String = lines.iter().map(|line| klog(*line) + "\n").collect();
    replay(log).sum(r#"startup_milestone_seconds{milestone="ready"}"#)
}

#[test]
fn a_first_boot_waits_for_its_evidence_however_late() {
    let boot = |rest: &[Line]| ready_after(&[&[V1_34, NEW_CLUSTER, CLASSES], rest].concat());
    assert_eq!(boot(&[]), None);
    assert_eq!(boot(&[(900, CHATTER)]), None);
    assert_eq!(boot(&[(600, CHATTER), (900, ENDPOINT)]), Some(900.0));
    assert_eq!(
        boot(&[(200, BINDINGS), (230, CHATTER), (257, ENDPOINT)]),
        Some(257.0)
    );
    // With `--endpoint-reconciler-type=none`, no endpoint is ever added.
    assert_eq!(boot(&[(40, BINDINGS), (900, BINDINGS)]), Some(40.0));
    assert_eq!(boot(&[(40, SERVICE)]), Some(40.0));
}

#[test]
fn a_restart_takes_a_late_endpoint_for_its_own_only_if_it_has_no_peer() {
    let with_peer = ENDPOINT.replace(".1]", ".1 192.0.2.2]");
    assert_eq!(ready_after(&[V1_34, CLASSES, (9, ENDPOINT)]), Some(9.0));
    assert_eq!(ready_after(&[V1_34, CLASSES, (9, &with_peer)]), Some(2.0));
    assert_eq!(ready_after(&[V1_34, CLASSES, (90, ENDPOINT)]), Some(2.0));
}

#[test]
fn no_start_is_ready_while_its_lists_fail() {
    let restart = |rest: &[Line]| ready_after(&[&[V1_34, CLASSES], rest].concat());
    for fails in [CACHE_FAILS, INFORMER_FAILS] {
        let failing = [(3, fails), (60, CHATTER), (120, fails), (150, CHATTER)];
        let then = |line| restart(&[&failing[..], &[line]].concat());
        assert_eq!(restart(&failing), None);
        assert_eq!(then((900, V1_34.1)), None, "killed, and started again");
        assert_eq!(then((170, ENDPOINT)), Some(170.0));
        assert_eq!(then((300, CHATTER)), Some(120.0));
        assert_eq!(ready_after(&[V1_34, (1, fails), CLASSES]), Some(2.0));
    }
}

#[test]
fn lists_that_readiness_does_not_wait_for_hold_up_nothing() {
    for fails in [
        "cacher.go:482] cacher (widgets.example.com): unexpected ListAndWatch error: failed to list example.com/v1, Kind=Widget: conversion webhook for example.com/v2, Kind=Widget failed: EOF; reinitializing...",
        "reflector.go:138] github.com/openshift/client-go/user/informers/externalversions/factory.go:101: Failed to watch *v1.Group: failed to list *v1.Group: the server is currently unable to handle the request",
    ] {
        assert_eq!(ready_after(&[V1_34, CLASSES, (3, fails)]), Some(2.0));
    }
    let kubelite = (0, "daemon.go:65] Starting API Server");
    let kubelets = (3, INFORMER_FAILS);
    assert_eq!(
        ready_after(&[kubelite, V1_34, CLASSES, kubelets]),
        Some(2.0)
    );
}

#[test]
fn from_1_36_the_storage_hook_must_end() {
    let restart = |rest: &[Line]| ready_after(&[&[V1_36, CLASSES], rest].concat());
    assert_eq!(restart(&[(50, CHATTER)]), None);
    assert_eq!(restart(&[(30, CHATTER), (40, STORAGE)]), Some(40.0));
    assert_eq!(restart(&[(61, NO_STORAGE)]), Some(61.0));
    assert_eq!(restart(&[(61, NO_STORAGE), (62, INFORMER_FAILS)]), None);
    assert_eq!(ready_after(&[V1_36, (1, STORAGE), CLASSES]), Some(2.0));
}

#[test]
fn the_flags_can_turn_the_storage_hook_on_or_off() {
    let with = |flag: &str, version| {
        let flag = format!("flags.go:64] FLAG: {flag}");
        ready_after(&[(0, &flag), version, CLASSES])
    };
    let gate =
        |state| format!("--feature-gates=\":WatchCacheInitializationPostStartHook={state}\"");
    assert_eq!(with(&gate(true), V1_34), None);
    assert_eq!(with(&gate(false), V1_36), Some(2.0));
    assert_eq!(with("--emulated-version=\"[1.35]\"", V1_36), Some(2.0));
    assert_eq!(with("--emulated-version=\"[]\"", V1_36), None);
}

#[test]
fn a_failing_startup_probe_shows_that_it_is_not_ready_yet() {
    let fails = "healthz.go:311] poststarthook/rbac/bootstrap-roles check failed: livez";
    let lines = [V1_34, CLASSES, (10, fails), (20, fails), (60, CHATTER)];
    assert_eq!(ready_after(&lines), Some(20.0));
    let old = "healthz.go:238] [+]ping ok";
    assert_eq!(
        ready_after(&[V1_34, CLASSES, (3, old), (4, old)]),
        Some(4.0)
    );
}

#[test]
fn a_clock_that_is_set_back_during_a_start_takes_no_time_away() {
    let lines = [
        (1800, V1_34.1),
        (1803, CHATTER),
        (0, CHATTER),
        CLASSES,
        (3, ENDPOINT),
    ];
    assert_eq!(ready_after(&lines).map(f64::round), Some(6.0));
}
