//! Finds the OOM kills of apiserver pods in a saved kernel log.

use std::io::{self, BufRead, BufReader, Read};

use crate::bytes::Text;
use crate::clock::{Calendar, LogClock};
use crate::decode::opened;
use crate::detect::{FatalReason, KillEvidence};
use crate::input::Arrival;
use crate::labels::one_line;
use crate::repair::{Framer, Line, LineReader};
use crate::time::{Micros, Period, SECOND};

const LONGEST_LINE: usize = 64 * 1024;
const MOST_KILLS: usize = 1000;
const CGROUP_BYTES: usize = 500;

#[derive(PartialEq)]
struct Kill {
    /// With the dashes that systemd's driver replaces.
    cgroup: String,
    /// `None` for the seconds since boot that plain `dmesg` prints.
    at: Option<Micros>,
}

#[derive(Default)]
pub(crate) struct KernelLog {
    kills: Vec<Kill>,
}

impl KernelLog {
    /// Adds the kills in one file, whose lines may be among any others.
    pub(crate) fn read(
        &mut self,
        file: impl Read,
        calendar: Calendar,
        now: Micros,
    ) -> io::Result<()> {
        let mut lines = Lines {
            kills: &mut self.kills,
            clock: LogClock::resume(Default::default(), calendar),
            now,
        };
        let (mut file, mut framer) = (BufReader::new(file), Framer::resume(Default::default()));
        while let bytes @ [_, ..] = file.fill_buf()? {
            let length = bytes.len();
            framer.feed(bytes, LONGEST_LINE, &mut lines);
            file.consume(length);
        }
        framer.end_file(LONGEST_LINE, &mut lines);
        framer.flush(LONGEST_LINE, &mut lines);
        Ok(())
    }

    /// The kills in these pods, with `None` for one that has no date.
    pub(crate) fn kills_in(&self, pod_uids: &[String]) -> Vec<Option<KillEvidence>> {
        let is_in =
            |kill: &&Kill| (pod_uids.iter()).any(|uid| kill.cgroup.contains(&format!("pod{uid}")));
        let kill = |kill: &Kill| {
            kill.at.map(|at| KillEvidence {
                reason: FatalReason::OomKilled,
                // Most forms of the kernel's log have whole seconds.
                period: Period {
                    first: at,
                    last: at + SECOND,
                },
                is_certain: true,
                evidence: "the kernel's log says that it killed kube-apiserver for want of memory"
                    .to_owned(),
            })
        };
        self.kills.iter().filter(is_in).map(kill).collect()
    }
}

/// Takes one file's lines, in whatever way they were saved.
struct Lines<'a> {
    kills: &'a mut Vec<Kill>,
    clock: LogClock,
    now: Micros,
}

impl LineReader for Lines<'_> {
    fn read(&mut self, line: Line, _: bool) -> bool {
        if line.text.has("oom-kill:") && self.kills.len() < MOST_KILLS {
            let kill = kill(line.text, &mut self.clock, self.now);
            // A node keeps the kernel's lines in several files.
            let kill = kill.filter(|kill| !self.kills.contains(kill));
            self.kills.extend(kill);
        }
        true
    }

    fn begin_file(&mut self) {}

    fn knows_the_file(&self) -> bool {
        true
    }

    fn note_unclosed_row(&mut self) {}

    fn begins_a_line(&mut self, _: &[u8]) -> bool {
        true
    }

    fn note_table_without_log(&mut self) {}
}

/// Reads `oom-kill:constraint=...,task_memcg=CGROUP,task=kube-apiserver,pid=1,uid=0`.
fn kill(line: &[u8], clock: &mut LogClock, now: Micros) -> Option<Kill> {
    let opened = opened(&as_syslog(line));
    let text = opened.as_ref().map_or(line, |line| &line.text);
    // Any program's message can quote one. The kernel's has at most its clock before it.
    let (before, text) = text.cut("oom-kill:")?;
    // A journal in another language is no known envelope.
    let before = (before.after(" kernel: ").filter(|_| opened.is_none())).unwrap_or(before);
    let (cgroup, task) = text.after(",task_memcg=")?.cut(",task=")?;
    if before.iter().any(u8::is_ascii_lowercase) || !task.begins("kube-apiserver,") {
        return None;
    }
    let times = (opened.as_ref()).map(|line| clock.advance(&line.head, Arrival::Replayed, now));
    Some(Kill {
        cgroup: one_line(cgroup, CGROUP_BYTES).replace('_', "-"),
        at: times
            .filter(|times| !times.is_borrowed)
            .and_then(|times| times.at),
    })
}

/// `dmesg -T` writes `[Fri Dec 25 16:40:59 2026] text`.
fn as_syslog(line: &[u8]) -> Vec<u8> {
    let dated = line.skip("[").and_then(|line| line.cut("] "));
    match dated {
        Some(([_, _, _, b' ', time @ .., b' ', _, _, _, _], text)) => {
            [time, b" node kernel: ", text].concat()
        }
        _ => line.to_vec(),
    }
}
