//! The problems that hold for as long as the exporter finds them.

use serde::{Deserialize, Serialize};

use super::context::{Situation, is_down};
use super::judgement::Problem;
use super::kind::Kind;
use crate::detect::{GatedSignal, saved};
use crate::labels::LabelValue;
use crate::time::{HOUR, MINUTE, Micros};

/// The probe reads the certificate anew within this time, so one that was renewed just in time is no problem.
const TIME_TO_SEE_A_RENEWAL: Micros = MINUTE;

/// One that has ended is served as such for longer than any alert looks back.
pub(super) const KEPT_AFTER_END: Micros = HOUR;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Conditions(Vec<Condition>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Condition {
    #[serde(with = "saved")]
    kind: Kind,
    subject: String,
    began: Micros,
    ended: Option<Micros>,
}

impl Conditions {
    /// Notes whether it `holds` now. Returns true if that is news.
    pub(super) fn set(&mut self, kind: Kind, subject: &str, holds: bool, now: Micros) -> bool {
        let place = (self.0.iter()).position(|it| it.kind == kind && it.subject == subject);
        match (place.map(|place| &mut self.0[place]), holds) {
            (None, true) => self.0.push(Condition {
                kind,
                subject: subject.to_owned(),
                began: now,
                ended: None,
            }),
            (Some(known), true) if known.ended.is_some() => {
                (known.began, known.ended) = (now, None)
            }
            (Some(known), false) if known.ended.is_none() => known.ended = Some(now),
            _ => return false,
        }
        true
    }

    /// Returns true if there is news.
    pub(super) fn watch(&mut self, situation: &Situation) -> bool {
        let (now, is_down) = (situation.now, is_down(situation.state.state));
        // While it is down, its certificate may have been renewed unseen.
        let expiry = situation.certificate_expiry.filter(|_| !is_down);
        let has_expired = expiry.is_some_and(|expiry| now - expiry >= TIME_TO_SEE_A_RENEWAL);
        let mut has_news = self.set(Kind::CertificateExpired, "", has_expired, now);
        let visibility = situation.visibility.filter(|_| !situation.is_managed);
        for &signal in GatedSignal::ALL {
            let (name, is_visible) = (signal.as_str(), visibility.map(|it| it.of(signal)));
            has_news |= self.set(
                Kind::SignalHidden,
                name,
                is_visible == Some(Some(false)),
                now,
            );
            has_news |= self.set(Kind::SignalUnknown, name, is_visible == Some(None), now);
        }
        has_news
    }

    pub(super) fn forget_old(&mut self, now: Micros) {
        let is_needed = |it: &Condition| it.ended.is_none_or(|ended| now - ended < KEPT_AFTER_END);
        self.0.retain(|it| is_needed(it) && it.kind != Kind::Other);
    }

    pub(super) fn times(&mut self) -> impl Iterator<Item = &mut Micros> {
        (self.0.iter_mut()).flat_map(|it| it.ended.iter_mut().chain([&mut it.began]))
    }

    pub(super) fn judge(&self, now: Micros) -> impl Iterator<Item = Problem> {
        self.0.iter().map(move |condition| Problem {
            subject: condition.subject.clone(),
            age: Some(condition.ended.map_or(0, |ended| now - ended)),
            duration: Some(condition.ended.map_or(now - condition.began, |_| 0)),
            // A healthy apiserver hides a signal.
            is_open: condition.ended.is_none()
                && !matches!(condition.kind, Kind::SignalHidden | Kind::SignalUnknown),
            ..Problem::of(condition.kind)
        })
    }
}
