//! The static binary, run as the rendered pod describes.

use std::fs;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::manifests::{NAME, documented, pod_spec, render, static_pod};
use crate::node::{DEATHS, FAILED_RUN, Node, static_exporter, write_pod_lines, write_pod_log};
use crate::stack::{Cluster, curl, isolated, run, wait_for};
use crate::support::{Metrics, items, repository, set_mode, text};

pub const METRICS: &str = "http://127.0.0.1:12643/metrics";

#[track_caller]
pub fn wait_for_deaths(request: &[&str], expected: u32) -> String {
    wait_for("the deaths to be counted", || {
        let text = curl(request).ok()?;
        Metrics::parse(&text).check(&[(DEATHS, expected)])?;
        Ok(text)
    })
}

#[test]
#[ignore = "needs the static binary and root"]
fn the_static_binary_knows_time_zones_in_an_empty_root() {
    let node = Node::new();
    fs::write(node.root().join("log"), FAILED_RUN.join("\n")).unwrap();
    let time_of_death = |zone: &str| {
        let metrics = run(Command::new("chroot").arg(node.root()).args([
            &format!("/{NAME}"),
            "replay",
            "--log.timezone",
            zone,
            "/log",
        ]));
        let metrics = Metrics::parse(&metrics);
        metrics.assert(&[(DEATHS, 1)]);
        metrics.sum("last_fatal_timestamp_seconds").unwrap()
    };
    // A whole number of days, if the zones disagree about the year.
    let offset = time_of_death("UTC") - time_of_death("Asia/Kolkata");
    assert_eq!(offset.round().rem_euclid(86_400.0), 5.5 * 3600.0);
}

#[test]
#[ignore = "needs the static binary and root"]
fn backfill_gives_the_same_samples_in_an_empty_root_as_the_images_user() {
    let dockerfile = fs::read_to_string(repository("deploy/Dockerfile")).unwrap();
    let user = dockerfile
        .lines()
        .find_map(|line| line.strip_prefix("USER "));
    let samples = |command: &mut Command| {
        let log = fs::File::open(repository("examples/kube-apiserver.log")).unwrap();
        let flags = ["backfill", "--year=2026", "--log.timezone=UTC", "-"];
        run(command.args(flags).stdin(log))
    };
    let node = Node::new();
    let in_image = samples(
        Command::new("chroot")
            .arg(format!("--userspec={}", user.unwrap()))
            .arg(node.root())
            .arg(format!("/{NAME}"))
            .env_remove("TMPDIR"),
    );
    assert!(
        in_image.contains("apiserver_log_starts_total{"),
        "{in_image}"
    );
    assert!(in_image == samples(&mut Command::new(static_exporter())));
}

