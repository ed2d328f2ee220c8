//! What the chart renders and refuses, and that the plain manifests agree with it.

use std::fs;

use serde_json::{Map, Value, json};
use tempfile::TempDir;

use crate::manifests::{
    NAME, chart, documented, helm, kustomized, only, optional_objects, parse, pod_spec, read,
    refusal, render, repository_files, static_pod, template, temporary_json, value_flags, workload,
};
use crate::pushed;
use crate::stack::run;
use crate::support::{items, text};

#[test]
#[ignore = "needs helm"]
fn lints_with_defaults_and_every_documented_values_file() {
    let mut cases = documented("values.yaml");
    cases.extend([json!({}), optional_objects(), pushed::values()]);
    for values in cases {
        run(helm()
            .args(["lint", "--strict"])
            .arg(chart())
            .args(value_flags(&values)));
        // Lint only warns about a template's `fail`.
        workload(&render(&values));
    }
}

#[test]
#[ignore = "needs helm"]
fn defaults_need_no_custom_resources_and_no_token() {
    let objects = render(&json!({}));
    let kinds: Vec<_> = objects.iter().map(|object| &object["kind"]).collect();
    assert_eq!(kinds, ["ServiceAccount", "DaemonSet"]);
    assert_eq!(pod_spec(&objects)["automountServiceAccountToken"], false);
}

#[test]
#[ignore = "needs helm"]
fn a_package_holds_the_linked_rules_and_dashboards() {
    let directory = TempDir::new().unwrap();
    run(helm().arg("package").arg(chart()).current_dir(&directory));
    let version = env!("CARGO_PKG_VERSION");
    let package = directory.path().join(format!("{NAME}-{version}.tgz"));
    let objects = parse(&run(&mut template(&package, &optional_objects())));
    assert_eq!(objects, render(&optional_objects()));
    assert_eq!(read(&chart().join("Chart.yaml"))["appVersion"], version);

    let mut dashboards = Map::new();
    for path in repository_files("dashboards/*.json") {
        let name = path.file_name().unwrap().to_str().unwrap().to_owned();
        dashboards.insert(name, fs::read_to_string(path).unwrap().into());
    }
    assert!(only(&objects, "ConfigMap")["data"] == Value::Object(dashboards));
}

#[test]
#[ignore = "needs helm"]
fn only_a_changed_configuration_restarts_the_pods() {
    let pod = |values: Value| only(&render(&values), "DaemonSet")["spec"]["template"].clone();
    let prefix = |length: u8| json!({"config": {"subnets": {"ipv4_prefix": length}}});
    let user = |hash: &str| json!({"web": {"config": {"basic_auth_users": {"a": hash}}}});
    assert_ne!(pod(prefix(16)), pod(prefix(24)));
    let tuned =
        |name: &str, seconds: u32| json!({"prometheusRule": {"thresholds": {name: seconds}}});
    assert_ne!(
        pod(tuned("recoverySeconds", 60)),
        pod(tuned("recoverySeconds", 90))
    );
    assert_eq!(pod(tuned("slowStartSeconds", 90)), pod(json!({})));
    assert_ne!(pod(user("old")), pod(user("new")));
    assert_eq!(pod(json!({})), pod(optional_objects()));
}

#[test]
#[ignore = "needs helm"]
fn the_probe_is_on_where_an_apiserver_is_expected_and_the_policy_lets_it_out() {
    let own_node = |port| format!("https://[$(NODE_IP)]:{port}");
    let url = |url: &str| (json!({"probe": {"url": url}}), url.to_owned());
    #[rustfmt::skip]
    let cases = [
        ((json!({}), own_node(6443)), json!([6443])),
        ((json!({"probe": {"port": 8443}}), own_node(8443)), json!([8443])),
        ((json!({"probe": {"enabled": false}}), String::new()), json!([])),
        ((json!({"controlPlaneOnly": false}), String::new()), json!([])),
        ((json!({"controlPlaneOnly": false, "probe": {"enabled": true}}), own_node(6443)), json!([6443])),
        (url("a/b=https://[2001:db8::1]:7443/"), json!([7443])),
        (url("https://[2001:db8::1]"), json!([443])),
        (url("https://node.example:6443"), json!([6443, 53, 53])),
    ];
    for ((mut values, url), ports) in cases {
        values["networkPolicy"] = json!({"enabled": true});
        let objects = render(&values);
        let arguments = items(&pod_spec(&objects)["containers"][0]["args"]).iter();
        let urls = arguments.filter_map(|argument| text(argument).strip_prefix("--probe.url="));
        assert_eq!(urls.collect::<String>(), url, "{values}");
        let allowed = only(&objects, "NetworkPolicy")["spec"]["egress"][0]["ports"].as_array();
        let allowed: Value = allowed
            .into_iter()
            .flatten()
            .map(|p| p["port"].clone())
            .collect();
        assert_eq!(allowed, ports, "{values}");
    }
}

