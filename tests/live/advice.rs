//! What the recommended flags do to a real apiserver when nothing reads its log.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::io::AsRawFd;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, thread};

use rustix::fs::OFlags;

use crate::stack::{self, API_ADDRESS, Cluster, Process, wait_for};

pub const FIRST_STEP: &str = "-v=2";
pub const SECOND_STEP: &str = "--vmodule=secure_serving=5";

/// Long enough that a busy machine is not taken for a frozen apiserver.
const PATIENCE: Duration = Duration::from_secs(15);

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn a_stalled_log_reader_freezes_an_apiserver_only_with_vmodule() {
    stack::isolated(|| {
        let cluster = Cluster::new("1.34");
        let _etcd = cluster.start_etcd();
        assert_eq!(answers_while_stalled(&cluster, &[FIRST_STEP]), [true; 3]);
        assert_eq!(answers_while_stalled(&cluster, &[SECOND_STEP]), [false; 3]);
    });
}

/// Whether a probe, a read and a write are answered while the apiserver's standard error is a
/// full pipe, as a hung container runtime leaves it.
fn answers_while_stalled(cluster: &Cluster, flags: &[&str]) -> [bool; 3] {
    let (mut output, input) = io::pipe().unwrap();
    // A descriptor of its own, so that the apiserver's still blocks.
    let mut filler = fs::File::options()
        .write(true)
        .custom_flags(OFlags::NONBLOCK.bits() as i32)
        .open(format!("/proc/self/fd/{}", input.as_raw_fd()))
        .unwrap();
    let _apiserver = Process::spawn(cluster.apiserver_command().args(flags).stderr(input));
    let gate = Arc::new(Mutex::new(()));
    let readers_gate = Arc::clone(&gate);
    thread::spawn(move || {
        while output.read(&mut [0; 4096]).is_ok_and(|length| length > 0) {
            drop(readers_gate.lock());
        }
    });
    cluster.wait_until_ready();

    let stall = gate.lock().unwrap();
    // The reader takes one more piece before it stops.
    for _ in 0..2 {
        let full = std::iter::repeat_with(|| filler.write(b"\n")).find_map(Result::err);
        assert_eq!(full.unwrap().kind(), ErrorKind::WouldBlock);
        thread::sleep(Duration::from_millis(500));
    }
    // A load balancer's health check, and a client with a stale token. One of them is logged.
    drop(TcpStream::connect(API_ADDRESS).unwrap());
    let stale = ["--insecure", "--oauth2-bearer", "stale", "--max-time", "2"];
    let refused = stack::curl(&[&stale[..], &[stack::API_URL]].concat());
    assert_eq!(refused.status, 0, "its log line should have blocked");

    let config_map = serde_json::json!({"metadata": {"generateName": "stalled-"}});
    let config_maps = "/api/v1/namespaces/kube-system/configmaps";
    let requests = [
        ("GET", "/livez", None),
        ("GET", config_maps, None),
        ("POST", config_maps, Some(&config_map)),
    ];
    thread::scope(|scope| {
        let asked = requests
            .map(|(method, path, body)| scope.spawn(move || cluster.request(method, path, body)));
        let deadline = Instant::now() + PATIENCE;
        wait_for("the answers", || {
            let is_over = asked.iter().all(|request| request.is_finished());
            (is_over || Instant::now() > deadline)
                .then_some(())
                .ok_or(String::new())
        });
        let answered = asked.each_ref().map(|request| request.is_finished());
        drop(stall);
        for response in asked.map(|request| request.join().unwrap()) {
            assert!(matches!(response.status, 200 | 201), "{response:?}");
        }
        answered
    })
}
