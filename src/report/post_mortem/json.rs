//! The incidents and the timeline for a script.

use jiff::Timestamp;
use serde::Serialize;

use super::story::PostMortem;
use super::timeline::Row;
use super::words::{self, Teller};
use crate::labels::LabelValue;
use crate::report::words::timestamp;
use crate::time::Micros;

#[derive(Serialize)]
pub(in crate::report) struct Json<'a> {
    incidents: Vec<Incident<'a>>,
    timeline: Vec<Entry>,
    clocks: Vec<String>,
}

#[derive(Serialize)]
struct Incident<'a> {
    start: Option<Timestamp>,
    end: Option<Timestamp>,
    program: &'a str,
    cause: &'a str,
    decided: bool,
    nodes: &'a [String],
    control_plane: &'a str,
    apiservers: usize,
    serving: usize,
    not_serving: usize,
    summary: String,
    evidence: Vec<Entry>,
}

#[derive(Serialize)]
struct Entry {
    time: Option<Timestamp>,
    node: String,
    program: &'static str,
    event: String,
    detail: String,
    count: u64,
    last_time: Option<Timestamp>,
    message: Option<String>,
}

fn time(at: Micros) -> Option<Timestamp> {
    (at > 0).then(|| timestamp(at))
}

impl PostMortem {
    pub(in crate::report) fn json(&self) -> Json<'_> {
        let teller = Teller::new(self);
        let entry = |Row { nodes, entry }: &Row| Entry {
            time: time(entry.period.first),
            node: nodes.concat(),
            program: entry.program.as_str(),
            event: words::event(entry).to_owned(),
            detail: teller.detail(entry),
            count: entry.count,
            last_time: time(entry.period.last),
            message: teller.message(entry),
        };
        let incidents = self.incidents.iter().map(|it| Incident {
            start: time(it.period.first),
            end: time(it.period.last).filter(|_| !it.is_open),
            program: it.program.as_str(),
            cause: &it.cause,
            decided: it.is_decided,
            nodes: &it.nodes,
            control_plane: if it.control_plane.is_empty() {
                "local"
            } else {
                &it.control_plane
            },
            apiservers: it.serving.apiservers,
            serving: it.serving.serving(),
            not_serving: it.serving.failing,
            summary: words::summary(it),
            evidence: words::evidence(it).iter().map(entry).collect(),
        });
        Json {
            incidents: incidents.collect(),
            timeline: self.timeline.iter().map(entry).collect(),
            clocks: self.clock_remarks(),
        }
    }
}
