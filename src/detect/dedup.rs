//! Counts once an incident that is logged several times, in different words.

use std::borrow::Cow;

use super::signals::{Finding, Signal, Value};
use super::text::message::Message;
use crate::bytes::checksum;
use crate::decode::RecordKind;
use crate::time::{MINUTE, Micros, QUARTER_HOUR, SECOND};

/// The lines of one incident come within this time of each other.
const WINDOW: Micros = SECOND / 2;
/// A webhook's two lines always come as a pair, so they can be matched even across a stall of the node.
const WEBHOOK_WINDOW: Micros = 5 * MINUTE;
/// Beyond this many bursts at once, a line can count although it repeats another.
const MOST_BURSTS: usize = 64;

/// Lines of one signal and with the same labels, that came close together.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Burst {
    pub signal: Signal,
    /// A checksum of the label values.
    pub labels: u32,
    /// How many lines each wording has had.
    pub wordings: Vec<(Cow<'static, str>, u32)>,
    pub last: Micros,
    /// The etcd client wrote one of them. Its clock can be whole quarters of an hour from klog's.
    pub has_other_clock: bool,
}

/// Which wordings a version logs varies, but each appears at most once an incident. So a burst
/// holds as many incidents as its most frequent wording has lines.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Dedup {
    pub bursts: Vec<Burst>,
}

impl Dedup {
    /// Notes a line. Returns false if an earlier line has reported the same incident.
    pub(super) fn is_new(
        &mut self,
        finding: &Finding,
        wording: &'static str,
        message: &Message,
    ) -> bool {
        if let Some(lookalike) = finding.lookalike(wording) {
            self.is_new(&lookalike, wording, message);
        }
        let (signal, labels) = finding.with_labels(|signal, values| (signal, digest(values)));
        let burst = self.burst(signal, labels, message.clock);
        let is_other_clock = message.record.head.kind == RecordKind::EtcdClient;
        let mut apart = message.clock - burst.last;
        if is_other_clock || burst.has_other_clock {
            apart = (apart + WINDOW).rem_euclid(QUARTER_HOUR) - WINDOW;
        }
        let window = match signal {
            Signal::WebhookFailure => WEBHOOK_WINDOW,
            _ => WINDOW,
        };
        if apart.abs() > window {
            burst.wordings.clear();
            burst.has_other_clock = false;
        }
        burst.last = message.clock;
        burst.has_other_clock |= is_other_clock;

        let wordings = &mut burst.wordings;
        let known = wordings.iter().position(|(known, _)| known == wording);
        let at = known.unwrap_or_else(|| {
            wordings.push((wording.into(), 0));
            wordings.len() - 1
        });
        let count = wordings[at].1;
        let is_new = wordings.iter().all(|(_, other)| *other <= count);
        wordings[at].1 = count.saturating_add(1);
        is_new
    }

    fn burst(&mut self, signal: Signal, labels: u32, clock: Micros) -> &mut Burst {
        let bursts = &mut self.bursts;
        let fits = |burst: &Burst| burst.signal == signal && burst.labels == labels;
        let at = bursts.iter().position(fits).unwrap_or_else(|| {
            if bursts.len() >= MOST_BURSTS {
                let stalest = (0..bursts.len()).max_by_key(|&at| clock - bursts[at].last);
                bursts.swap_remove(stalest.unwrap_or(0));
            }
            bursts.push(Burst {
                signal,
                labels,
                wordings: Vec::new(),
                last: clock,
                has_other_clock: false,
            });
            bursts.len() - 1
        });
        &mut bursts[at]
    }
}

/// A name alone tells an incident, since a line that was cut short can lose its reason.
fn digest(values: &[Value]) -> u32 {
    let values = match values {
        [Value::Name(_), Value::Listed(..), ..] => &values[..1],
        _ => values,
    };
    values.iter().fold(0, |digest, value| {
        let own = match value {
            Value::Name(name) => checksum(name),
            Value::Listed(word, _) => checksum(word.as_bytes()),
            Value::Peer(peer) => checksum(format!("{peer:?}").as_bytes()),
        };
        digest.rotate_left(1) ^ own
    })
}
