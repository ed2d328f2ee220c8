//! kubelet's lines in one saved log, by the host that wrote them.

use indexmap::IndexMap;

use crate::bytes::{Text, printable};
use crate::clock::{Calendar, LogClock};
use crate::decode::{Decoder, Sink};
use crate::detect::kubelet;
use crate::input::{Arrival, Piece};
use crate::problems::past::Account;
use crate::time::{Clock, Micros};

pub(super) struct Kubelets {
    calendar: Calendar,
    line_limit: usize,
    most: usize,
    /// The first has no name. It is given the whole log, and sets the other hosts' lines aside.
    hosts: IndexMap<Vec<u8>, Host>,
}

struct Host {
    decoder: Decoder,
    clock: LogClock,
    now: Micros,
    account: Account,
}

/// What one kubelet has logged.
pub(in crate::commands) struct KubeletLog {
    pub label: String,
    pub host: Option<String>,
    pub account: Account,
    pub is_year_assumed: bool,
}

impl Kubelets {
    pub(super) fn new(calendar: Calendar, line_limit: usize, most: usize) -> Self {
        let first = Host::new(&calendar, line_limit);
        Self {
            calendar,
            line_limit,
            most,
            hosts: [(Vec::new(), first)].into(),
        }
    }

    pub(super) fn take(&mut self, piece: Piece) {
        self.hosts[0].take(piece);
        for (name, bytes) in self.hosts[0].decoder.take_set_aside() {
            if self.hosts.len() < self.most || self.hosts.contains_key(&name) {
                let host = (self.hosts.entry(name))
                    .or_insert_with(|| Host::new(&self.calendar, self.line_limit));
                host.decode(|decoder, sink| decoder.feed(&bytes, sink));
            }
        }
    }

    pub(super) fn finish(self, label: &str) -> impl Iterator<Item = KubeletLog> {
        self.hosts.into_iter().map(|(_, mut host)| {
            host.decode(Decoder::finish);
            host.account.until = host.clock.state.last_event_time;
            KubeletLog {
                label: label.to_owned(),
                host: host.decoder.instance().map(|name| printable(&name.lossy())),
                is_year_assumed: host.clock.dating.is_year_assumed,
                account: host.account,
            }
        })
    }
}

impl Host {
    fn new(calendar: &Calendar, line_limit: usize) -> Self {
        let mut decoder = Decoder::resume(Default::default(), line_limit, kubelet::needs_no_header);
        decoder.expect_kubelet();
        decoder.expect_several_instances(true);
        Self {
            decoder,
            clock: LogClock::resume(Default::default(), calendar.clone()),
            now: Clock::system().wall(),
            account: Account::default(),
        }
    }

    fn take(&mut self, piece: Piece) {
        match piece {
            Piece::Bytes { bytes, .. } => self.decode(|decoder, sink| decoder.feed(bytes, sink)),
            _ => self.decode(Decoder::finish),
        }
    }

    fn decode(&mut self, step: impl FnOnce(&mut Decoder, &mut Sink)) {
        let chronicle = &mut self.account.chronicle;
        step(&mut self.decoder, &mut |record| {
            let at = self
                .clock
                .advance(&record.head, Arrival::Replayed, self.now)
                .at;
            at.into_iter().for_each(|at| chronicle.note_line(at));
            kubelet::read(record, |sighting| chronicle.see(sighting, at.unwrap_or(0)));
        });
    }
}
