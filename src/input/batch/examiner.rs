//! What the search must ask of someone who can read a log.

use std::io::Read;

use crate::time::Micros;

pub(crate) trait Examiner {
    /// Reads no more of a file than it must. One that `is_expected` to be an apiserver's is called
    /// another program's only after its last line.
    fn identify(&self, plain: &mut dyn Read, is_expected: bool) -> Identification;

    /// A file's records and audit events. They end where it is damaged.
    fn entries(&self, plain: Box<dyn Read>) -> Box<dyn Entries>;
}

pub(crate) struct Identification {
    pub content: Content,
    pub has_kernel_lines: bool,
}

/// Whose lines a file holds. Each text is a reason not to read it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content {
    Apiserver,
    Audit,
    Etcd,
    /// Only a command that reads these is told of one.
    Kubelet,
    /// kube-apiserver's, or those of an extension server that is built from the same library.
    AnyApiServer,
    /// Records that any program of Kubernetes could have written.
    Unclear,
    Foreign(String),
    /// An apiserver's, in a form that is not read.
    Unsupported(String),
    /// No record is among its first lines.
    NoRecords(String),
}

/// One record, as far as is needed to know it again in another envelope.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// Of its own time and its text.
    pub digest: u64,
    /// The reading of the apiserver's clock, in no particular unit.
    pub stamp: Option<Micros>,
    pub length: usize,
    /// The time on its envelope.
    pub captured: Option<Micros>,
    pub at: Option<Micros>,
    pub line: u32,
}

pub(crate) trait Entries: Iterator<Item = Entry> {
    /// Once all entries are taken.
    fn summary(&self) -> EntriesSummary;
}

#[derive(Clone, Copy, Default)]
pub(crate) struct EntriesSummary {
    pub has_start: bool,
    /// Its last run logged a shutdown or a death.
    pub has_end: bool,
    /// Its entries' line numbers count the file's line feeds, as those of a table or a document do not.
    pub is_plain_lines: bool,
}
