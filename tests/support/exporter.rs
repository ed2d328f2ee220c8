//! A serving exporter.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use rustix::process::{Pid, Signal, kill_process};

use super::waiting::PATIENCE;
use super::{Metrics, command, eventually};

/// The status page, and the report in each of its formats.
pub const PAGES: [&str; 4] = ["/", "/report", "/report?format=json", "/report?format=html"];

/// Dropping it is a `kill -9`.
pub struct Exporter {
    child: Child,
    address: SocketAddr,
    stderr: Arc<Mutex<String>>,
}

impl Exporter {
    /// Starts one with `flags`, on a free port of the loopback interface.
    #[track_caller]
    pub fn start(flags: &[impl AsRef<OsStr>]) -> Self {
        Self::spawn(command().args(flags))
    }

    #[track_caller]
    pub fn spawn(command: &mut Command) -> Self {
        command
            .arg("--web.listen-address=127.0.0.1:0")
            .stdin(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap())
            .lines()
            .map_while(Result::ok);
        let mut before = String::new();
        let address = lines.find_map(|line| {
            before += &format!("{line}\n");
            line.split_once("listening on ")?.1.parse().ok()
        });
        let Some(address) = address else {
            panic!("it ended with {:?}: {before}", child.wait());
        };
        let stderr = Arc::new(Mutex::new(before));
        let shared = Arc::clone(&stderr);
        std::thread::spawn(move || {
            lines.for_each(|line| *shared.lock().unwrap() += &format!("{line}\n"))
        });
        Self {
            child,
            address,
            stderr,
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn take_stdin(&mut self) -> ChildStdin {
        self.child.stdin.take().unwrap()
    }

    /// The status and the body.
    #[track_caller]
    pub fn get(&self, path: &str) -> (u16, String) {
        get(self.address, path).unwrap_or_else(|error| panic!("{error}: {}", self.stderr()))
    }

    #[track_caller]
    pub fn scrape(&self) -> Metrics {
        let (status, body) = self.get("/metrics");
        assert_eq!(status, 200, "{}", self.stderr());
        Metrics::parse(&body)
    }

    /// Scrapes until each selector adds up to its number.
    #[track_caller]
    pub fn wait_for(&self, expected: &[(&str, u32)]) -> Metrics {
        eventually(|| {
            let metrics = self.scrape();
            let checked = metrics
                .check(expected)
                .map_err(|complaint| format!("{complaint}\n{}", self.stderr()));
            checked.map(|()| metrics)
        })
    }

    pub fn stderr(&self) -> String {
        self.stderr.lock().unwrap().clone()
    }

    /// Returns the first line of its own log that has `text`.
    #[track_caller]
    pub fn wait_for_stderr(&self, text: &str) -> String {
        eventually(|| {
            let stderr = self.stderr();
            let line = stderr.lines().find(|line| line.contains(text));
            line.map(str::to_owned)
                .ok_or_else(|| format!("no {text:?} in {stderr}"))
        })
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn terminate(mut self) -> ExitStatus {
        self.signal(Signal::TERM);
        eventually(|| {
            self.child
                .try_wait()
                .unwrap()
                .ok_or_else(|| "it outlived SIGTERM".to_owned())
        })
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Waits until exactly one apiserver is in this state.
#[track_caller]
pub fn wait_for_state(exporter: &Exporter, state: &str) -> Metrics {
    exporter.wait_for(&[(&format!("state{{state=\"{state}\"}}"), 1)])
}

/// Waits until the status page has `text`, and returns the page.
#[track_caller]
pub fn wait_for_page(exporter: &Exporter, text: &str) -> String {
    eventually(|| match exporter.get("/") {
        (200, page) if page.contains(text) => Ok(page),
        other => Err(format!("no {text:?} in {other:?}")),
    })
}

/// The most memory that a process has had resident, in MiB.
pub fn peak_memory(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:"))
        .unwrap();
    line.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
}

/// The status and the body. A response that is cut short is an error.
pub fn get(address: SocketAddr, path: &str) -> io::Result<(u16, String)> {
    let mut stream = TcpStream::connect(address)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes())?;
    let mut response = String::new();
    stream.read_to_string(&mut response)?;
    let parsed = response.split_once("\r\n\r\n").and_then(|(head, body)| {
        let length = head
            .lines()
            .find_map(|line| line.strip_prefix("content-length: "))?;
        (length.parse() == Ok(body.len()))
            .then_some((head.get(9..12)?.parse().ok()?, body.to_owned()))
    });
    parsed.ok_or_else(|| io::Error::other(format!("an incomplete response: {response:.300}")))
}
