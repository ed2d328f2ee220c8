//! The lines that are not read, counted by the reason.

use crate::labels::{LabelValue, label_enum};

label_enum! {
    /// Why a line was set aside.
    Skipped {
        OtherProgram = "another program wrote them",
        Etcd = "they are etcd's own log, which is not read",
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

    /// Each reason, in words, with its number of lines.
    pub(crate) fn all(&self) -> impl Iterator<Item = (&'static str, u64)> {
        Skipped::TEXTS.iter().copied().zip(self.0)
    }
}
