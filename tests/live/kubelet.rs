//! Stands in for kubelet and its runtime: one log file per run, in CRI's format.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::thread::{self, JoinHandle};

use jiff::{SignedDuration, Timestamp};
use rustix::process::Signal;

use crate::stack::Process;
use crate::support::{klog, open};

/// The log directory of a static pod.
pub struct Pod {
    /// The value of the `apiserver` label.
    pub name: String,
    directory: PathBuf,
    restarts: u32,
}

impl Pod {
    pub fn new(pods: &Path, node: &str) -> Self {
        let directory = pods.join(format!(
            "kube-system_kube-apiserver-{node}_0f1e2d3c4b5a69788796a5b4c3d2e1f0/kube-apiserver"
        ));
        fs::create_dir_all(&directory).unwrap();
        Self {
            name: format!("kube-system/kube-apiserver-{node}"),
            directory,
            restarts: 0,
        }
    }

    pub fn start(&mut self, mut command: Command) -> Container {
        let log = File::create(self.directory.join(format!("{}.log", self.restarts))).unwrap();
        self.restarts += 1;
        let (output, input) = io::pipe().unwrap();
        Container {
            process: Process::spawn(command.stdout(input.try_clone().unwrap()).stderr(input)),
            logger: thread::spawn(move || write_cri(output, log).unwrap()),
        }
    }

    /// All that its runs have logged.
    pub fn text(&self) -> String {
        let read = |run| fs::read_to_string(self.directory.join(format!("{run}.log"))).unwrap();
        (0..self.restarts).map(read).collect()
    }

    /// When the latest container wrote its first line.
    pub fn first_line_time(&self) -> Timestamp {
        let log = fs::read_to_string(self.directory.join(format!("{}.log", self.restarts - 1)));
        log.unwrap().split_once(' ').unwrap().0.parse().unwrap()
    }

    /// Appends lines to the current run's log, as if they had been written `age` ago.
    /// `CLOCK` and `RFC3339` in a line stand for that time, in klog's form and in JSON's.
    pub fn log(&self, age: SignedDuration, lines: &[&str]) {
        let path = self.directory.join(format!("{}.log", self.restarts));
        let mut log = open(&path);
        let time = Timestamp::now() - age;
        for line in lines {
            let line = line
                .replace("CLOCK", &klog::clock(time))
                .replace("RFC3339", &time.to_string());
            log.write_all(klog::cri(time, &line).as_bytes()).unwrap();
        }
    }

    pub fn next_run(&mut self) {
        self.restarts += 1;
    }

    /// Deletes the current run's log, and goes on to the next run.
    pub fn lose_log(&mut self) {
        fs::remove_file(self.directory.join(format!("{}.log", self.restarts))).unwrap();
        self.restarts += 1;
    }

    /// Gives `other` this pod's logs, as if they had been written `age` ago.
    pub fn copy_aged(&self, other: &Self, age: SignedDuration) {
        for run in 0..self.restarts {
            let name = format!("{run}.log");
            let log = fs::read_to_string(self.directory.join(&name)).unwrap();
            let mut aged = String::new();
            // The running container may be halfway through its last line.
            for line in log.split_inclusive('\n').filter(|l| l.ends_with('\n')) {
                let (time, rest) = line.split_once(' ').unwrap();
                aged += &format!("{} {rest}", time.parse::<Timestamp>().unwrap() - age);
            }
            fs::write(other.directory.join(name), aged).unwrap();
        }
    }
}

/// One run of the apiserver.
pub struct Container {
    process: Process,
    logger: JoinHandle<()>,
}

impl Container {
    /// Waits until the process has ended and its whole log is on disk.
    pub fn wait(mut self) -> ExitStatus {
        let status = self.process.wait();
        self.logger.join().unwrap();
        status
    }

    pub fn signal(&self, signal: Signal) {
        self.process.signal(signal);
    }

    pub fn stop(self, signal: Signal) -> ExitStatus {
        self.signal(signal);
        self.wait()
    }
}

fn write_cri(output: impl Read, mut log: File) -> io::Result<()> {
    for line in BufReader::new(output).split(b'\n') {
        let line = line?;
        let header = klog::cri_prefix(Timestamp::now());
        log.write_all(&[header.as_bytes(), &line, b"\n"].concat())?;
    }
    Ok(())
}
