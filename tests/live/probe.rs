//! The probe, against an apiserver that has no logging flag.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::thread::{self, sleep};
use std::time::Duration;

use jiff::Timestamp;
use rustix::process::Signal;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use crate::advice::SECOND_STEP;
use crate::kubelet::{Container, Pod};
use crate::stack::{self, API_ADDRESS, API_URL, Cluster, TOKEN, run, tool};
use crate::support::{Exporter, wait_for_state};

const TOLERANCE_SECONDS: f64 = 0.5;
const SLOW_ETCD: &str = "127.0.0.1:2479";
const SLOW_ETCD_DELAY: Duration = Duration::from_millis(100);
const SECRET: &str = "/registry/secrets/default/old";
const READY_COUNT: &str = "time_to_ready_seconds_count";

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn the_probe_sees_every_state_on_1_34() {
    stack::isolated(|| {
        let cluster = Cluster::new("1.34");
        let _etcd = cluster.start_etcd();
        let mut node = Node {
            pod: Pod::new(&cluster.path("pods"), "probed"),
            exporter: start_exporter(&cluster, &[]),
            cluster: &cluster,
        };
        node.starts_are_timed();
        node.a_freeze_and_a_kill_are_seen();
        node.an_undecryptable_secret_is_never_ready();
        node.anonymous_access_may_be_off();
    });
}

struct Node<'a> {
    cluster: &'a Cluster,
    pod: Pod,
    exporter: Exporter,
}

fn start_exporter(cluster: &Cluster, more_flags: &[String]) -> Exporter {
    let logs = cluster.path("pods/*/kube-apiserver/*.log");
    let flags = [
        format!("--log.path={}", logs.display()),
        format!("--probe.url={API_URL}"),
    ];
    Exporter::start(&[&flags, more_flags].concat())
}

