//! Incidents and entries as a person reads them.

use std::collections::HashMap;

use super::story::PostMortem;
use super::timeline::Row;
use crate::bytes::printable;
use crate::detect::{Happening, Program};
use crate::labels::LabelValue;
use crate::problems::past::{Entry, Incident};
use crate::report::screen::Screen;
use crate::report::sections::sample;
use crate::report::words::{counted, duration, number};
use crate::time::{MINUTE, Micros, Period, SECOND};

const MOST_NAMES: usize = 3;

pub(super) fn listed(names: &[String]) -> String {
    printable(&match names {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] if names.len() <= MOST_NAMES => {
            format!("{} and {last}", others.join(", "))
        }
        _ => format!(
            "{} and {} more",
            names[..MOST_NAMES - 1].join(", "),
            names.len() - MOST_NAMES + 1
        ),
    })
}

/// In the words of the JSON and of the metrics' labels.
pub(super) fn title(incident: &Incident) -> String {
    let on = if incident.nodes.is_empty() {
        ""
    } else {
        " on "
    };
    let (program, cause) = (incident.program.as_str(), printable(&incident.cause));
    format!("{program} {cause}{on}{}", listed(&incident.nodes))
}

pub(super) fn when(incident: &Incident, screen: &Screen) -> String {
    let Period { first, last } = incident.period;
    let time = |at, format| screen.time(at, format);
    let later = |at| match time(first, "%F") == time(at, "%F") {
        true => time(at, "%T %Z"),
        false => time(at, "%F %T %Z"),
    };
    let began = time(first, "%F %T");
    match incident.is_open {
        _ if first <= 0 => "At an unknown time".to_owned(),
        true => format!("{began}, not seen to end by {}", later(incident.horizon)),
        false if last - first < SECOND => time(first, "%F %T %Z"),
        false => format!("{began} to {} ({})", later(last), duration(last - first)),
    }
}

pub(super) fn summary(incident: &Incident) -> String {
    let mut text = match listed(&incident.nodes) {
        nodes if nodes.is_empty() => incident.words.clone(),
        // Its log is not there to say which node it is on.
        nodes
            if incident.nodes.len() == 1
                && nodes.starts_with("member ")
                && incident.words.starts_with("the etcd member") =>
        {
            incident
                .words
                .replacen("the etcd member", &format!("etcd {nodes}"), 1)
        }
        nodes => format!("On {nodes}, {}", incident.words),
    };
    if !incident.is_decided {
        text += " The evidence does not show why.";
    } else if incident.lead >= MINUTE {
        let lead = duration(incident.lead);
        text +=
            &format!(" This showed only after {lead}, so the beginning may have another cause.");
    }
    let (all, serving) = (incident.serving, incident.serving.serving());
    let apiservers = counted(all.apiservers as u64, "apiserver");
    text += &match all {
        _ if all.apiservers == 0 => " No apiserver's log covers this time.".to_owned(),
        _ if all.unknown == all.apiservers => {
            " Nothing shows whether an apiserver served.".to_owned()
        }
        _ if all.are_only_unready => format!(
            " At worst, {} of {apiservers} failed health checks.",
            all.failing
        ),
        _ if all.unknown > 0 => {
            format!(" At worst, {serving} of {apiservers} were known to serve.")
        }
        _ if all.failing == 0 => format!(" {serving} of {apiservers} served."),
        _ => format!(" At worst, {serving} of {apiservers} served."),
    };
    printable(&text)
}

/// A fault goes by its cause.
pub(super) fn event(entry: &Entry) -> &str {
    match entry.happening {
        Happening::Fault | Happening::Problem => &entry.reason,
        happening => happening.as_str(),
    }
}

/// Of what a timeline shows beside each entry's node and program.
pub(super) struct Teller<'a> {
    pub story: &'a PostMortem,
    members: HashMap<&'a str, &'a str>,
}

impl<'a> Teller<'a> {
    pub(super) fn new(story: &'a PostMortem) -> Self {
        let known = story.lanes.iter().filter(|lane| lane.period.is_some());
        let members = known.filter_map(|lane| Some((lane.member.as_deref()?, lane.node.as_str())));
        Self {
            story,
            members: members.collect(),
        }
    }

    fn member(&self, id: &str) -> String {
        self.members
            .get(id)
            .map_or_else(|| format!("member {id}"), |node| node.to_string())
    }

