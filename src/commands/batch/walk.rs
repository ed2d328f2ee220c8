//! Goes through a file's records and events without counting them, to learn about the file itself.

use crate::clock::{Calendar, LogClock};
use crate::decode::{Decoder, Record, RecordKind, Sink};
use crate::detect::{Detector, Emit, Phase, Rules, is_known_message};
use crate::input::Arrival;
use crate::time::{Clock, Micros};

/// Is given each record with its time.
pub(super) type RecordVisitor<'a> = dyn FnMut(&Record, Option<Micros>) + 'a;

pub(super) struct Walk {
    pub decoder: Decoder,
    clock: LogClock,
    detector: Detector,
    rules: Rules,
    now: Micros,
}

impl Walk {
    pub(super) fn new(calendar: Calendar, line_limit: usize) -> Self {
        Self {
            decoder: Decoder::resume(Default::default(), line_limit, is_known_message),
            clock: LogClock::resume(Default::default(), calendar),
            detector: Detector::resume(Default::default()),
            rules: Rules::default(),
            now: Clock::system().wall(),
        }
    }

    pub(super) fn feed(&mut self, bytes: &[u8], see: &mut RecordVisitor, emit: &mut Emit) {
        self.decode(|decoder, sink| decoder.feed(bytes, sink), see, emit);
    }

    pub(super) fn finish(&mut self, see: &mut RecordVisitor, emit: &mut Emit) {
        self.decode(Decoder::finish, see, emit);
        let at = self.clock.state.last_event_time;
        let lifecycle = &mut self.detector.state.lifecycle;
        lifecycle.settle_doubt(emit);
        lifecycle.finish(at, emit);
    }

    pub(super) fn has_ended(&self) -> bool {
        let phase = &self.detector.state.lifecycle.runs.current.phase;
        matches!(phase, Phase::Stopped | Phase::Died(_))
    }

    fn decode(
        &mut self,
        step: impl FnOnce(&mut Decoder, &mut Sink),
        see: &mut RecordVisitor,
        emit: &mut Emit,
    ) {
        let mut is_blank = self.decoder.format().is_blank();
        step(&mut self.decoder, &mut |record| match record.head.kind {
            RecordKind::Audit => see(record, None),
            RecordKind::Etcd if is_blank => see(
                record,
                (self.clock).time_of_etcds(&record.head, Arrival::Replayed, self.now),
            ),
            RecordKind::Etcd | RecordKind::Frame | RecordKind::Systemd => {}
            _ => {
                is_blank = false;
                let times = (self.clock).advance(&record.head, Arrival::Replayed, self.now);
                see(record, times.at);
                self.detector.detect(record, &times, &self.rules, emit);
            }
        });
    }
}
