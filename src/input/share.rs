//! One instance's share of a log that another apiserver's sources read. The follower hands it its lines.

use super::piece::Piece;
use super::source::{Cursor, Look, Source, SourceStatus, Sources, Turn};

const KIND: &str = "share";

struct Share {
    /// The label of the apiserver whose log it is part of.
    whole: String,
}

impl Sources {
    /// Notes that this apiserver's lines come from the log of the one labelled `whole`.
    pub(crate) fn share_log_of(&mut self, whole: &str) {
        if self.of_type::<Share>().is_none() {
            let whole = whole.to_owned();
            self.open.push(Box::new(Share { whole }));
        }
    }

    /// No finder looks for a share, since only a line of its instance shows it.
    pub(crate) fn reopen_share(&mut self) {
        if let Some(whole) = self.claim(|cursor| cursor.position_in(KIND).map(str::to_owned)) {
            self.share_log_of(&whole);
        }
    }
}

impl Source for Share {
    fn read(&mut self, _: Turn, _: &mut dyn FnMut(Piece)) -> Look {
        Look::default()
    }

    fn cursor(&self) -> Option<Cursor> {
        Some(Cursor::Stream {
            kind: KIND.to_owned(),
            position: self.whole.clone(),
        })
    }

    fn describe(&self, status: &mut SourceStatus) {
        (status.streams).push(format!("its lines in the log of {}", self.whole));
        status.open += 1;
    }

    fn is_gone(&self) -> bool {
        false
    }

    fn is_single_instance(&self) -> bool {
        true
    }

    fn whole(&self) -> Option<&str> {
        Some(&self.whole)
    }
}
