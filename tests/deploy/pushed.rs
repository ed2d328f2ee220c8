//! The chart as one Deployment that takes pushed logs.

use std::fs;

use serde_json::{Value, json};

use crate::manifests::{
    NAME, chart, documented, only, optional_objects, pod_spec, refusal, render, template, workload,
};
use crate::node::{FAILED_RUN, Node};
use crate::pod;
use crate::stack::{Response, curl, isolated};
use crate::support::{items, otlp, text};

/// Every optional object, beside the Deployment.
pub fn values() -> Value {
    let mut values = optional_objects();
    values["otlp"] = json!({"enabled": true, "allowAnonymous": true});
    values
}

fn rendered(mut values: Value) -> Vec<Value> {
    values["otlp"]["enabled"] = true.into();
    values["otlp"]["allowAnonymous"] = values["web"].is_null().into();
    render(&values)
}

/// The pod's port behind the Service's only one, if the Service selects the pod.
fn port_behind_service(objects: &[Value]) -> &Value {
    let service = &only(objects, "Service")["spec"];
    let labels = &workload(objects)["spec"]["template"]["metadata"]["labels"];
    assert_eq!(service["selector"], *labels);
    let mut ports = items(&pod_spec(objects)["containers"][0]["ports"]).iter();
    let port = ports.find(|port| port["name"] == service["ports"][0]["targetPort"]);
    &port.unwrap()["containerPort"]
}

#[test]
#[ignore = "needs helm"]
fn pushes_need_credentials_unless_the_values_say_otherwise() {
    let with = |key: &str, value: Value| json!({"otlp": {"enabled": true}, key: value});
    let tls = |kind: &str| {
        let config = json!({"tls_server_config": {"client_auth_type": kind}});
        with("web", json!({"config": config}))
    };
    let users = |users: Value| with("web", json!({"config": {"basic_auth_users": users}}));
    for open in [
        json!({"otlp": {"enabled": true}}),
        with("networkPolicy", json!({"enabled": true})),
        tls("VerifyClientCertIfGiven"),
        users(json!({})),
    ] {
        let error = refusal(&mut template(&chart(), &open));
        assert!(error.contains("any pod could push"), "{open}: {error}");
    }
    for guarded in [tls("RequireAndVerifyClientCert"), users(json!({"a": "b"}))] {
        let pod = pod_spec(&render(&guarded)).to_string();
        assert!(pod.contains("--web.config.file="), "{pod}");
    }
}

#[test]
#[ignore = "needs helm"]
fn one_pod_at_a_time_replaces_the_daemon_set() {
    let objects = rendered(json!({}));
    let kinds: Vec<_> = objects.iter().map(|object| &object["kind"]).collect();
    let claim = "PersistentVolumeClaim";
    assert_eq!(kinds, ["ServiceAccount", claim, "Service", "Deployment"]);
    let spec = &workload(&objects)["spec"];
    assert_eq!(spec["replicas"], 1);
    assert_eq!(spec["strategy"], json!({"type": "Recreate"}));
}

#[test]
#[ignore = "needs helm"]
fn the_defaults_for_a_nodes_agent_are_left_out_and_other_values_are_kept() {
    let own = json!({
        "affinity": {"podAntiAffinity": {}}, "priorityClassName": "high",
        "tolerations": [{"key": "monitoring", "operator": "Exists"}],
    });
    let (defaults, given) = (rendered(json!({})), rendered(own.clone()));
    for (key, value) in own.as_object().unwrap() {
        assert_eq!(pod_spec(&defaults).get(key), None);
        assert_eq!(pod_spec(&given)[key], *value);
    }

    let ids = |context: Value| {
        let objects = rendered(json!({"podSecurityContext": context}));
        let context = &pod_spec(&objects)["securityContext"];
        ["runAsUser", "runAsGroup", "fsGroup"].map(|key| context[key].as_u64())
    };
    assert_eq!(ids(json!({})), [Some(65534); 3]);
    let large = json!({"runAsUser": 1_000_650_000, "runAsGroup": 7});
    assert_eq!(ids(large), [1_000_650_000, 7, 7].map(Some));
    assert_eq!(ids(json!({"fsGroup": 7})), [65534, 65534, 7].map(Some));
    // OpenShift assigns all three.
    let assigned = json!({"runAsUser": null, "runAsGroup": null});
    assert_eq!(ids(assigned), [None; 3]);
}