#[test]
#[ignore = "needs helm"]
fn the_master_role_is_selected_where_a_node_may_have_no_other() {
    for (setting, cluster, is_selected) in [
        (json!("auto"), "--kube-version=1.23.17+k3s1", true),
        (json!("auto"), "--kube-version=1.24.0-rc.1", false),
        (json!("auto"), "--api-versions=config.openshift.io/v1", true),
        (json!(false), "--api-versions=config.openshift.io/v1", false),
        (json!(true), "--kube-version=1.34.0", true),
    ] {
        let values = json!({"masterRole": setting});
        let objects = run(template(&chart(), &values).arg(cluster));
        assert_eq!(
            objects.contains("io/master"),
            is_selected,
            "{values} {cluster}"
        );
    }
}

#[test]
#[ignore = "needs helm"]
fn the_cgroup_tree_can_be_left_out() {
    let pod = pod_spec(&render(&json!({"cgroups": {"enabled": false}}))).to_string();
    assert!(!pod.contains("cgroup"), "{pod}");
}

#[test]
#[ignore = "needs helm"]
fn the_manifest_is_read_on_control_plane_nodes_unless_the_values_say_otherwise() {
    for (values, is_read) in [
        (json!({}), true),
        (json!({"manifest": {"enabled": false}}), false),
        (json!({"controlPlaneOnly": false}), false),
        (
            json!({"controlPlaneOnly": false, "manifest": {"enabled": true}}),
            true,
        ),
        (
            json!({"otlp": {"enabled": true, "allowAnonymous": true}}),
            false,
        ),
    ] {
        let pod = pod_spec(&render(&values)).to_string();
        assert_eq!(pod.contains("manifest"), is_read, "{pod}");
    }
}

