//! The chart's AlertmanagerConfig, beside the defaults of kube-prometheus-stack.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

use crate::inbox::{Delivery, Inbox};
use crate::manifests::{
    NAME, chart, documented, only, parse, read, refusal, render, template, temporary_json,
};
use crate::node::FAILED_RUN;
use crate::operator::{merge_routing, respelt, scrape_config, stack_defaults};
use crate::rules::rules;
use crate::servers::Server;
use crate::stack::{isolated, run, wait_for};
use crate::support::{Exporter, append, items, klog, repository, text};

const FATAL: [(&str, &str); 1] = [("alertname", "ApiserverFatal")];
const FAILING: [(&str, &str); 2] = [("webhook", "failing.example"), ("severity", "critical")];
const BLIP: [(&str, &str); 1] = [("webhook", "blip.example")];

/// The values that the docs give for the stack, with both receivers sending to `url`.
fn documented_values(url: &str) -> Value {
    let mut examples = documented("values.yaml").into_iter();
    let mut values = examples
        .find(|v| v["alertmanagerConfig"].is_object())
        .unwrap();
    let receivers = values["alertmanagerConfig"]["receivers"].as_object_mut();
    for receiver in receivers.unwrap().values_mut() {
        *receiver = json!({"webhookConfigs": [{"url": url}]});
    }
    values
}

/// Alertmanager reads both and prints them in its own form, so no parser of ours is the judge.
#[test]
#[ignore = "needs helm, Alertmanager and root"]
fn the_routing_is_the_source_file_for_our_alerts_only() {
    isolated(|| {
        let understood = |config: &Value| {
            let status = Server::alertmanager(9093, config).get("/api/v2/status");
            let config = parse(text(&status["config"]["original"])).remove(0);
            json!([config["route"], config["inhibit_rules"]])
        };
        let mut values = documented_values("http://127.0.0.1:5001/");
        values["alertmanagerConfig"]["sharedNameSeverity"] = "warning".into();
        let objects = render(&values);
        let mut converted = respelt(&only(&objects, "AlertmanagerConfig")["spec"]);
        converted["route"]["matchers"].take();
        let source = read(&repository("alerts/alertmanager.yaml"));
        assert_eq!(understood(&converted), understood(&source));
    });
}

#[test]
#[ignore = "needs helm and amtool"]
fn every_alert_reaches_its_receiver_and_the_namespaces_others_do_not() {
    let url = "http://127.0.0.1:5001/";
    let objects = render(&documented_values(url));
    let mut config = stack_defaults(url);
    merge_routing(&mut config, only(&objects, "AlertmanagerConfig"));
    let config = temporary_json(&config);
    let receiver = |config: &Path, alert: &Value| {
        let labels = alert["labels"].as_object().unwrap().iter();
        let labels = labels.filter(|(_, value)| !text(value).contains("{{"));
        let receivers = run(Command::new("amtool")
            .args(["config", "routes", "test", "--config.file"])
            .arg(config)
            .arg(format!("alertname={}", text(&alert["alert"])))
            .args(labels.map(|(name, value)| format!("{name}={}", text(value)))));
        receivers.trim().to_owned()
    };

    // With only a rule's own labels, since an alert such as ApiserverLogExporterAbsent has no target's.
    let plain = render(&json!({"prometheusRule": {"enabled": true}}));
    let [plain, routed] = [&plain, &objects].map(|o| rules(&only(o, "PrometheusRule")["spec"]));
    for (plain, routed) in plain.zip(routed) {
        if plain["alert"].is_null() {
            assert_eq!(plain, routed);
            continue;
        }
        let expected = receiver(&repository("alerts/alertmanager.yaml"), plain);
        let expected = format!("{NAME}/{NAME}/{expected}");
        assert_eq!(receiver(config.path(), routed), expected, "{routed}");
    }
    let labels = json!({"namespace": NAME, "severity": "critical"});
    let other = json!({"alert": "KubePodCrashLooping", "labels": labels});
    assert_eq!(receiver(config.path(), &other), "stack");
}

#[test]
#[ignore = "needs helm"]
fn routing_that_cannot_work_is_refused_by_name() {
    let good = documented_values("http://127.0.0.1:5001/");
    let receiver = &good["alertmanagerConfig"]["receivers"]["pager"];
    #[rustfmt::skip]
    let cases = [
        ("alertmanagerConfig", "receivers", json!({"tickets": receiver}), "receivers.pager is required"),
        ("alertmanagerConfig", "receivers", json!({"pager": receiver, "tickets": {}}), "receivers.tickets is required"),
        ("alertmanagerConfig", "receivers", json!({"pagr": receiver}), "there is no pagr; the names are pager, tickets"),
        ("alertmanagerConfig", "receivers", json!({"pager": {"webhook_configs": []}}), "webhook_configs"),
        ("alertmanagerConfig", "sharedNameSeverity", json!("critical"), "sharedNameSeverity"),
        ("prometheusRule", "enabled", json!(false), "set prometheusRule.enabled"),
        ("prometheusRule", "alertLabels", json!({"namespace": "other"}), "alertLabels.namespace"),
    ];
    for (object, key, value, cause) in cases {
        let mut values = good.clone();
        values[object][key] = value;
        let error = refusal(&mut template(&chart(), &values));
        assert!(error.contains(cause), "{values}: {error}");
    }
}

/// The stack's Prometheus and Alertmanager, with one release of the chart.
struct Stack {
    inbox: Inbox,
    alertmanager: Server,
    _prometheus: Server,
    _rules: NamedTempFile,
}