#[test]
#[ignore = "needs helm"]
fn the_state_is_on_the_charts_claim_or_on_a_given_one() {
    let claimed = |objects: &[Value]| {
        pod_spec(objects)["volumes"][0]["persistentVolumeClaim"]["claimName"].clone()
    };
    let objects = rendered(json!({"otlp": {"storage": {"size": "2Gi", "className": "fast"}}}));
    let claim = only(&objects, "PersistentVolumeClaim");
    assert_eq!(claimed(&objects), claim["metadata"]["name"]);
    assert_eq!(claim["spec"]["storageClassName"], "fast");
    assert_eq!(claim["spec"]["resources"]["requests"]["storage"], "2Gi");

    let objects = rendered(json!({"otlp": {"storage": {"existingClaim": "mine"}}}));
    assert_eq!(claimed(&objects), "mine");
    assert!(objects.iter().all(|o| o["kind"] != "PersistentVolumeClaim"));
}

#[test]
#[ignore = "needs helm"]
fn the_policy_lets_only_the_senders_push_and_nothing_out() {
    let policy = |peers: Value| {
        let policy = json!({"enabled": true, "pushFrom": peers});
        let objects = rendered(json!({"otlp": {"port": 14318}, "networkPolicy": policy}));
        assert_eq!(port_behind_service(&objects), 14318);
        only(&objects, "NetworkPolicy")["spec"].clone()
    };
    let senders = json!([{"ipBlock": {"cidr": "192.0.2.0/24"}}]);
    let spec = policy(senders.clone());
    let push = json!({"from": senders, "ports": [{"protocol": "TCP", "port": 14318}]});
    assert_eq!(items(&spec["ingress"])[1..], [push]);
    let scrape = json!([{"protocol": "TCP", "port": 12643}]);
    assert_eq!(spec["ingress"][0]["ports"], scrape);
    assert_eq!(spec.get("egress"), None);
}

#[test]
#[ignore = "needs helm"]
fn the_documented_collectors_are_whole_and_push_to_the_service() {
    let objects = render(&values());
    let service = only(&objects, "Service");
    let (name, port) = (
        text(&service["metadata"]["name"]),
        &service["spec"]["ports"][0]["port"],
    );
    let common = documented("collector.yaml").remove(0);
    let endpoint = &common["exporters"]["otlp_http"]["endpoint"];
    assert_eq!(*endpoint, format!("http://{name}.{NAME}.svc:{port}"));

    for source in ["eks.yaml", "gke.yaml", "aks.yaml", "pods.yaml"] {
        let own = documented(source).remove(0);
        let defined = |kind: &str| {
            let maps = [&common, &own].map(|file| file[kind].as_object());
            Value::from_iter(maps.into_iter().flatten().flat_map(|m| m.keys().cloned()))
        };
        assert_eq!(own["service"]["extensions"], defined("extensions"));
        for kind in ["receivers", "exporters"] {
            assert_eq!(own["service"]["pipelines"]["logs"][kind], defined(kind));
        }
    }
}

/// Pushes an EKS instance's failed run, as the Collector's encoding of a subscription gives it.
pub fn push_failed_run(objects: &[Value], instance: u32, credentials: &[&str]) -> Response {
    let stream = format!("kube-apiserver-{instance:032x}");
    let now = jiff::Timestamp::now().as_microsecond();
    let record = |(time, line)| otlp::record(time, line, json!({}));
    let records = (now..).zip(FAILED_RUN).map(record).collect();
    let body = otlp::request([(otlp::subscribed_stream(&stream), records)]).to_string();
    let url = format!("http://127.0.0.1:{}/v1/logs", port_behind_service(objects));
    curl(&[&[&url, "--json", &body], credentials].concat())
}

pub fn wait_for_deaths(deaths: u32, credentials: &[&str]) -> String {
    pod::wait_for_deaths(&[&[pod::METRICS], credentials].concat(), deaths)
}

#[test]
#[ignore = "needs helm, bubblewrap, the static binary and root"]
fn the_pod_is_ready_before_any_push_and_the_next_one_resumes_from_its_volume() {
    isolated(|| {
        let users = json!({"collector": bcrypt::hash("secret", 4).unwrap()});
        let objects = rendered(json!({
            "otlp": {"port": 14318, "orderWindow": "1s"},
            "web": {"config": {"basic_auth_users": users}},
        }));
        let password = ["--user", "collector:secret"];
        let node = Node::new();
        for instance in 1..=2 {
            let container = node.start(pod_spec(&objects), &objects);
            container.wait_for_probes();
            let status = fs::read_to_string(format!("/proc/{}/status", container.pid())).unwrap();
            assert!(status.contains("Uid:\t65534\t"), "{status}");

            assert_eq!(push_failed_run(&objects, instance, &[]).status, 401);
            push_failed_run(&objects, instance, &password).ok().unwrap();
            let metrics = wait_for_deaths(instance, &password);
            // The label by which the rules know a managed apiserver.
            assert!(metrics.contains(r#"provider="eks""#), "{metrics}");
            container.stop();
        }
    });
}
