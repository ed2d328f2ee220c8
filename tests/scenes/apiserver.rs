//! A stand-in for an apiserver: it logs and answers as its scene says.

use std::path::Path;

use jiff::Timestamp;

use super::cast::Role;
use super::collector::Collector;
use super::logs::Logs;
use super::times::{self, Seconds};
use crate::detect::{Answer, check_names};
use crate::time::{DAY, MILLISECOND, Micros, SECOND};

pub(super) struct Apiserver<'a> {
    pub role: &'a Role,
    logs: Logs<'a>,
    pub collector: Collector<'a>,
    /// It logs a routine line now and then.
    pub is_talking: bool,
    pub readyz: Answer,
    pub is_live: bool,
    pub certificate_expiry: Micros,
    now: Seconds,
    /// The time of its next line, by the node's clock.
    stamp: Micros,
    lines: u64,
}

impl<'a> Apiserver<'a> {
    pub(super) fn new(role: &'a Role, root: &'a Path, wall: Micros) -> Self {
        Self {
            role,
            logs: Logs::new(role, root),
            collector: Collector::new(role),
            is_talking: false,
            readyz: Answer::Refused,
            is_live: true,
            certificate_expiry: wall + 365 * DAY,
            now: 0,
            stamp: wall,
            lines: 0,
        }
    }

    pub(super) fn set_time(&mut self, now: Seconds, wall: Micros) {
        (self.now, self.stamp) = (now, wall);
    }

    /// Keeps the actions of one moment in order, also for an engine that rounds their times.
    pub(super) fn pause(&mut self) {
        self.stamp += 20 * MILLISECOND;
    }

    pub(super) fn act(&mut self, action: &str) {
        match action.split_once(' ').unwrap_or((action, "")) {
            ("log", text) => self.log(text, 0),
            ("log-overtaken", rest) => {
                let (age, text) = rest.split_once(' ').unwrap();
                self.log(text, times::parse(age));
            }
            ("etcd-log", text) => {
                let (line, time) = self.fill_in(text, 0);
                self.logs.write_etcds(&line, time);
            }
            ("audit", event) => self.audit(event),
            ("routine-lines", state @ ("on" | "off")) => self.is_talking = state == "on",
            ("new-container", "") => self.logs.begin_container(),
            ("count-oom-kill", "") => self.logs.count_oom_kill(),
            ("delete-log", "") => self.logs.delete_log(),
            ("delete-pod", "") => self.logs.delete_pod(),
            ("readyz", answer) => self.readyz = parse_answer(answer),
            ("livez", state @ ("passes" | "fails")) => self.is_live = state == "passes",
            ("certificate-expires-in", time) => {
                self.certificate_expiry = (self.stamp / SECOND + times::parse(time)) * SECOND;
            }
            ("delay", time) => self.collector.delay = times::parse(time),
            ("pushes", state @ ("on" | "off")) => self.collector.is_paused = state == "off",
            _ => panic!("{action:?} is neither in words.txt nor a basic action"),
        }
    }

    fn fill_in(&mut self, text: &str, age: Seconds) -> (String, Timestamp) {
        (self.stamp, self.lines) = (self.stamp + 1, self.lines + 1);
        let time = Timestamp::from_microsecond(self.stamp - age * SECOND).unwrap();
        let earlier = time - jiff::SignedDuration::from_secs(1);
        let text = (text.replace("{time}", &format!("{time:.6}")))
            .replace("{a second ago}", &format!("{earlier:.6}"))
            .replace("{member}", &format!("e{}", self.role.index + 1).repeat(8))
            .replace("{serial}", &self.lines.to_string());
        (text, time)
    }

    /// A `text` that begins with a level's letter gets the rest of klog's header.
    fn log(&mut self, text: &str, age: Seconds) {
        let (mut line, time) = self.fill_in(text, age);
        if let Some(("I" | "W" | "E" | "F", _)) = line.split_once(' ') {
            line.insert_str(
                1,
                &format!("{}       1", time.strftime("%m%d %H:%M:%S%.6f")),
            );
        }
        match self.role.kind.is_pushed() {
            true => self.collector.take(&line, time, self.now),
            false => self.logs.write(&line, time),
        }
    }

    fn audit(&mut self, event: &str) {
        let (event, time) = self.fill_in(event, 0);
        match self.role.kind.is_pushed() {
            true => self.collector.take(&event, time, self.now),
            false => self.logs.write_audit_event(&event, time),
        }
    }

    pub(super) fn answers(&self) -> bool {
        !matches!(self.readyz, Answer::Refused | Answer::Silent)
    }
}

fn parse_answer(text: &str) -> Answer {
    match text.split_once(' ').unwrap_or((text, "")) {
        ("passes", "") => Answer::Ready,
        ("fails", checks) => Answer::Unready(check_names(checks.split(',').map(str::as_bytes))),
        ("hangs", "") => Answer::Silent,
        ("refuses", "") => Answer::Refused,
        _ => panic!("{text:?} is no answer of /readyz"),
    }
}