impl Stack {
    fn start(is_routed: bool, exporter: &Exporter, [scrape, evaluation]: [i64; 2]) -> Self {
        let inbox = Inbox::start();
        let mut values = documented_values(&inbox.url);
        values["alertmanagerConfig"]["enabled"] = is_routed.into();
        values["podMonitor"] = json!({"enabled": true, "interval": format!("{scrape}s")});
        values["prometheusRule"] =
            json!({"enabled": true, "thresholds": {"sustainedFaultFor": "0s"}});
        let objects = render(&values);

        let mut routing = stack_defaults(&inbox.url);
        for object in objects.iter().filter(|o| o["kind"] == "AlertmanagerConfig") {
            merge_routing(&mut routing, object);
        }
        let port = if is_routed { 9090 } else { 9190 };
        let alertmanager = Server::alertmanager(port + 3, &routing);
        let rules = temporary_json(&only(&objects, "PrometheusRule")["spec"]);
        let config = json!({
            "global": {"evaluation_interval": format!("{evaluation}s")},
            "rule_files": [rules.path()],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [alertmanager.address]}]}]},
            "scrape_configs": [scrape_config(&objects, &[("pod", &exporter.address().to_string())])],
        });
        Self {
            inbox,
            alertmanager,
            _prometheus: Server::prometheus(port, &config),
            _rules: rules,
        }
    }

    #[track_caller]
    fn wait_for_delivery(&self, receiver: &str, labels: &[(&str, &str)]) -> Delivery {
        let delivery = wait_for("a notification", || self.inbox.find(labels));
        assert_eq!(delivery.receiver, receiver, "{delivery:?}");
        delivery
    }

    /// Waits until Alertmanager has an alert with these labels in this state.
    #[track_caller]
    fn wait_for_state(&self, labels: &[(&str, &str)], state: &str) {
        wait_for(state, || {
            let alerts = self.alertmanager.get("/api/v2/alerts");
            let is_it = |alert: &Value| {
                alert["status"]["state"] == state
                    && labels
                        .iter()
                        .all(|(name, value)| alert["labels"][name] == *value)
            };
            let found = items(&alerts).iter().any(is_it);
            found.then_some(()).ok_or_else(|| alerts.to_string())
        });
    }
}

fn write_line(log: &Path, minutes_ago: i64, line: &str) {
    let at = Timestamp::now() - SignedDuration::from_mins(minutes_ago);
    append(log, klog::cri(at, line));
}

fn webhook_failure(name: &str) -> String {
    format!(
        "W0102 15:04:05.000000       1 dispatcher.go:210] Failed calling webhook, failing closed {name}: \
         failed calling webhook {name:?}: failed to call webhook: Post \"https://hook.example\": context deadline exceeded"
    )
}

/// Two stacks watch one exporter. The control has the same chart without its routing.
fn compare_with_the_default_route(intervals: [i64; 2], waits_for_control: bool) {
    let directory = TempDir::new().unwrap();
    let pod = directory
        .path()
        .join("kube-system_kube-apiserver-node_01/kube-apiserver");
    fs::create_dir_all(&pod).unwrap();
    let log = pod.join("0.log");
    write_line(&log, 10, FAILED_RUN[0]);
    write_line(&log, 5, &webhook_failure(BLIP[0].1));
    write_line(&log, 0, &webhook_failure(FAILING[0].1));
    let exporter = Exporter::start(&["--log.path", log.to_str().unwrap()]);
    let [routed, control] =
        [true, false].map(|is_routed| Stack::start(is_routed, &exporter, intervals));

    routed.wait_for_delivery("pager", &FAILING);
    routed.wait_for_delivery("tickets", &BLIP);
    // The page still covers the warning about the same webhook.
    routed.wait_for_state(&[FAILING[0], ("severity", "minor")], "suppressed");
    control.wait_for_delivery("stack", &FAILING);
    control.wait_for_state(&BLIP, "suppressed");

    write_line(&log, 0, FAILED_RUN[1]);
    let died = Timestamp::now();
    let page = routed.wait_for_delivery("pager", &FATAL);
    let fired: Timestamp = text(&page.alert["startsAt"]).parse().unwrap();
    let after = |time: Timestamp| time.duration_since(died).as_secs_f64();
    println!(
        "with the routing: fired after {:.2} s, delivered after {:.2} s",
        after(fired),
        after(page.at)
    );
    // The margins are for a busy machine. Any wait in a route is 30 s or more.
    assert!(
        after(fired) <= (intervals[0] + intervals[1] + 3) as f64,
        "{died}: {page:?}"
    );
    assert!(after(page.at) - after(fired) < 15.0, "{page:?}");

    control.wait_for_state(&FATAL, "active");
    // Nothing marks a notification that is not sent.
    thread::sleep(Duration::from_secs(2));
    assert!(control.inbox.find(&FATAL).is_err());
    assert!(control.inbox.find(&BLIP).is_err());
    if waits_for_control {
        // Longer than `wait_for` waits.
        thread::sleep(Duration::from_secs(240));
        let late = control.wait_for_delivery("stack", &FATAL);
        println!("without it: delivered after {:.2} s", after(late.at));
    }
}

#[test]
#[ignore = "needs helm, Prometheus, Alertmanager and root"]
fn a_death_is_not_held_back_and_one_webhook_does_not_hide_another() {
    isolated(|| compare_with_the_default_route([3, 3], false));
}

/// With the chart's scrape interval and the operator's evaluation interval.
#[test]
#[ignore = "needs helm, Prometheus, Alertmanager, root and seven minutes"]
fn the_same_holds_at_the_default_intervals() {
    isolated(|| compare_with_the_default_route([15, 30], true));
}
