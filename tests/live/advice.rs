//! What the recommended flags do to a real apiserver when nothing reads its log.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::io::AsRawFd;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

use rustix::fs::OFlags;

use crate::stack::{self, API_ADDRESS, Cluster, Process};

pub const FIRST_STEP: &str = "-v=2";
pub const SECOND_STEP: &str = "--vmodule=secure_serving=5";

/// On a busy machine a request can be slow enough to log a trace, which blocks, so it is tried again.
const TRIES: usize = 5;
const PATIENCE: Duration = Duration::from_secs(3);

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
    // A load balancer's health check, and a client with a stale token, which is logged at any level.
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
        let (mut asked, mut answered) = (Vec::new(), [false; 3]);
        while answered.contains(&false) && asked.len() < TRIES * requests.len() {
            for (method, path, body) in requests {
                asked.push(scope.spawn(move || cluster.request(method, path, body)));
            }
            thread::sleep(PATIENCE);
            for (at, request) in asked.iter().enumerate() {
                answered[at % requests.len()] |= request.is_finished();
            }
        }
        drop(stall);
        for response in asked.into_iter().map(|request| request.join().unwrap()) {
            assert!(matches!(response.status, 200 | 201), "{response:?}");
        }
        answered
    })
}
