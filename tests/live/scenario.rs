//! The steps of the live test. Each adds the alerts it causes to one list, and
//! Prometheus must have fired exactly that list.

use std::collections::BTreeSet;
use std::fs;
use std::net::TcpListener;
use std::time::Instant;

use jiff::SignedDuration;
use rustix::process::Signal;

use crate::advice::{FIRST_STEP, SECOND_STEP};
use crate::dashboards;
use crate::faults::{aggregation, etcd, tls, webhooks};
use crate::kubelet::{Container, Pod};
use crate::monitoring::{self, expect, settle};
use crate::receiver::Receiver;
use crate::stack::{API_ADDRESS, Cluster, Process, same, wait_for};

const CONFIG: &str = "networks: {load-balancer: [127.1.0.0/16]}";

pub struct Scenario {
    minor: u32,
    pod: Pod,
    apiserver: Option<Container>,
    etcd: Process,
    exporter: Process,
    _monitoring: [Process; 2],
    receiver: Receiver,
    alerts: BTreeSet<String>,
    tickets: BTreeSet<String>,
    pages: Vec<Vec<String>>,
    /// Last, so that its directory outlives the processes.
    cluster: Cluster,
}

impl Scenario {
    pub fn start(minor: u32) -> Self {
        let cluster = Cluster::new(&format!("1.{minor}"));
        let directory = cluster.path("");
        fs::write(cluster.path("exporter.yaml"), CONFIG).unwrap();
        Self {
            minor,
            pod: Pod::new(&cluster.path("pods"), "live"),
            apiserver: None,
            receiver: Receiver::start(),
            etcd: cluster.start_etcd(),
            exporter: monitoring::start_exporter(&directory),
            _monitoring: [
                monitoring::start_alertmanager(&directory),
                monitoring::start_prometheus(&directory),
            ],
            alerts: BTreeSet::new(),
            tickets: BTreeSet::new(),
            pages: Vec::new(),
            cluster,
        }
    }

    pub fn a_healthy_start_and_restart_are_silent(&mut self) {
        // The dashboard counts a new log's first events if the exporter was scraped a step earlier.
        expect("count(count_over_time((up == 1)[1m:1s]) > 6)", 1);
        self.start_healthy(1);
        self.stop_gracefully();
        self.start_healthy(2);
        tls::probe_like_a_load_balancer(&self.cluster);
        expect("apiserver_log_starts_total", 2);
        expect("apiserver_log_shutdowns_total", 1);
        expect("apiserver_log_signal_visible", 2);
        let version = format!(
            r#"apiserver_log_version_info{{version=~"v1.{}.+"}}"#,
            self.minor
        );
        expect(&version, 1);
        self.check("a healthy start and restart");
    }

    pub fn faults_are_counted_and_warn(&mut self) {
        tls::fail_handshakes(&self.cluster);
        for reason in ["not_tls", "unknown_ca", "bad_certificate"] {
            self.warning("ApiserverTLSHandshakeErrors", &["unknown", reason]);
        }

        tls::present_an_expired_certificate(&self.cluster);
        self.warning(
            "ApiserverClientCertificateExpired",
            &["certificate_expired"],
        );

        webhooks::fail_webhooks(&self.cluster, self.minor >= 24);
        for [closed, open] in &webhooks::WEBHOOKS {
            self.warning(
                "ApiserverWebhookFailingClosed",
                &[closed.name, closed.reason],
            );
            self.warning("ApiserverWebhookFailingOpen", &[open.name, open.reason]);
        }

        aggregation::register_an_api_without_a_service(&self.cluster);

        etcd::freeze(&self.cluster, &self.etcd);
        self.warning("ApiserverEtcdSlow", &[]);
        // The etcd client of 1.22 says nothing of a call that timed out.
        if self.minor > 22 {
            self.warning("ApiserverEtcdUnreachable", &["timeout"]);
        }
        self.check("TLS, certificate, webhook and etcd faults");
    }

    pub fn a_kill_warns(&mut self) {
        self.apiserver.take().unwrap().stop(Signal::KILL);
        self.start_healthy(3);
        expect("apiserver_log_unclean_exits_total", 1);
        self.warning("ApiserverUncleanExit", &[]);
        self.check("SIGKILL");
        wait_for("a ticket for each kind of warning", || {
            same(kinds(&self.tickets_sent()), kinds(&self.tickets))
        });
    }

    pub fn a_crash_loop_is_one_page(&mut self) {
        self.stop_gracefully();
        let squatter = TcpListener::bind(API_ADDRESS).unwrap();
        self.die(&[]);
        let died = Instant::now();
        drop(squatter);
        let page = self.alert("critical", "ApiserverFatal", &["port_in_use"]);
        self.pages.push(vec![page.clone()]);
        wait_for("the page", || {
            same(&self.receiver.sent_to("pager"), &self.pages)
        });
        self.say(&format!(
            "paged {:.1?} after the process ended",
            died.elapsed()
        ));

        self.die(&["--tls-cert-file=missing.crt"]);
        let update = self.alert("critical", "ApiserverFatal", &["configuration"]);
        self.pages.push(vec![update, page]);
        wait_for("the page's update", || {
            same(&self.receiver.sent_to("pager"), &self.pages)
        });
        expect(
            r#"apiserver_log_fatal_events_total{reason="configuration"}"#,
            1,
        );

        self.start_healthy(4);
        expect("apiserver_log_fatal_events_total", 2);
        expect("apiserver_log_starts_total", 6);
        self.check("two fatal starts");

        dashboards::check_every_panel();
        // Every one of these series was born after the first scrape, most of them in a burst.
        for (title, row, count) in [
            ("Fatal events", "", 2),
            ("Unclean exits", "", 1),
            ("Starts", "", 6),
            ("Webhook failures", "", 26),
            ("Top failing webhooks", "audit.example.com", 16),
            ("Top subnets", "127.1.2.0/24", 11),
        ] {
            assert_eq!(dashboards::shown(title, row), count.to_string(), "{title}");
        }
    }

