//! Stands in for Prometheus Operator and kube-prometheus-stack: the configuration that they would
//! write for the chart's objects. It follows the source of operator 0.93 and the values of stack 88.

use serde_json::{Map, Value, json};

use crate::manifests::{NAME, only};
use crate::support::{items, text};

/// Scrapes these pods, each a name and an address, as the PodMonitor asks.
pub fn scrape_config(objects: &[Value], pods: &[(&str, &str)]) -> Value {
    let endpoint = &only(objects, "PodMonitor")["spec"]["podMetricsEndpoints"][0];
    // The labels that the operator has set by the time a PodMonitor's own rules run.
    let targets = pods.iter().map(|(name, address)| {
        json!({"targets": [address], "labels": {
            "__meta_kubernetes_pod_node_name": "control-plane-1",
            "job": format!("{NAME}/{NAME}"), "namespace": NAME, "pod": name,
            "container": "exporter", "endpoint": "metrics",
        }})
    });
    json!({
        "job_name": "podMonitor",
        "scrape_interval": endpoint["interval"],
        "static_configs": targets.collect::<Vec<_>>(),
        "relabel_configs": respelt(&endpoint["relabelings"]),
    })
}

/// The stack's default route and inhibit rules. Its receiver, which sends nothing, gets this URL.
pub fn stack_defaults(url: &str) -> Value {
    let inhibit = |source: &str, target: &str, equal: &[&str]| json!({"source_matchers": [source], "target_matchers": [target], "equal": equal});
    let same_name = ["namespace", "alertname"];
    json!({
        "route": {
            "receiver": "stack", "group_by": ["namespace"],
            "group_wait": "30s", "group_interval": "5m", "repeat_interval": "12h",
            "routes": [{"receiver": "null", "matchers": ["alertname=Watchdog"]}],
        },
        "inhibit_rules": [
            inhibit("severity=critical", "severity=~warning|info", &same_name),
            inhibit("severity=warning", "severity=info", &same_name),
            inhibit("alertname=InfoInhibitor", "severity=info", &["namespace"]),
            {"target_matchers": ["alertname=InfoInhibitor"]},
        ],
        "receivers": [{"name": "null"}, {"name": "stack", "webhook_configs": [{"url": url}]}],
    })
}

/// Adds an AlertmanagerConfig to a configuration, with the default matcher strategy.
pub fn merge_routing(config: &mut Value, object: &Value) {
    let [namespace, name] = ["namespace", "name"].map(|key| text(&object["metadata"][key]));
    let prefix = format!("{namespace}/{name}/");
    let own_namespace = Value::from(format!("namespace={namespace:?}"));
    let mut spec = respelt(&object["spec"]);

    let mut route = spec["route"].take();
    prefix_receivers(&mut route, &prefix);
    route["continue"] = true.into();
    list(&mut route["matchers"]).push(own_namespace.clone());
    list(&mut config["route"]["routes"]).insert(0, route);

    for mut rule in list(&mut spec["inhibit_rules"]).drain(..) {
        for side in ["source_matchers", "target_matchers"] {
            list(&mut rule[side]).push(own_namespace.clone());
        }
        list(&mut config["inhibit_rules"]).push(rule);
    }
    for mut receiver in list(&mut spec["receivers"]).drain(..) {
        receiver["name"] = format!("{prefix}{}", text(&receiver["name"])).into();
        list(&mut config["receivers"]).push(receiver);
    }
}

fn list(value: &mut Value) -> &mut Vec<Value> {
    if value.is_null() {
        *value = json!([]);
    }
    value.as_array_mut().unwrap()
}

fn prefix_receivers(route: &mut Value, prefix: &str) {
    if let Some(Value::String(receiver)) = route.get_mut("receiver") {
        receiver.insert_str(0, prefix);
    }
    for child in list(&mut route["routes"]) {
        prefix_receivers(child, prefix);
    }
}

/// Part of a custom resource, as Prometheus and Alertmanager spell it.
pub fn respelt(value: &Value) -> Value {
    match value {
        Value::Object(fields) if fields.contains_key("matchType") => {
            let [name, kind] = ["name", "matchType"].map(|key| text(&fields[key]));
            format!("{name}{kind}{}", fields["value"]).into()
        }
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, value)| (respelt_key(key), respelt(value)));
            fields.collect::<Map<_, _>>().into()
        }
        Value::Array(_) => items(value).iter().map(respelt).collect(),
        _ => value.clone(),
    }
}

fn respelt_key(key: &str) -> String {
    // No schema covers a child route, and the operator refuses its unknown keys.
    assert!(!key.contains('_'), "the operator does not know {key}");
    let mut respelt = String::new();
    for letter in key.replace("Match", "Matchers").chars() {
        respelt.extend(letter.is_uppercase().then_some('_'));
        respelt.push(letter.to_ascii_lowercase());
    }
    respelt
}
