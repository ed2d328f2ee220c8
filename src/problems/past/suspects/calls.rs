//! An apiserver's calls that fail or are slow.

use super::etcd::{NO_QUORUM, OVER_QUOTA};
use super::suspect::{Clue, Rank, Scene, Scope, Suspect, Weight};
use crate::detect::{EtcdCause, EtcdReason, FatalReason, Happening, Program};
use crate::labels::LabelValue;
use crate::problems::etcd::{LONGEST_ELECTION, Verdict};
use crate::problems::past::entry::Entry;
use crate::time::{MINUTE, Micros};

/// Requests that time out for this long are an incident, though nothing shows why.
const LASTING_TIMEOUTS: Micros = 10 * MINUTE;

pub(super) fn of_failure(clue: Clue, scene: &Scene) -> Option<Suspect> {
    let lane = &scene.lanes[clue.0];
    let entry @ Entry {
        reason, subject, ..
    } = &lane.entries[clue.1];
    let plain = || Suspect {
        is_harm: true,
        ..Suspect::of(clue, scene)
    };
    let because = if reason.is_empty() {
        String::new()
    } else {
        format!(" ({reason})")
    };
    let dependency = |cause, words: String| Suspect {
        scope: Scope::Dependency(subject.clone()),
        ..plain().because(Rank::Dependent, cause, words + &because + ".")
    };
    Some(match entry.happening {
        Happening::EtcdFailed => of_failed_calls(entry, plain()),
        Happening::WebhookFailed => dependency(
            "webhook",
            format!(
                "the apiserver refused requests, because calls to the webhook {subject} failed"
            ),
        ),
        Happening::DependencyFailed => dependency(
            subject,
            format!("the apiserver's dependency {subject} failed"),
        ),
        Happening::Timeouts => (plain()
            .because(Rank::Symptom, "other", "requests timed out.")
            .undecided())
        .alone_if(entry.period.length() >= LASTING_TIMEOUTS, Weight::Effect),
        Happening::Slow if scene.is_slow(entry, lane) => Suspect {
            program: Program::Etcd,
            ..plain()
                .because(Rank::SlowCalls, EtcdCause::Slow.as_str(), "etcd was slow.")
                .undecided()
        },
        _ => return None,
    })
}

/// What the apiserver's own errors show, should no member's log say more.
fn of_failed_calls(entry: &Entry, plain: Suspect) -> Suspect {
    let of_etcd = |plain: Suspect, verdict, cause: EtcdCause, words: &str| Suspect {
        program: Program::Etcd,
        nodes: Vec::new(),
        ..plain.because(Rank::Member(verdict), cause.as_str(), words)
    };
    match EtcdReason::parse(&entry.reason) {
        Some(EtcdReason::SpaceExceeded) => of_etcd(plain, None, EtcdCause::Quota, OVER_QUOTA),
        Some(EtcdReason::NoLeader) if entry.period.length() >= LONGEST_ELECTION => of_etcd(
            plain,
            Some(Verdict::NoLeader),
            EtcdCause::NoLeader,
            NO_QUORUM,
        ),
        Some(EtcdReason::Certificate) => {
            let words = format!("etcd {}", Verdict::Certificate.sentence());
            of_etcd(
                plain,
                Some(Verdict::Certificate),
                EtcdCause::Certificate,
                &words,
            )
        }
        _ => {
            let words = format!("the apiserver's calls to etcd failed ({}).", entry.reason);
            let is_timeout = entry.reason == EtcdReason::Timeout.as_str();
            let rank = if is_timeout {
                Rank::Symptom
            } else {
                Rank::Dependent
            };
            plain
                .because(rank, FatalReason::EtcdUnavailable.as_str(), words)
                .undecided()
        }
    }
}
