//! The lines that are not read, counted by the reason.

use crate::labels::{LabelValue, label_enum};

/// A title, a prompt or a code fence above a log is not worth a word.
const LONGEST_TITLE: u64 = 10;

label_enum! {
    /// Why a line was set aside.
    Skipped {
        OtherProgram = "another program wrote them",
        Etcd = "they look like etcd's, in the log of an apiserver that does not hold it",
        RestOfEvent = "they are pieces of an audit event that a logger split",
        NotUnderstood = "they come before any record, in no form that kube-apiserver writes",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SkippedLines([u64; Skipped::ALL.len()]);

impl SkippedLines {
    pub(super) fn count(&mut self, reason: Skipped) {
        self.0[reason.place()] += 1;
    }

    /// Each reason that has lines, in words and with their number.
    pub(crate) fn all(&self, reads_etcd: bool) -> impl Iterator<Item = (&'static str, u64)> {
        let counts = Skipped::ALL.iter().zip(self.0);
        let told = counts.filter(move |(reason, lines)| match reason {
            Skipped::NotUnderstood => *lines > LONGEST_TITLE,
            Skipped::Etcd if reads_etcd => false,
            _ => *lines > 0,
        });
        told.map(|(reason, lines)| (reason.as_str(), lines))
    }
}
