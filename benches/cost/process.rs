//! Runs a program, and reads its CPU time and memory from the kernel.

use std::fs;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use tempfile::TempDir;

use crate::counts::Counts;
use crate::cpu::CpuClock;
use crate::error::Result;

/// How long a server may take to do what it should before that is a failure.
const PATIENCE: Duration = Duration::from_secs(120);

/// A server's standard error, in its directory.
const LOG: &str = "stderr";

const TURNS: usize = 3;

/// The least CPU seconds of each job. They take turns, so that a spell in which the machine is slow
/// does not fall on one side of a ratio alone.
pub fn in_turns<const N: usize>(jobs: [&dyn Fn() -> Result<f64>; N]) -> Result<[f64; N]> {
    let mut least = [f64::INFINITY; N];
    for _ in 0..TURNS {
        for (least, job) in least.iter_mut().zip(jobs) {
            *least = least.min(job()?);
        }
    }
    Ok(least)
}

/// The least CPU seconds of several runs. `check` sees the output of each.
pub fn best_cpu_seconds(
    runs: usize,
    command: &mut Command,
    check: impl Fn(&str) -> Result<()>,
) -> Result<f64> {
    let mut best = f64::INFINITY;
    for _ in 0..runs {
        let (output, seconds) = run(command)?;
        best = best.min(seconds);
        check(&output).map_err(|error| format!("{command:?}: {error}"))?;
    }
    Ok(best)
}

/// Runs a command to its end, and returns its output and its CPU seconds.
pub fn run(command: &mut Command) -> Result<(String, f64)> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let mut child = command
        .spawn()
        .map_err(|error| format!("{command:?}: {error}"))?;
    let until_it_ends = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
    waitid(WaitId::Pid(Pid::from_child(&child)), until_it_ends)?;
    let seconds = CpuClock::of(child.id()).seconds();
    let status = child.wait()?;
    if !status.success() {
        return Err(format!("{command:?}: {status}\n{}", text_of(stderr)?).into());
    }
    Ok((text_of(stdout)?, seconds?))
}

fn text_of(mut file: fs::File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Repeats `attempt`, with a pause between, until it succeeds.
pub fn retry<T>(pause: Duration, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match attempt() {
            Err(_) if Instant::now() < deadline => sleep(pause),
            outcome => return outcome,
        }
    }
}

/// A running program that serves `/metrics`. Dropping it ends the program.
pub struct Server {
    process: Process,
    clock: CpuClock,
    address: SocketAddr,
    directory: TempDir,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Server {
    /// Starts a command in `directory`, and waits until it logs its address.
    pub fn start(command: &mut Command, directory: TempDir) -> Result<Self> {
        let log = directory.path().join(LOG);
        command
            .current_dir(&directory)
            .stdout(Stdio::null())
            .stderr(fs::File::create(&log)?);
        let process = Process(command.spawn()?);
        let address = retry(Duration::from_millis(10), || {
            logged_address(&log, "listening on ")
        })?;
        Ok(Self {
            clock: CpuClock::of(process.0.id()),
            process,
            address,
            directory,
        })
    }

    /// The address that follows these `words`, in lower case, in its log.
    pub fn logged_address(&self, words: &str) -> Result<SocketAddr> {
        logged_address(&self.directory.path().join(LOG), words)
    }

    /// Since its start.
    pub fn cpu_seconds(&self) -> Result<f64> {
        self.clock.seconds()
    }

    /// The peak of its resident memory.
    pub fn peak_mebibytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.0.id()))?;
        let kibibytes = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(kibibytes
            .ok_or("the process has ended")?
            .trim()
            .parse::<f64>()?
            / 1024.0)
    }

    pub fn scrape(&self) -> Result<String> {
        Ok(String::from_utf8(self.get_metrics("")?)?)
    }

    /// As Prometheus asks for it.
    pub fn scrape_gzipped(&self) -> Result<Vec<u8>> {
        self.get_metrics("Accept-Encoding: gzip\r\n")
    }

    fn get_metrics(&self, headers: &str) -> Result<Vec<u8>> {
        let mut stream = TcpStream::connect(self.address)?;
        stream.set_read_timeout(Some(PATIENCE))?;
        // HTTP/1.0, so that the body is not chunked.
        stream.write_all(format!("GET /metrics HTTP/1.0\r\n{headers}\r\n").as_bytes())?;
        let (mut stream, mut head, mut body) = (BufReader::new(stream), String::new(), Vec::new());
        while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head)? > 0 {}
        stream.read_to_end(&mut body)?;
        match head.split(' ').nth(1) {
            Some("200") => Ok(body),
            _ => Err(format!("the scrape failed: {head}").into()),
        }
    }

    /// Waits until it has all but stopped working.
    pub fn wait_for_lull(&self) -> Result<()> {
        const LULL: Duration = Duration::from_millis(100);
        retry(Duration::ZERO, || {
            let before = self.cpu_seconds()?;
            sleep(LULL);
            let is_calm = self.cpu_seconds()? - before < LULL.as_secs_f64() / 20.0;
            is_calm.then_some(()).ok_or("it is still busy".into())
        })
    }

    /// Waits until it serves these counts. Scrapes cost CPU, so each waits for a lull.
    pub fn wait_for(&self, counts: &Counts) -> Result<()> {
        retry(Duration::ZERO, || {
            self.wait_for_lull()?;
            counts.check(&self.scrape()?)
        })
    }

    /// The same, for a server that others keep busy.
    pub fn wait_while_busy_for(&self, counts: &Counts) -> Result<()> {
        retry(Duration::from_secs(1), || counts.check(&self.scrape()?))
    }
}

fn logged_address(log: &Path, words: &str) -> Result<SocketAddr> {
    let text = fs::read_to_string(log)?.to_lowercase();
    let address = text
        .split_once(words)
        .and_then(|(_, rest)| rest.split_once(char::is_whitespace));
    Ok(address
        .ok_or_else(|| format!("it did not start:\n{text}"))?
        .0
        .parse()?)
}