#[test]
#[ignore = "needs helm"]
fn values_that_cannot_work_are_refused_by_name() {
    let rules = |key: &str, value: Value| json!({"prometheusRule": {"enabled": true, key: value}});
    let timed = |interval: &str, timeout: &str| json!({"podMonitor": {"enabled": true, "interval": interval, "scrapeTimeout": timeout}});
    let scraped = |config: Value, tls: Value| {
        let secret = config.get("tls_server_config").map_or("", |_| "tls");
        json!({
            "web": {"config": config, "tlsSecret": secret},
            "podMonitor": {"enabled": true, "tlsConfig": tls},
        })
    };
    let tls = json!({"tls_server_config": {"cert_file": "/etc/apiserver-log-exporter/tls/a"}});
    let unmounted = json!({"tls_server_config": {"key_file": "tls.key"}});
    let mutual = json!({"tls_server_config": {"client_auth_type": "RequireAndVerifyClientCert"}});
    let secret = json!({"secret": {"name": "a", "key": "b"}});
    let otlp = |key: &str, value: Value| json!({"otlp": {"enabled": true, key: value}});
    let beside_otlp = |key: &str, value: Value| json!({"otlp": {"enabled": true}, key: value});
    #[rustfmt::skip]
    let cases = [
        (otlp("port", json!(12643)), "otlp.port and web.port must differ"),
        (otlp("orderWindow", json!("301s")), "otlp/orderWindow"),
        (otlp("storage", json!({"size": "1"})), "otlp/storage/size"),
        (otlp("storage", json!({"existingClaim": "a", "className": "b"})), "className would not be used"),
        (beside_otlp("hostNetwork", json!(true)), "hostNetwork is for the DaemonSet"),
        (beside_otlp("probe", json!({"enabled": true})), "probe is for the DaemonSet"),
        (beside_otlp("probe", json!({"url": "https://a"})), "probe is for the DaemonSet"),
        (beside_otlp("audit", json!({"enabled": true})), "audit is for the DaemonSet"),
        (json!({"audit": {"enabled": true, "path": "/etc/kubernetes/audit.log"}}), "a directory of its own"),
        (json!({"manifest": {"path": "/etc/kubernetes/a.yaml"}}), "directory of manifests"),
        (json!({"manifest": {"path": "/etc/kubernetes/manifests/"}}), "manifest/path"),
        (json!({"audit": {"path": "/audit.log"}}), "audit/path"),
        (json!({"audit": {"path": "/var/log/*/audit.log"}}), "audit/path"),
        (json!({"audit": {"path": "/var/log/audit/"}}), "audit/path"),
        (json!({"audit": {"apiserver": "a=b"}}), "audit/apiserver"),
        (beside_otlp("fullnameOverride", json!("1st")), "a Service's name"),
        (beside_otlp("networkPolicy", json!({"pushFrom": []})), "networkPolicy/pushFrom"),
        (json!({"probe": {"token": secret}}), "set probe.ca as well"),
        (json!({"probe": {"ca": secret}, "controlPlaneOnly": false}), "probe.ca would not be used"),
        (json!({"probe": {"url": "https://a", "port": 1}}), "probe.url replaces probe.port"),
        (json!({"probe": {"url": "https://a:6443/readyz"}}), "probe/url"),
        (json!({"podMonitr": {}}), "podMonitr"),
        (json!({"logLevel": "trace"}), "logLevel"),
        (json!({"podMonitor": {"enabled": "yes"}}), "podMonitor/enabled"),
        (json!({"logs": {"startAt": "middle"}}), "startAt"),
        (json!({"web": {"port": 80}}), "port"),
        (json!({"maxUnavailable": 0}), "maxUnavailable"),
        (json!({"logs": {"paths": ["a=/var/log/pods2/*.log"]}}), "under none of logs.hostDirectories"),
        (json!({"affinity": {"nodeAffinity": {}}}), "controlPlaneOnly"),
        (json!({"hostNetwork": true, "networkPolicy": {"enabled": true}}), "hostNetwork"),
        // An empty list of peers would admit everyone.
        (json!({"networkPolicy": {"from": []}}), "networkPolicy/from"),
        (json!({"web": {"config": tls}}), "web.tlsSecret"),
        (json!({"web": {"tlsSecret": "tls"}}), "plain HTTP"),
        (json!({"web": {"config": unmounted, "tlsSecret": "tls"}}), "key_file must begin with"),
        (timed("2m", ""), "podMonitor/interval"),
        (timed("5s", "10s"), "scrapeTimeout is longer"),
        (timed("59s", "1m"), "scrapeTimeout is longer"),
        (scraped(tls.clone(), json!({})), "podMonitor.tlsConfig"),
        (scraped(mutual, json!({"serverName": "a"})), "podMonitor.tlsConfig.cert"),
        (scraped(json!({"basic_auth_users": {"a": "b"}}), json!({})), "podMonitor.basicAuth"),
        (rules("disabled", json!(["ApiserverFatl"])), "there is no ApiserverFatl"),
        (rules("thresholds", json!({"slowStart": 1})), "there is no slowStart;"),
        (rules("thresholds", json!({"slowStartSeconds": "2m"})), "slowStartSeconds"),
        (rules("thresholds", json!({"neverReadyFor": 300})), "neverReadyFor"),
        (json!({"prometheusRule": {"thresholds": {"recoverySeconds": 60}}, "config": {"alerts": {"recovery_seconds": 0}}}),
            "config.alerts.recovery_seconds differs from prometheusRule.thresholds.recoverySeconds"),
    ];
    for (values, cause) in cases {
        let error = refusal(&mut template(&chart(), &values));
        assert!(error.contains(cause), "{values}: {error}");
    }
    let error = refusal(helm().arg("template").arg(chart()));
    assert!(error.contains("image.repository is required"), "{error}");
}

