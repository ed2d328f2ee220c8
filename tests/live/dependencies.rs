//! Takes away each thing that a real apiserver depends on. The exporter's count must equal the
//! number of calls that were made to fail or, where the apiserver retries, the lines that it logged.

use std::fs;

use serde_json::{Value, json};

use crate::kubelet::Pod;
use crate::monitoring::{self, expect, settle, total};
use crate::stack::{self, API_URL, Cluster, Response, curl, same, wait_for};

/// Nothing listens here, nor on the node's port 10250 or on any of the sockets.
const DEAD_URL: &str = "https://127.0.0.1:9444";
const NAMESPACE: &str = "/api/v1/namespaces/kube-system";
const WEBHOOKS: &str = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations";

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn every_dependency_that_fails_is_counted() {
    stack::isolated(|| {
        let cluster = Cluster::new("1.34");
        let _etcd = cluster.start_etcd();
        fs::write(cluster.path("exporter.yaml"), "").unwrap();
        let mut pod = Pod::new(&cluster.path("pods"), "live");
        let _exporter = monitoring::start_exporter(&cluster.path(""));
        let _prometheus = monitoring::start_prometheus(&cluster.path(""));

        let mut command = cluster.apiserver_command();
        command.args(configure_dead_webhooks_and_issuer(&cluster));
        let apiserver = pod.start(command);
        cluster.wait_until_ready();
        fail_to_authenticate_and_authorize();
        fail_to_reach_a_kubelet(&cluster);
        let certificate = fs::read(cluster.path("server.crt")).unwrap();
        fs::write(cluster.path("server.crt"), "").unwrap();
        wait_for_failure("certificate_file");
        fs::write(cluster.path("server.crt"), certificate).unwrap();
        apiserver.stop(rustix::process::Signal::KILL);

        let mut command = cluster.apiserver_command();
        command.args(configure_dead_sockets(&cluster));
        let apiserver = pod.start(command);
        fail_to_use_the_sockets(&cluster);
        apiserver.stop(rustix::process::Signal::KILL);

        settle();
        let log = pod.text();
        for (dependency, files) in [
            ("authenticator", &["oidc.go", "webhook.go"][..]),
            ("certificate_file", &["dynamic_serving_content.go"]),
            ("egress", &["egress_selector.go"]),
            ("kms", &["grpc_service.go", "transformer.go"]),
        ] {
            let is_its = |line: &&str| {
                line.contains(" F E")
                    && !line.contains("authorizer")
                    && files.iter().any(|file| line.contains(&format!(" {file}:")))
            };
            let lines = log.lines().filter(is_its).count();
            assert!(lines > 0, "{dependency}");
            expect(
                &failures(&format!("dependency='{dependency}'")),
                lines as u32,
            );
        }
        // The lines that only repeat one of these are not left over as errors of their own.
        let left_over = "apiserver_log_unrecognized_errors_total{file=~'errors.go|status.go'}";
        assert_eq!(total(left_over), None);
    });
}

fn failures(labels: &str) -> String {
    format!("apiserver_log_dependency_failures_total{{{labels}}}")
}

fn wait_for_failure(dependency: &str) {
    let series = failures(&format!("dependency='{dependency}'"));
    expect(&format!("count(sum({series}))"), 1);
}

fn configure_dead_webhooks_and_issuer(cluster: &Cluster) -> Vec<String> {
    let kubeconfig = json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "dead",
        "clusters": [{"name": "dead", "cluster": {"server": DEAD_URL}}],
        "contexts": [{"name": "dead", "context": {"cluster": "dead"}}],
    });
    fs::write(cluster.path("webhook"), kubeconfig.to_string()).unwrap();
    let tokens = fs::read_to_string(cluster.path("tokens.csv")).unwrap();
    fs::write(cluster.path("tokens.csv"), tokens + "no-role,developer,2\n").unwrap();
    vec![
        "--authentication-token-webhook-config-file=webhook".to_owned(),
        "--authorization-mode=Webhook".to_owned(),
        "--authorization-webhook-config-file=webhook".to_owned(),
        format!("--oidc-issuer-url={DEAD_URL}"),
        "--oidc-client-id=live".to_owned(),
    ]
}

fn fail_to_authenticate_and_authorize() {
    // `{"alg":"RS256"}` and `{"iss":"https://127.0.0.1:9444"}`, with a signature that is never checked.
    let id_token = "eyJhbGciOiJSUzI1NiJ9.eyJpc3MiOiJodHRwczovLzEyNy4wLjAuMTo5NDQ0In0.AAAA";
    let url = &format!("{API_URL}/api/v1/pods");
    // Each waits while the apiserver tries its webhook several times.
    std::thread::scope(|scope| {
        for (token, status) in [("unknown", 401), (id_token, 401), ("no-role", 500)] {
            scope.spawn(move || {
                let response = curl(&[url, "--insecure", "--oauth2-bearer", token]);
                assert_eq!(response.status, status, "{response:?}");
            });
        }
    });
    let refused = "apiserver_log_authentication_failures_total";
    expect(
        &format!("{refused}{{reason='authenticator_unavailable'}}"),
        2,
    );
    expect(refused, 2);
    expect(
        &failures("dependency='authorizer', reason='connection_refused'"),
        1,
    );
}