    pub(super) fn detail(&self, entry: &Entry) -> String {
        let Entry {
            reason, subject, ..
        } = entry;
        let part = |before, word: &str, after| {
            if word.is_empty() {
                String::new()
            } else {
                format!("{before}{word}{after}")
            }
        };
        let because = part(" (", reason, ")");
        printable(&match entry.happening {
            Happening::Started => format!("started{}", part(" ", subject, "")),
            Happening::Ready if entry.program == Program::Kubelet => format!("runs {subject}"),
            Happening::Ready => "ready".to_owned(),
            Happening::Stopped if !reason.is_empty() => {
                "stopped while failing, as when kubelet kills it".to_owned()
            }
            Happening::Stopped => "told to stop".to_owned(),
            Happening::Died => format!("died: {reason}{}", part(", ", subject, "")),
            Happening::Vanished => {
                format!("gone without a word{}", part(", as seen by ", subject, ""))
            }
            Happening::Unready => format!("not ready, failing {subject}"),
            Happening::Unresponsive => "does not answer".to_owned(),
            Happening::Recovered => "no longer failing".to_owned(),
            Happening::Overdue => format!("{reason} for long enough to page"),
            Happening::EtcdFailed => format!("calls to etcd fail{because}"),
            Happening::Timeouts => "requests time out".to_owned(),
            Happening::WebhookFailed => format!("the webhook {subject} fails{because}"),
            Happening::DependencyFailed => format!("{subject} fails{because}"),
            Happening::Slow => {
                let waits = if entry.took > 0 {
                    duration(entry.took)
                } else {
                    String::new()
                };
                let what = if entry.program == Program::Etcd {
                    "requests"
                } else {
                    "calls to etcd"
                };
                format!("slow {what}{}", part(" take ", &waits, " in all"))
            }
            Happening::Endpoints => format!("publishes the apiservers at {subject}"),
            Happening::ManifestEdited => format!("manifest edited: {subject}"),
            Happening::Fault if reason == "no_leader" => "no quorum".to_owned(),
            Happening::Fault if reason == "peer_unreachable" => {
                format!("finds {} unhealthy", self.member(subject))
            }
            Happening::Fault
                if reason == "manifest_invalid"
                    && let Some((file, line)) = subject.split_once(' ')
                    && line.parse::<u32>().is_ok() =>
            {
                format!("manifest invalid: {file}, near line {line}")
            }
            Happening::Fault | Happening::Problem => {
                format!("{}{}", reason.replace('_', " "), part(": ", subject, ""))
            }
            Happening::Disarmed => format!("alarm disarmed{because}"),
            Happening::PeerLost => format!("loses {}", self.member(subject)),
            Happening::Missed => format!("unreachable for {subject}"),
            Happening::PeerBack => format!("reaches {} again", self.member(subject)),
            Happening::LeaderLost => "loses its leader".to_owned(),
            Happening::Elected => format!("{} leads, in term {reason}", self.member(subject)),
            Happening::ClockDrift => format!(
                "its clock is {reason} s from that of {}",
                self.member(subject)
            ),
            Happening::Address | Happening::Voted | Happening::Other => {
                entry.happening.as_str().to_owned()
            }
        })
    }

    /// The detail, and how often and for how long it was repeated.
    pub(super) fn line(&self, Row { nodes, entry }: &Row) -> String {
        let (detail, length) = (self.detail(entry), entry.period.length());
        match entry.count > nodes.len() as u64 {
            _ if length >= SECOND && entry.happening == Happening::Missed => {
                format!("{detail}, for {}", duration(length))
            }
            true if length >= SECOND => {
                format!("{detail}, {}× in {}", number(entry.count), duration(length))
            }
            true => format!("{detail}, {}×", number(entry.count)),
            false => detail,
        }
    }

    /// The log's own words, if there are any that may be shown.
    pub(super) fn message(&self, entry: &Entry) -> Option<String> {
        let is_shown = self.story.shows_messages && !entry.words.is_empty();
        is_shown.then(|| sample::of(entry.words.as_bytes()))
    }
}

impl PostMortem {
    /// What follows the number of incidents.
    pub(super) fn logs_in_words(&self) -> String {
        let counts = Program::ALL
            .iter()
            .zip(["apiserver", "etcd member", "kubelet"])
            .filter_map(|(program, noun)| {
                let lanes = self
                    .lanes
                    .iter()
                    .filter(|it| it.program == *program && it.period.is_some());
                Some(lanes.count() as u64)
                    .filter(|count| *count > 0)
                    .map(|count| counted(count, noun))
            });
        match listed(&Vec::from_iter(counts)) {
            none if none.is_empty() => none,
            logs => format!(" in the logs of {logs}"),
        }
    }

    pub(super) fn clock_remarks(&self) -> Vec<String> {
        let remarks = self.clocks.iter().map(|it| {
            let (node, other, apart) = (&it.node, &it.other, duration(it.ahead.abs()));
            let how = match it.ahead > 0 {
                _ if !it.is_by_votes => "apart from",
                true => "ahead of",
                false => "behind",
            };
            printable(&format!("The clocks differ: that of {node} is {apart} {how} that of {other}, so their times may be out of order."))
        });
        remarks.collect()
    }

    /// strftime's, for a time among others within `period`.
    pub(super) fn time_format(period: Option<Period>, screen: &Screen) -> &'static str {
        let day = |at| screen.time(at, "%F");
        match period.is_none_or(|it| day(it.first) == day(it.last)) {
            true => "%T",
            false => "%m-%d %T",
        }
    }
}

/// A time that is at 0 is not known.
pub(super) fn time(at: Micros, format: &str, screen: &Screen) -> String {
    if at > 0 {
        screen.time(at, format)
    } else {
        "-".to_owned()
    }
}

pub(super) fn evidence(incident: &Incident) -> Vec<Row> {
    let rows = incident.evidence.iter().cloned();
    rows.map(|(node, entry)| Row {
        nodes: vec![node],
        entry,
    })
    .collect()
}