fn holds_null(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(holds_null),
        Value::Object(fields) => fields.values().any(holds_null),
        _ => value.is_null(),
    }
}

/// A key is null when what stood under it is commented out.
#[test]
#[ignore = "needs helm"]
fn a_null_value_is_empty_or_refused_by_name() {
    let mut cases = Vec::new();
    for (key, default) in read(&chart().join("values.yaml")).as_object().unwrap() {
        let inner = default.as_object().into_iter().flat_map(Map::keys);
        cases.extend(inner.map(|inner| vec![key.clone(), inner.clone()]));
        cases.push(vec![key.clone()]);
    }
    let mut refused = Vec::new();
    let bases = [optional_objects(), pushed::values()];
    for (keys, base) in cases.iter().flat_map(|k| bases.iter().map(move |b| (k, b))) {
        let mut values = base.clone();
        *keys.iter().fold(&mut values, |value, key| &mut value[key]) = Value::Null;
        values["image"]["repository"] = NAME.into();
        let file = temporary_json(&values);
        let output = helm()
            .args(["template", NAME])
            .arg(chart())
            .arg("--values")
            .arg(file.path())
            .output()
            .unwrap();
        if output.status.success() {
            let objects = parse(str::from_utf8(&output.stdout).unwrap());
            assert!(!objects.iter().any(holds_null), "{keys:?} renders a null");
        } else {
            let error = String::from_utf8_lossy(&output.stderr);
            let missing = format!("missing property '{}'", keys.last().unwrap());
            let key = keys.join(".");
            let is_named = error.contains(&missing) || error.contains(&format!("set {key} "));
            assert!(is_named, "{key}: {error}");
            refused.push(key);
        }
    }
    for key in [
        "networkPolicy.from",
        "networkPolicy.pushFrom",
        "cgroups.enabled",
        "manifest.path",
        "probe.enabled",
        "masterRole",
        "logs.startAt",
        "web.port",
    ] {
        assert!(refused.iter().any(|found| found == key), "{key} is taken");
    }
}

#[test]
#[ignore = "needs helm and kustomize"]
fn plain_manifests_match_the_charts_defaults() {
    let mut values = optional_objects();
    values["image"] = json!({"tag": env!("CARGO_PKG_VERSION")});
    // Plain manifests cannot ask which cluster they are in.
    values["masterRole"] = true.into();
    let (chart, plain) = (render(&values), kustomized());
    for kind in ["PodMonitor", "NetworkPolicy"] {
        assert_eq!(only(&plain, kind)["spec"], only(&chart, kind)["spec"]);
    }

    let mut expected = only(&chart, "DaemonSet")["spec"].clone();
    let metadata = expected["template"]["metadata"].as_object_mut().unwrap();
    metadata.remove("annotations");
    let mut daemon_set = only(&plain, "DaemonSet")["spec"].clone();
    let image = "/template/spec/containers/0/image";
    let chart_image = expected.pointer(image).unwrap().clone();
    let overlay_image = std::mem::replace(daemon_set.pointer_mut(image).unwrap(), chart_image);
    assert_eq!(overlay_image, "registry.example/platform/exporter:0.2.0");
    assert_eq!(daemon_set, expected);

    // On the host's network, the node's apiserver is on loopback.
    let expected = pod_spec(&chart)
        .to_string()
        .replace("[$(NODE_IP)]", "127.0.0.1");
    let mut expected: Value = serde_json::from_str(&expected).unwrap();
    expected["containers"][0]
        .as_object_mut()
        .unwrap()
        .remove("env");
    let pod = &static_pod()["spec"];
    for field in ["containers", "volumes", "securityContext"] {
        assert_eq!(pod[field], expected[field], "{field}");
    }
    assert_eq!(pod["hostNetwork"], true);
    // kubelet refuses a static pod that refers to an API object.
    assert_eq!(pod["serviceAccountName"], Value::Null);
}