fn create(cluster: &Cluster, path: &str, body: Value) {
    wait_for(path, || {
        same(cluster.request("POST", path, Some(&body)).status, 201)
    });
}

fn read_a_pods_log(cluster: &Cluster) -> Response {
    cluster.request("GET", &format!("{NAMESPACE}/pods/live/log"), None)
}

fn fail_to_reach_a_kubelet(cluster: &Cluster) {
    let metadata = json!({"name": "live"});
    let status = json!({"addresses": [{"type": "InternalIP", "address": "127.0.0.7"}]});
    create(
        cluster,
        "/api/v1/nodes",
        json!({"metadata": metadata, "status": status}),
    );
    let account = json!({"metadata": {"name": "default"}});
    create(cluster, &format!("{NAMESPACE}/serviceaccounts"), account);
    let spec = json!({"nodeName": "live", "containers": [{"name": "c", "image": "none"}]});
    create(
        cluster,
        &format!("{NAMESPACE}/pods"),
        json!({"metadata": metadata, "spec": spec}),
    );

    for _ in 0..3 {
        assert_eq!(read_a_pods_log(cluster).status, 500);
    }
    let mut exec = cluster.kubectl();
    // A failed exec over WebSocket is not logged.
    exec.env("KUBECTL_REMOTE_COMMAND_WEBSOCKETS", "false");
    let output = exec
        .args(["exec", "-n", "kube-system", "live", "--", "true"])
        .output();
    assert!(!output.unwrap().status.success());
    expect(
        &failures("dependency='kubelet', reason='connection_refused'"),
        4,
    );
}

fn configure_dead_sockets(cluster: &Cluster) -> [&'static str; 2] {
    let socket = |name: &str| cluster.path(name).display().to_string();
    let route = |name, protocol| {
        let transport = json!({"uds": {"udsName": socket("konnectivity.sock")}});
        json!({"name": name, "connection": {"proxyProtocol": protocol, "transport": transport}})
    };
    let egress = json!({
        "apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration",
        "egressSelections": [route("cluster", "HTTPConnect"), route("controlplane", "GRPC")],
    });
    fs::write(cluster.path("egress"), egress.to_string()).unwrap();
    let endpoint = format!("unix://{}", socket("kms.sock"));
    let kms = json!({"apiVersion": "v2", "name": "dead", "endpoint": endpoint, "timeout": "1s"});
    let encryption = json!({
        "apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration",
        "resources": [{"resources": ["secrets"], "providers": [{"kms": kms}]}],
    });
    fs::write(cluster.path("encryption"), encryption.to_string()).unwrap();
    [
        "--egress-selector-config-file=egress",
        "--encryption-provider-config=encryption",
    ]
}

fn fail_to_use_the_sockets(cluster: &Cluster) {
    wait_for("all but KMS to be ready", || {
        let path = "/readyz?exclude=kms-providers";
        cluster.request("GET", path, None).ok()
    });
    let object = json!({"metadata": {"generateName": "live-"}});
    let refused = |resource: &str| {
        let path = format!("{NAMESPACE}/{resource}");
        same(cluster.request("POST", &path, Some(&object)).status, 500)
    };
    refused("secrets").unwrap();
    assert_eq!(read_a_pods_log(cluster).status, 500);
    expect(&failures("dependency='kubelet', reason='egress'"), 1);

    let service = json!({"metadata": {"name": "live"}, "spec": {"ports": [{"port": 443}]}});
    create(cluster, &format!("{NAMESPACE}/services"), service);
    // The first goes by the route for the cluster, and the second by that for the control plane.
    let in_cluster = json!({"service": {"namespace": "kube-system", "name": "live"}});
    let clients = [
        ("inside", in_cluster),
        ("outside", json!({"url": DEAD_URL})),
    ];
    let hooks = clients.map(|(name, client)| {
        json!({
            "name": format!("{name}.example.com"), "clientConfig": client, "timeoutSeconds": 1,
            "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["limitranges"]}],
        })
    });
    create(
        cluster,
        WEBHOOKS,
        json!({"metadata": {"name": "live"}, "webhooks": hooks}),
    );
    wait_for("the webhooks", || refused("limitranges"));
    let inside = "webhook='inside.example.com', reason='egress'";
    expect(
        &format!("apiserver_log_webhook_failures_total{{{inside}}}"),
        1,
    );
    wait_for_failure("egress");
}