impl Node<'_> {
    fn start(&mut self, flags: &[&str]) -> Container {
        let mut command = self.cluster.apiserver_command();
        command.args(flags);
        self.pod.start(command)
    }

    fn starts_are_timed(&mut self) {
        let mut times = Vec::new();
        for (nth, name, command) in [
            (1, "a first boot", self.cluster.apiserver_command()),
            (2, "a restart", self.cluster.apiserver_command()),
            (3, "a restart on slow etcd", on_slow_etcd(self.cluster)),
        ] {
            let apiserver = self.pod.start(command);
            let ready = moment_of_readiness(self.cluster).unwrap();
            let measured = ready
                .duration_since(self.pod.first_line_time())
                .as_secs_f64();
            let metrics = wait_for_state(&self.exporter, "ready");
            metrics.assert(&[(READY_COUNT, nth)]);
            let reported = metrics
                .sum(r#"startup_milestone_seconds{milestone="ready"}"#)
                .unwrap();
            eprintln!("probe: {name} was ready in {measured:.2} s, reported as {reported:.2} s");
            assert!((reported - measured).abs() <= TOLERANCE_SECONDS, "{name}");
            times.push(measured);
            assert!(apiserver.stop(Signal::TERM).success());
            wait_for_state(&self.exporter, "stopped").assert(&[("fatal_events_total", 0)]);
        }
        assert!(times[2] > 10.0, "etcd was not slow");
    }

    fn a_freeze_and_a_kill_are_seen(&mut self) {
        let apiserver = self.start(&[]);
        let ready = wait_for_state(&self.exporter, "ready");
        let expiry = ready.sum("serving_certificate_expiry_timestamp_seconds");
        assert_eq!(
            expiry,
            Some(
                rcgen::CertificateParams::default()
                    .not_after
                    .unix_timestamp() as f64
            )
        );
        apiserver.signal(Signal::STOP);
        wait_for_state(&self.exporter, "unresponsive");
        apiserver.stop(Signal::KILL);
        let hung = [
            (r#"fatal_events_total{reason="hung"}"#, 1),
            ("fatal_events_total", 1),
        ];
        self.exporter.wait_for(&hung);

        let apiserver = self.start(&[]);
        wait_for_state(&self.exporter, "ready");
        apiserver.stop(Signal::KILL);
        wait_for_state(&self.exporter, "dead");
        // Past the time in which a cause would have been named.
        sleep(Duration::from_secs(6));
        wait_for_state(&self.exporter, "dead").assert(&hung);
    }

    fn an_undecryptable_secret_is_never_ready(&mut self) {
        let etcdctl = |arguments: &[&str]| {
            run(Command::new(tool("etcd/bin/etcdctl"))
                .env("ETCDCTL_API", "3")
                .args(arguments))
        };
        etcdctl(&["put", SECRET, "k8s:enc:aescbc:v1:lost-key:junk"]);
        let apiserver = self.start(&[]);
        let stuck = [
            (r#"state{state="starting"}"#, 1),
            (r#"failing_check{check="informer-sync"}"#, 1),
            (READY_COUNT, 5),
        ];
        self.exporter.wait_for(&stuck);
        // Longer than the log is given to speak against a start.
        sleep(Duration::from_secs(20));
        self.exporter.wait_for(&stuck);
        apiserver.stop(Signal::KILL);
        wait_for_state(&self.exporter, "dead").assert(&[(READY_COUNT, 5)]);
        etcdctl(&["del", SECRET]);
    }

    /// This start also logs handshake errors, to show that the probes cause none.
    fn anonymous_access_may_be_off(&mut self) {
        fs::write(self.cluster.path("token"), TOKEN).unwrap();
        let file =
            |flag, name| format!("--probe.{flag}-file={}", self.cluster.path(name).display());
        let trusted = start_exporter(
            self.cluster,
            &[file("ca", "ca.crt"), file("token", "token")],
        );
        let doubting = start_exporter(self.cluster, &[file("ca", "other-ca.crt")]);
        let apiserver = self.start(&["--anonymous-auth=false", SECOND_STEP]);
        wait_for_state(&trusted, "ready");
        let by_log = self
            .exporter
            .wait_for(&[(READY_COUNT, 6), ("exporter_probe_reached", 1)]);
        let sum = |state| by_log.sum(&format!("state{{state=\"{state}\"}}")).unwrap();
        assert_eq!(sum("ready") + sum("ready_unconfirmed"), 1.0);
        assert!(
            self.exporter
                .get("/")
                .1
                .contains("does not tell it whether it is ready")
        );
        doubting.scrape().assert(&[("exporter_probe_reached", 0)]);

        apiserver.signal(Signal::STOP);
        wait_for_state(&self.exporter, "unresponsive");
        apiserver.signal(Signal::CONT);
        wait_for_state(&trusted, "ready");
        drop(TcpStream::connect(API_ADDRESS).unwrap());
        // The one error is that of the line above.
        self.exporter.wait_for(&[("tls_handshake_errors_total", 1)]);
        apiserver.stop(Signal::KILL);
        wait_for_state(&self.exporter, "dead").assert(&[("tls_handshake_errors_total", 1)]);
    }
}

/// When `/readyz` first passes for an administrator who asks every 20 ms.
#[allow(deprecated, reason = "ring is the only provider that is built")]
fn moment_of_readiness(cluster: &Cluster) -> io::Result<Timestamp> {
    let mut roots = RootCertStore::empty();
    roots
        .add(CertificateDer::from_pem_file(cluster.path("ca.crt")).unwrap())
        .unwrap();
    let config =
        ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_root_certificates(roots)
            .with_no_client_auth();
    let session = ClientConnection::new(config.into(), "127.0.0.1".try_into().unwrap()).unwrap();
    let socket = stack::wait_for("the port", || {
        TcpStream::connect(API_ADDRESS).map_err(|error| error.to_string())
    });
    let mut stream = BufReader::new(StreamOwned::new(session, socket));
    let request =
        format!("HEAD /readyz HTTP/1.1\r\nhost: a\r\nauthorization: Bearer {TOKEN}\r\n\r\n");
    for _ in 0..6000 {
        stream.get_mut().write_all(request.as_bytes())?;
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head)? > 0 {}
        if head.starts_with("HTTP/1.1 200") {
            return Ok(Timestamp::now());
        }
        sleep(Duration::from_millis(20));
    }
    Err(io::ErrorKind::TimedOut.into())
}

/// The apiserver's command, with a relay before etcd that holds back every answer.
fn on_slow_etcd(cluster: &Cluster) -> Command {
    let listener = TcpListener::bind(SLOW_ETCD).unwrap();
    let relay = |mut from: TcpStream, mut to: TcpStream, delay| {
        let mut buffer = vec![0; 1 << 16];
        while from.peek(&mut [0])? > 0 {
            sleep(delay);
            let length = from.read(&mut buffer)?;
            to.write_all(&buffer[..length])?;
        }
        to.shutdown(std::net::Shutdown::Both)
    };
    thread::spawn(move || -> io::Result<()> {
        loop {
            let (client, etcd) = (listener.accept()?.0, TcpStream::connect("127.0.0.1:2379")?);
            let (from, to) = (client.try_clone()?, etcd.try_clone()?);
            thread::spawn(move || relay(from, to, Duration::ZERO));
            thread::spawn(move || relay(etcd, client, SLOW_ETCD_DELAY));
        }
    });
    let usual = cluster.apiserver_command();
    let flags = usual
        .get_args()
        .map(|flag| flag.to_string_lossy().replace("127.0.0.1:2379", SLOW_ETCD));
    let mut command = Command::new(usual.get_program());
    command.args(flags).current_dir(cluster.path(""));
    command
}
