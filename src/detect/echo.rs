//! Counts incidents that are logged several times, in different words.

use crate::bytes::checksum;
use crate::labels::{LabelValue, label_enum};
use crate::time::{Micros, QUARTER_HOUR, SECOND};

/// The lines of one incident come within this time of each other.
const ECHO_WINDOW: Micros = SECOND / 2;
/// Beyond this many bursts at once, a line can count although it repeats another.
const MOST_BURSTS: usize = 64;

/// The wording of the etcd client's own line.
pub(super) const ETCD_CLIENT_WORDING: usize = 0;

label_enum! {
    /// The incidents that have more than one wording. They are saved by position, so add at the end.
    Incident {
        Timeout = "timeout",
        Panic = "panic",
        Decryption = "decryption",
        Conversion = "conversion",
        ForcedClose = "forced_close",
        Etcd = "etcd",
    }
}

/// How often each wording of an incident came in the current burst.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Burst {
    /// A checksum of the incident and its label, or 0 if it has none.
    pub key: u32,
    pub wordings: [u32; 5],
    pub last: Micros,
}

/// Which wordings a version logs varies, but each appears at most once an incident. So a burst
/// holds as many incidents as its most frequent wording has lines.
///
/// Each [`Incident`] has its own place for lines without a label. Labelled bursts follow those.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Echoes(pub Vec<Burst>);

impl Echoes {
    /// Notes a line, and says whether it is a new incident. Lines that would be counted under
    /// different labels are never one incident.
    pub(super) fn is_new(
        &mut self,
        incident: Incident,
        label: &[u8],
        wording: usize,
        clock: Micros,
    ) -> bool {
        let burst = self.burst(incident, label, clock);
        let mut apart = clock - burst.last;
        // The etcd client has its own clock, which can be whole quarters of an hour from klog's.
        if incident == Incident::Etcd
            && (wording == ETCD_CLIENT_WORDING || burst.wordings[ETCD_CLIENT_WORDING] > 0)
        {
            apart = (apart + ECHO_WINDOW).rem_euclid(QUARTER_HOUR) - ECHO_WINDOW;
        }
        if apart.abs() > ECHO_WINDOW {
            burst.wordings = Default::default();
        }
        burst.last = clock;
        let count = burst.wordings[wording];
        let is_new = burst.wordings.iter().all(|&other| other <= count);
        burst.wordings[wording] = count.saturating_add(1);
        is_new
    }

    fn burst(&mut self, incident: Incident, label: &[u8], clock: Micros) -> &mut Burst {
        const UNLABELLED: usize = Incident::ALL.len();
        let bursts = &mut self.0;
        bursts.resize(bursts.len().max(UNLABELLED), Burst::default());
        if label.is_empty() {
            return &mut bursts[incident as usize];
        }
        let key = checksum(label).wrapping_add(incident as u32);
        let known = (UNLABELLED..bursts.len()).find(|&at| bursts[at].key == key);
        let at = known.unwrap_or_else(|| {
            if bursts.len() >= MOST_BURSTS {
                let stalest = (UNLABELLED..bursts.len()).max_by_key(|&at| clock - bursts[at].last);
                bursts.swap_remove(stalest.unwrap_or(UNLABELLED));
            }
            bursts.push(Burst {
                key,
                ..Burst::default()
            });
            bursts.len() - 1
        });
        &mut bursts[at]
    }
}