    pub fn an_old_log_and_exporter_restarts_change_nothing(&mut self) {
        let fired_at = "sum by (alertname, reason, webhook) (ALERTS_FOR_STATE and ignoring (alertstate) ALERTS{alertstate='firing'})";
        let since = monitoring::total(fired_at).unwrap();

        let old = Pod::new(&self.cluster.path("pods"), "old");
        self.pod.copy_aged(&old, SignedDuration::from_hours(2));
        self.expect_every_event_twice();
        self.check("the same log again, two hours old");

        for (signal, keep_state) in [
            (Signal::TERM, true),
            (Signal::KILL, true),
            (Signal::TERM, false),
        ] {
            self.exporter.signal(signal);
            self.exporter.wait();
            expect("up", 0);
            if !keep_state {
                fs::remove_dir_all(self.cluster.path("state")).unwrap();
            }
            self.exporter = monitoring::start_exporter(&self.cluster.path(""));
            self.expect_every_event_twice();
            self.check(&format!(
                "an exporter restart ({signal:?}, state kept: {keep_state})"
            ));
        }
        assert_eq!(
            monitoring::total(fired_at),
            Some(since),
            "an alert resolved, or fired anew"
        );
    }

    pub fn nothing_else_was_sent(&self) {
        // Alertmanager holds a new group for 30 s, so let the last alert that fired outlive that.
        let last_fired =
            "max(ALERTS_FOR_STATE and ignoring (alertstate) ALERTS{alertstate='firing'})";
        expect(&format!("count(time() - {last_fired} > 35)"), 1);
        self.check("the end");
    }

    fn start_apiserver(&mut self, flags: &[&str]) -> Container {
        let mut command = self.cluster.apiserver_command();
        command.args([FIRST_STEP, SECOND_STEP]).args(flags);
        self.pod.start(command)
    }

    /// `nth`: how many starts will have become ready.
    fn start_healthy(&mut self, nth: u32) {
        self.apiserver = Some(self.start_apiserver(&[]));
        self.cluster.wait_until_ready();
        expect("apiserver_log_time_to_ready_seconds_count", nth);
    }

    fn stop_gracefully(&mut self) {
        let status = self.apiserver.take().unwrap().stop(Signal::TERM);
        assert!(status.success(), "{status}");
    }

    fn die(&mut self, flags: &[&str]) {
        assert!(!self.start_apiserver(flags).wait().success());
    }

    /// Once in the live log, and once in its aged copy.
    fn expect_every_event_twice(&self) {
        for (metric, each) in [
            ("starts_total", 6),
            ("shutdowns_total", 2),
            ("unclean_exits_total", 1),
            ("fatal_events_total", 2),
            ("webhook_failures_total", 26),
            (
                "authentication_failures_total{reason='certificate_expired'}",
                4,
            ),
            ("tls_handshake_errors_total{subnet=~'127.[1-4].+'}", 27),
        ] {
            expect(
                &format!("count(sum by (apiserver) (apiserver_log_{metric}) == {each})"),
                2,
            );
        }
    }

    /// Expects an alert about the live apiserver, and returns it as `monitoring::describe` would.
    fn alert(&mut self, severity: &str, name: &str, labels: &[&str]) -> String {
        let alert = [&[severity, name, "live", &self.pod.name], labels]
            .concat()
            .join(" ");
        self.alerts.insert(alert.clone());
        alert
    }

    fn warning(&mut self, name: &str, labels: &[&str]) {
        let alert = self.alert("warning", name, labels);
        self.tickets.insert(alert);
    }

    fn tickets_sent(&self) -> BTreeSet<String> {
        self.receiver
            .sent_to("tickets")
            .into_iter()
            .flatten()
            .collect()
    }

    /// Exactly the expected alerts have fired, and nothing unexpected was sent.
    #[track_caller]
    fn check(&self, step: &str) {
        settle();
        wait_for(step, || same(&monitoring::ever_fired(), &self.alerts));
        assert_eq!(self.receiver.sent_to("pager"), self.pages, "after {step}");
        let tickets = self.tickets_sent();
        assert!(
            tickets.is_subset(&self.tickets),
            "after {step}: {tickets:#?}"
        );
        self.say(&format!(
            "{step}: alerts {}, pages {}",
            self.alerts.len(),
            self.pages.len()
        ));
    }

    fn say(&self, message: &str) {
        eprintln!("1.{}: {message}", self.minor);
    }
}

/// The alert names. One that joins its group late is only sent after five minutes.
fn kinds(alerts: &BTreeSet<String>) -> BTreeSet<&str> {
    alerts.iter().filter_map(|a| a.split(' ').nth(1)).collect()
}
