//! The audit log of an apiserver that has no verbosity flag, and rotates that log itself.

use std::fs;
use std::path::PathBuf;
use std::sync::mpsc::{self, TryRecvError};
use std::thread::{self, sleep};
use std::time::Duration;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::kubelet::{Container, Pod};
use crate::stack::{self, ADMIN, Cluster, Process, TOKEN, run, same, wait_for};
use crate::support::{Exporter, Metrics, PAGES, items};

const POLICY: &str = "apiVersion: audit.k8s.io/v1\nkind: Policy\nrules: [{level: Metadata}]";
const CONFIGMAPS: &str = "/api/v1/namespaces/default/configmaps";
const SECRETS: &str = "/api/v1/namespaces/default/secrets";
/// The apiserver reads no pod templates by itself, so every slow one is ours.
const TEMPLATE: &str = "/api/v1/namespaces/default/podtemplates/frozen";
const FREEZE_SECONDS: u32 = 3;
const HEAVY_FROZEN_READS: u32 = 9;
const ADMINS_FROZEN_READS: u32 = 4;

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn audited_requests_are_counted_exactly_on_1_32() {
    stack::isolated(|| {
        let cluster = Cluster::new("1.32");
        let etcd = cluster.start_etcd();
        let mut pod = Pod::new(&cluster.path("pods"), "audited");
        let apiserver = start_apiserver(&cluster, &mut pod);
        let (heavy, light) = (
            Account::new(&cluster, "heavy"),
            Account::new(&cluster, "light"),
        );
        let (exporter, lists) = kill_exporters_under_load(&cluster, &pod, &heavy);
        let mut node = Node {
            cluster: &cluster,
            exporter,
            pod,
            expected: vec![(
                heavy.requests(r#"verb="list",resource="configmaps",code="200""#),
                lists,
            )],
        };
        node.check();
        node = node.counts_outlive_the_rotated_files();
        node.accounts_are_told_apart(&light);
        node.refused_tokens_are_counted_by_subnet();
        node.made_up_urls_add_no_series(&light);
        node.reads_of_a_frozen_etcd_are_slow(&etcd, &heavy);
        node.a_death_names_its_heaviest_clients(apiserver, &heavy, lists);
        node.the_admin_is_never_named();
    });
}

fn start_apiserver(cluster: &Cluster, pod: &mut Pod) -> Container {
    fs::write(cluster.path("policy.yaml"), POLICY).unwrap();
    let mut command = cluster.apiserver_command();
    command.args([
        "--audit-policy-file=policy.yaml",
        "--audit-log-path=audit.log",
        "--audit-log-maxsize=1",
    ]);
    let apiserver = pod.start(command);
    cluster.wait_until_ready();
    apiserver
}

fn start_exporter(cluster: &Cluster, pod: &Pod) -> Exporter {
    let path = |name| cluster.path(name).display().to_string();
    Exporter::start(&[
        format!("--log.path={}", path("pods/*/kube-apiserver/*.log")),
        format!("--audit.path={}={}", pod.name, path("audit.log")),
        format!("--state.dir={}", path("state")),
    ])
}

/// A service account that may read config maps and pod templates.
struct Account {
    user: String,
    token: String,
}

impl Account {
    fn new(cluster: &Cluster, name: &str) -> Self {
        let kubectl = |words: String| cluster.kubectl().args(words.split(' ')).output().unwrap();
        let create = |words: String| run(cluster.kubectl().arg("create").args(words.split(' ')));
        wait_for("the default namespace", || {
            cluster
                .request("GET", "/api/v1/namespaces/default", None)
                .ok()
        });
        create(format!("serviceaccount {name}"));
        create(format!(
            "role {name} --verb=get,list --resource=configmaps,podtemplates"
        ));
        create(format!(
            "rolebinding {name} --role={name} --serviceaccount=default:{name}"
        ));
        let user = format!("system:serviceaccount:default:{name}");
        // Asked by the administrator, so that the account's own requests are only the counted ones.
        wait_for("the role to apply", || {
            let answer = kubectl(format!("auth can-i list configmaps --as={user}"));
            same(answer.status.success(), true)
        });
        let token = create(format!("token {name}")).trim().to_owned();
        Self { user, token }
    }

    fn requests(&self, labels: &str) -> String {
        format!(r#"audit_requests_total{{user="{}",{labels}}}"#, self.user)
    }
}

/// Makes `count` requests, each of which must get `status`. A `#` in `path` stands for the request's number.
#[track_caller]
fn send(cluster: &Cluster, token: &str, path: &str, count: u32, status: u16, arguments: &[&str]) {
    let path = match path.contains('#') {
        true => path.replace('#', &format!("[1-{count}]")),
        false => format!("{path}?n=[1-{count}]"),
    };
    let arguments = [&["--output", "/dev/null"], arguments].concat();
    // Without bodies, what is left is the status of each request before the last.
    let last = cluster.request_as(token, &path, &arguments);
    let statuses = format!("{}\n{}", last.body, last.status);
    assert_eq!(
        statuses,
        format!("\n{status}").repeat(count as usize),
        "{path}"
    );
}

fn audit_files(cluster: &Cluster) -> Vec<PathBuf> {
    let files = glob::glob(cluster.path("audit*.log").to_str().unwrap());
    files.unwrap().map(Result::unwrap).collect()
}

fn count_events(cluster: &Cluster, with: &[&str]) -> u32 {
    let count = |file| {
        // It may be rotated meanwhile.
        let text = fs::read_to_string(file).unwrap_or_default();
        let is_wanted = |line: &&str| with.iter().all(|part| line.contains(part));
        text.lines().filter(is_wanted).count() as u32
    };
    audit_files(cluster).into_iter().map(count).sum()
}

fn rotated_files(cluster: &Cluster) -> Vec<PathBuf> {
    let mut files = audit_files(cluster);
    files.retain(|file| !file.ends_with("audit.log"));
    files
}

fn wait_for_rotation(cluster: &Cluster) {
    let before = rotated_files(cluster).len();
    wait_for("the apiserver to rotate its audit log", || {
        same(rotated_files(cluster).len() > before, true)
    });
}

/// The log rotates under each of two exporters, and again after each is killed. Returns a third, and the number of lists.
fn kill_exporters_under_load(cluster: &Cluster, pod: &Pod, account: &Account) -> (Exporter, u32) {
    const BATCH: u32 = 50;
    thread::scope(|scope| {
        // A panic drops it too, which ends the load.
        let (keep_going, going) = mpsc::channel::<()>();
        let load = scope.spawn(move || {
            let mut sent = 0;
            while going.try_recv() == Err(TryRecvError::Empty) {
                send(cluster, &account.token, CONFIGMAPS, BATCH, 200, &[]);
                sent += BATCH;
            }
            sent
        });
        let mut exporter = start_exporter(cluster, pod);
        for _ in 0..2 {
            // A scrape saves the state, so the next exporter has a position to go on from.
            wait_for("some lists to be counted", || {
                same(
                    exporter
                        .scrape()
                        .sum(&account.requests(r#"verb="list""#))
                        .is_some(),
                    true,
                )
            });
            wait_for_rotation(cluster);
            drop(exporter);
            wait_for_rotation(cluster);
            exporter = start_exporter(cluster, pod);
        }
        drop(keep_going);
        (exporter, load.join().unwrap())
    })
}

struct Node<'a> {
    cluster: &'a Cluster,
    pod: Pod,
    exporter: Exporter,
    /// Each step adds its counts, and those of the earlier steps must still hold.
    expected: Vec<(String, u32)>,
}

impl Node<'_> {
    fn expect(&mut self, selector: impl Into<String>, count: u32) {
        self.expected.push((selector.into(), count));
    }

    #[track_caller]
    fn check(&self) -> Metrics {
        let expected = self
            .expected
            .iter()
            .map(|(selector, count)| (selector.as_str(), *count));
        let expected: Vec<_> = expected.collect();
        let metrics = self.exporter.wait_for(&expected);
        metrics.of(&self.pod.name).assert(&expected);
        metrics
    }

    /// While all files are there, an exporter that forgot its state and read them anew would be right too.
    fn counts_outlive_the_rotated_files(self) -> Self {
        drop(self.exporter);
        let rotated = rotated_files(self.cluster);
        assert!(rotated.len() >= 4, "{rotated:?}");
        rotated.iter().try_for_each(fs::remove_file).unwrap();
        let exporter = start_exporter(self.cluster, &self.pod);
        let node = Self { exporter, ..self };
        node.check();
        node
    }

    fn accounts_are_told_apart(&mut self, light: &Account) {
        let agent = ["--user-agent", "reporter/v1.2.3 (linux/amd64)"];
        send(self.cluster, &light.token, CONFIGMAPS, 17, 200, &agent);
        send(self.cluster, &light.token, SECRETS, 5, 403, &agent);
        self.expect(light.requests(r#"user_agent="reporter""#), 22);
        self.expect(light.requests(r#"resource="configmaps",code="200""#), 17);
        self.expect(light.requests(r#"resource="secrets",code="403""#), 5);
        self.check();
    }

    fn refused_tokens_are_counted_by_subnet(&mut self) {
        let refuse =
            |count, arguments: &[&str]| send(self.cluster, "wrong", SECRETS, count, 401, arguments);
        refuse(7, &["--interface", "127.11.0.1"]);
        refuse(4, &["--interface", "127.11.0.200"]);
        refuse(
            6,
            &[
                "--interface",
                "127.12.0.1",
                "--header",
                "X-Forwarded-For: 127.11.0.9",
            ],
        );
        self.expect(
            r#"audit_unauthorized_requests_total{subnet="127.11.0.0/24"}"#,
            11,
        );
        self.expect(
            r#"audit_unauthorized_requests_total{subnet="127.12.0.0/24"}"#,
            6,
        );
        self.expect("audit_unauthorized_requests_total", 17);
        self.expect(r#"audit_requests_total{code="401"}"#, 17);
        self.check();
        let forged = r#""sourceIPs":["127.11.0.9","127.12.0.1"]"#;
        wait_for("the forged address to be in the log", || {
            same(count_events(self.cluster, &[forged]), 6)
        });
    }

    fn made_up_urls_add_no_series(&mut self, light: &Account) {
        const EACH: u32 = 20;
        let agent = ["--user-agent", "lost"];
        for path in [
            "/made-up-#",
            "/api/v1/made-up-#",
            "/apis/made-up.example/v1/made-up-#",
        ] {
            send(self.cluster, &light.token, path, EACH, 403, &agent);
            send(self.cluster, TOKEN, path, EACH, 404, &agent);
        }
        let requests = r#"audit_requests_total{user_agent="lost"}"#;
        self.expect(requests, 6 * EACH);
        let metrics = self.check();
        // For each of the two users, one for URLs that look like a resource's and one for the others.
        assert_eq!(metrics.values(requests).len(), 4, "{}", metrics.text);
        assert!(!metrics.text.contains("made-up"), "{}", metrics.text);
    }

    fn reads_of_a_frozen_etcd_are_slow(&mut self, etcd: &Process, heavy: &Account) {
        let cluster = self.cluster;
        let containers = json!([{"name": "a", "image": "a"}]);
        let template = json!({"metadata": {"name": "frozen"}, "template": {"spec": {"containers": containers}}});
        let created = cluster.request(
            "POST",
            TEMPLATE.trim_end_matches("/frozen"),
            Some(&template),
        );
        assert_eq!(created.status, 201, "{created:?}");

        let reads = HEAVY_FROZEN_READS + ADMINS_FROZEN_READS;
        etcd.signal(Signal::STOP);
        thread::scope(|scope| {
            for (token, count) in [
                (&*heavy.token, HEAVY_FROZEN_READS),
                (TOKEN, ADMINS_FROZEN_READS),
            ] {
                for _ in 0..count {
                    scope.spawn(move || cluster.request_as(token, TEMPLATE, &[]).ok().unwrap());
                }
            }
            wait_for("the reads to arrive", || {
                same(count_events(cluster, &["RequestReceived", TEMPLATE]), reads)
            });
            // The length of the fault, not a wait for anything.
            sleep(Duration::from_secs(FREEZE_SECONDS.into()));
            etcd.signal(Signal::CONT);
        });

        let read = r#"verb="get",resource="podtemplates""#;
        let slow =
            |user| format!(r#"audit_slow_requests_total{{user="{user}",{read},cause="etcd"}}"#);
        self.expect(heavy.requests(read), HEAVY_FROZEN_READS);
        self.expect(slow(heavy.user.as_str()), HEAVY_FROZEN_READS);
        self.expect(slow("__hidden__"), ADMINS_FROZEN_READS);
        self.expect(format!("audit_slow_requests_total{{{read}}}"), reads);
        self.expect(
            format!("audit_etcd_duration_seconds_count{{{read}}}"),
            reads,
        );
        let metrics = self.check();
        metrics.assert(&[("audit_latency_visible", 1)]);
        let seconds = |metric| metrics.sum(&format!("{metric}{{{read}}}")).unwrap();
        let (in_etcd, in_all) = (
            seconds("audit_etcd_duration_seconds_sum"),
            seconds("audit_request_seconds_total"),
        );
        assert!(in_all >= f64::from(reads * FREEZE_SECONDS), "{in_all} s");
        assert!(
            (in_all / 2.0..=in_all).contains(&in_etcd),
            "{in_etcd} s of {in_all} s"
        );
    }

    fn a_death_names_its_heaviest_clients(
        &mut self,
        apiserver: Container,
        heavy: &Account,
        lists: u32,
    ) {
        apiserver.stop(Signal::KILL);
        let _apiserver = start_apiserver(self.cluster, &mut self.pod);
        self.expect("starts_total", 2);
        self.expect(
            format!(r#"audit_requests_total{{user="{}"}}"#, heavy.user),
            lists + HEAVY_FROZEN_READS,
        );
        self.check();

        let clients = wait_for("the death's heaviest clients", || {
            let report: Value =
                serde_json::from_str(&self.exporter.get("/report?format=json").1).unwrap();
            let run = &report["apiservers"][0]["runs"][0];
            let clients = &run["heaviest_clients"]["clients"];
            let is_explained = run["end"] == "unclean_exit" && clients.is_array();
            is_explained
                .then(|| clients.clone())
                .ok_or_else(|| report.to_string())
        });
        let seconds_of = |user: &str| {
            let own = items(&clients).iter().find(|client| client["user"] == user);
            own.unwrap_or_else(|| panic!("no {user} in {clients}"))["sum_seconds"]
                .as_f64()
                .unwrap()
        };
        assert!(
            seconds_of(&heavy.user) >= f64::from(HEAVY_FROZEN_READS * FREEZE_SECONDS),
            "{clients}"
        );
        // So the report would have had cause to name the administrator.
        assert!(
            seconds_of("__hidden__") >= f64::from(ADMINS_FROZEN_READS * FREEZE_SECONDS),
            "{clients}"
        );
        let (_, text) = self.exporter.get("/report");
        assert!(text.contains(&heavy.user), "{text}");
    }

    fn the_admin_is_never_named(&self) {
        assert!(count_events(self.cluster, &[&format!(r#""username":"{ADMIN}""#)]) > 0);
        for path in ["/metrics"].into_iter().chain(PAGES) {
            let (status, body) = self.exporter.get(path);
            assert_eq!(status, 200, "{path}");
            assert!(!body.contains(ADMIN), "{path} has {body}");
        }
    }
}