#[test]
#[ignore = "needs helm, bubblewrap, the static binary and root"]
fn the_pod_reads_kubelets_files_without_capabilities_and_resumes() {
    isolated(|| {
        let node = Node::new();
        // containerd's mode, then that of CRI-O's conmon.
        write_pod_log(node.root(), 0, 0o640);
        let objects = render(&json!({}));
        let container = node.start(pod_spec(&objects), &objects);
        container.wait_for_probes();
        wait_for_deaths(&[METRICS], 1);
        write_pod_log(node.root(), 1, 0o600);
        let metrics = wait_for_deaths(&[METRICS], 2);
        assert!(metrics.contains(r#"apiserver="kube-system/kube-apiserver-node""#));

        let process = format!("/proc/{}", container.pid());
        let status = fs::read_to_string(format!("{process}/status")).unwrap();
        for set in ["CapPrm", "CapEff"] {
            assert!(status.contains(&format!("{set}:\t{:016}", 0)), "{status}");
        }
        assert!(status.contains("NoNewPrivs:\t1"), "{status}");
        for directory in ["", "/var/log/pods", "/host/sys/fs/cgroup"] {
            let error = fs::write(format!("{process}/root{directory}/file"), "").unwrap_err();
            assert_eq!(error.kind(), std::io::ErrorKind::ReadOnlyFilesystem);
        }

        // As `kubectl exec` would run it, with nowhere to write but the state.
        let samples = run(Command::new("chroot")
            .arg(format!("{process}/root"))
            .args([&format!("/{NAME}"), "backfill", "/var/log/pods"])
            .env_remove("TMPDIR"));
        assert!(samples.contains(r#"reason="port_in_use"} 2 "#), "{samples}");

        // A second pod, as a surging update would start, must not share the state.
        let surged = render(&json!({"web": {"port": 12644}}));
        let mut second = node.start(pod_spec(&surged), &surged);
        assert!(!second.sandbox.wait().success());
        assert!(second.output().contains("/var/lib/apiserver-log-exporter"));
        container.stop();

        // Only the saved state can still know of the first two deaths.
        fs::remove_dir_all(node.root().join("var/log/pods")).unwrap();
        write_pod_log(node.root(), 2, 0o640);
        let upgraded = node.start(pod_spec(&objects), &objects);
        upgraded.wait_for_probes();
        wait_for_deaths(&[METRICS], 3);
        upgraded.stop();
    });
}

#[test]
#[ignore = "needs helm, bubblewrap, the static binary and root"]
fn the_pods_start_without_a_manifest_and_see_one_that_only_root_can_read_replaced() {
    isolated(|| {
        let (objects, static_pod) = (render(&json!({})), static_pod());
        for pod in [pod_spec(&objects), &static_pod["spec"]] {
            let node = Node::new();
            write_pod_log(node.root(), 0, 0o640);
            let container = node.start(pod, &objects);
            container.wait_for_probes();
            let metrics = wait_for_deaths(&[METRICS], 1);
            assert!(!metrics.contains("problem=\"manifest"), "{metrics}");

            let directory = node.root().join("etc/kubernetes/manifests");
            for (content, words) in [("", "it is empty"), ("a: b\n- c", "line 2 is not valid")] {
                fs::write(directory.join(".new"), content).unwrap();
                set_mode(directory.join(".new"), 0o600);
                fs::rename(
                    directory.join(".new"),
                    directory.join("kube-apiserver.yaml"),
                )
                .unwrap();
                wait_for(words, || {
                    let metrics = curl(&[METRICS]).ok()?;
                    metrics.contains(words).then_some(()).ok_or(metrics)
                });
            }
            let inside = format!("/proc/{}/root/etc/kubernetes/manifests/a", container.pid());
            let error = fs::write(inside, "").unwrap_err();
            assert_eq!(error.kind(), std::io::ErrorKind::ReadOnlyFilesystem);
            container.stop();
        }
    });
}

#[test]
#[ignore = "needs helm, bubblewrap, the static binary and root"]
fn another_user_cannot_read_the_logs_and_says_so() {
    isolated(|| {
        let node = Node::new();
        write_pod_log(node.root(), 0, 0o640);
        let state = node.root().join("var/lib").join(NAME);
        fs::create_dir_all(&state).unwrap();
        std::os::unix::fs::chown(&state, Some(65534), None).unwrap();
        let nobody = json!({"runAsUser": 65534, "runAsGroup": 65534});
        let objects = render(&json!({"podSecurityContext": nobody}));
        let container = node.start(pod_spec(&objects), &objects);
        container.wait_for_probes();
        let metrics = Metrics::parse(&curl(&[METRICS]).ok().unwrap());
        assert_eq!(metrics.sum(DEATHS), None);
        metrics.assert(&[("exporter_files_unreadable", 1)]);
    });
}

#[test]
#[ignore = "needs helm, bubblewrap, the static binary and root"]
fn the_exporter_accepts_every_documented_values_file() {
    isolated(|| {
        let credentials = Cluster::new("1.34");
        for values in documented("values.yaml") {
            let node = Node::new();
            write_pod_log(node.root(), 0, 0o640);
            let mut objects = render(&values);
            objects.push(tls_secret(&credentials, &values["web"]["tlsSecret"]));
            objects.extend(probe_credentials(&credentials));
            let pod = pod_spec(&objects);
            for path in items(&pod["volumes"])
                .iter()
                .map(|v| &v["hostPath"]["path"])
            {
                if path.is_string() {
                    fs::create_dir_all(node.root().join(&text(path)[1..])).unwrap();
                }
            }
            let container = node.start(pod, &objects);
            container.wait_for_probes();
            container.stop();
        }
    });
}

#[test]
#[ignore = "needs helm, bubblewrap, the static binary and root"]
fn the_pod_follows_kubelets_own_pod_logs_dir() {
    isolated(|| {
        let mut examples = documented("values.yaml").into_iter();
        let values = examples.find(|v| v["logs"]["paths"].is_array()).unwrap();
        let node = Node::new();
        write_pod_log(node.root(), 0, 0o640);
        let moved = node
            .root()
            .join(&text(&values["logs"]["hostDirectories"][0])[1..]);
        fs::create_dir_all(&moved).unwrap();
        fs::rename(node.root().join("var/log/pods"), moved).unwrap();
        let objects = render(&values);
        let _container = node.start(pod_spec(&objects), &objects);
        let metrics = wait_for_deaths(&[METRICS], 1);
        assert!(metrics.contains(r#"apiserver="kube-system/kube-apiserver-node""#));
    });
}

#[test]
#[ignore = "needs helm, bubblewrap, the static binary and root"]
fn a_node_without_an_apiserver_has_the_label_that_hosting_clusters_drop() {
    isolated(|| {
        let mut examples = documented("values.yaml").into_iter();
        let hosted = examples.find(|v| v["controlPlaneOnly"] == false).unwrap();
        let dropped = text(&hosted["podMonitor"]["metricRelabelings"][0]["regex"]);
        let node = Node::new();
        fs::create_dir_all(node.root().join("var/log/pods")).unwrap();
        let objects = render(&hosted);
        let container = node.start(pod_spec(&objects), &objects);
        container.wait_for_probes();
        let metrics = curl(&[METRICS]).ok().unwrap();
        assert!(!metrics.contains("probe_reached{"), "{metrics}");
        let series = format!(r#"files_unreadable\{{apiserver="{dropped}"\}} 1"#);
        assert!(Regex::new(&series).unwrap().is_match(&metrics), "{metrics}");
    });
}

#[test]
#[ignore = "needs helm, bubblewrap, the static binary, kube-apiserver, etcd and root"]
fn the_pods_probe_their_node_and_see_a_silent_kill() {
    isolated(|| {
        let cluster = Cluster::new("1.34");
        let _etcd = cluster.start_etcd();
        let mut examples = documented("values.yaml").into_iter();
        let mut verified = render(&examples.find(|v| v["probe"]["token"].is_object()).unwrap());
        verified.extend(probe_credentials(&cluster));
        let (defaults, static_pod) = (render(&json!({})), static_pod());
        let cases = [
            (pod_spec(&defaults), "--anonymous-auth=true"),
            (&static_pod["spec"], "--anonymous-auth=true"),
            // Only an accepted token can give the state ready here.
            (pod_spec(&verified), "--anonymous-auth=false"),
        ];
        for (pod, flag) in cases {
            let node = Node::new();
            write_pod_lines(node.root(), 0, 0o640, &FAILED_RUN[..1]);
            let apiserver = cluster.start_apiserver(&[flag]);
            let container = node.start(pod, &verified);
            wait_for_state("ready");
            apiserver.signal(Signal::KILL);
            wait_for_state("dead");
            container.stop();
        }
    });
}

#[track_caller]
fn wait_for_state(state: &str) {
    let selector = format!("state{{state={state:?}}}");
    wait_for(state, || {
        let metrics = Metrics::parse(&curl(&[METRICS]).ok()?);
        metrics.check(&[(&selector, 1), ("exporter_probe_reached", 1)])
    });
}

/// The ConfigMap and the Secret that the docs give the probe.
fn probe_credentials(cluster: &Cluster) -> [Value; 2] {
    let read = |file| fs::read_to_string(cluster.path(file)).unwrap();
    let token = BASE64_STANDARD.encode(read("tokens.csv").split(',').next().unwrap());
    [
        json!({"kind": "ConfigMap", "metadata": {"name": "kube-root-ca.crt"}, "data": {"ca.crt": read("ca.crt")}}),
        json!({"kind": "Secret", "metadata": {"name": "probe-token"}, "data": {"token": token}}),
    ]
}

/// A Secret with the keys that cert-manager writes.
fn tls_secret(credentials: &Cluster, name: &Value) -> Value {
    let encoded = |file| BASE64_STANDARD.encode(fs::read(credentials.path(file)).unwrap());
    json!({"kind": "Secret", "metadata": {"name": name}, "data": {
        "tls.crt": encoded("server.crt"), "tls.key": encoded("leaf.key"), "ca.crt": encoded("ca.crt"),
    }})
}

#[test]
#[ignore = "needs helm, bubblewrap, the static binary and root"]
fn probes_pass_while_metrics_need_credentials() {
    isolated(|| {
        let credentials = Cluster::new("1.34");
        let path = |file| credentials.path(file).to_str().unwrap().to_owned();
        let (ca, certificate, key) = (path("ca.crt"), path("server.crt"), path("leaf.key"));
        let users = json!({"prometheus": bcrypt::hash("secret", 4).unwrap()});
        let mounted = |file: &str| format!("/etc/{NAME}/tls/{file}");
        let tls = json!({"cert_file": mounted("tls.crt"), "key_file": mounted("tls.key")});
        let mut mutual = tls.clone();
        mutual["client_ca_file"] = mounted("ca.crt").into();
        mutual["client_auth_type"] = "RequireAndVerifyClientCert".into();

        let https = METRICS.replace("http", "https");
        let password = ["--user", "prometheus:secret"].as_slice();
        let identity = ["--cert", &certificate, "--key", &key];
        #[rustfmt::skip]
        let cases = [
            (json!({"basic_auth_users": users}), METRICS, password, "httpGet"),
            (json!({"basic_auth_users": users, "tls_server_config": tls}), &https, password, "httpGet"),
            (json!({"tls_server_config": mutual}), &https, &identity, "tcpSocket"),
        ];
        for (config, url, proof, handler) in cases {
            let node = Node::new();
            write_pod_log(node.root(), 0, 0o640);
            let secret = config.get("tls_server_config").map_or("", |_| "tls");
            let mut objects = render(&json!({"web": {"config": config, "tlsSecret": secret}}));
            objects.push(tls_secret(&credentials, &json!("tls")));
            let pod = pod_spec(&objects);
            assert!(pod["containers"][0]["livenessProbe"][handler].is_object());
            let container = node.start(pod, &objects);
            container.wait_for_probes();

            let anonymous = [url, "--cacert", &ca];
            wait_for_deaths(&[&anonymous, proof].concat(), 1);
            assert_ne!(curl(&anonymous).status, 200, "{config}");
            container.stop();
        }
    });
}
