//! Finds the OOM kills of apiserver pods in a saved kernel log.

use std::io::{self, BufRead, Read};

use crate::bytes::Text;
use crate::clock::{Calendar, Clock};
use crate::decode::opened;
use crate::detect::{FatalReason, Incident};
use crate::input::Arrival;
use crate::labels::one_line;
use crate::time::{Micros, Period, SECOND};

const LONGEST_LINE: u64 = 64 * 1024;
const MOST_KILLS: usize = 1000;
const CGROUP_BYTES: usize = 500;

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
        let mut clock = Clock::resume(Default::default(), calendar);
        let (mut file, mut line) = (io::BufReader::new(file), Vec::new());
        while file
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)?
            > 0
        {
            if line.has("oom-kill:") && self.kills.len() < MOST_KILLS {
                self.kills.extend(kill(&line, &mut clock, now));
            }
            line.clear();
        }
        Ok(())
    }

    /// The kills in these pods, each as an incident unless it has no date.
    pub(crate) fn kills_in(&self, pod_uids: &[String]) -> Vec<Option<Incident>> {
        let is_in =
            |kill: &&Kill| (pod_uids.iter()).any(|uid| kill.cgroup.contains(&format!("pod{uid}")));
        let incident = |kill: &Kill| {
            kill.at.map(|at| Incident {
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
        self.kills.iter().filter(is_in).map(incident).collect()
    }
}

/// Reads `oom-kill:constraint=...,task_memcg=CGROUP,task=kube-apiserver,pid=1,uid=0`.
fn kill(line: &[u8], clock: &mut Clock, now: Micros) -> Option<Kill> {
    let (cgroup, task) = line.after(",task_memcg=")?.cut(",task=")?;
    if !task.begins("kube-apiserver,") {
        return None;
    }
    let times =
        opened(&as_syslog(line)).map(|line| clock.advance(&line.head, Arrival::Replayed, now));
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
