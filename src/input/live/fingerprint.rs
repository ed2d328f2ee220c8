//! A file's first bytes, as far as they are needed to know it again. They may be a piece of a Secret,
//! so only their checksum is saved.

use crate::bytes::checksum;
use crate::input::paths::layout::leading_time;
use crate::time::Micros;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Fingerprint {
    pub length: usize,
    pub checksum: u32,
    /// The container runtime's timestamp in them.
    pub time: Option<Micros>,
    /// Empty from a restart until the file is opened.
    bytes: Vec<u8>,
}

impl Fingerprint {
    pub(crate) fn of(head: &[u8]) -> Self {
        Self {
            bytes: head.to_vec(),
            ..Self::saved(head.len(), checksum(head), leading_time(head))
        }
    }

    pub(crate) fn saved(length: usize, checksum: u32, time: Option<Micros>) -> Self {
        Self {
            length,
            checksum,
            time,
            bytes: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// Whether `head` begins with these bytes.
    pub(super) fn begins(&self, head: &[u8]) -> bool {
        (head.get(..self.length))
            .is_some_and(|start| self.is_empty() || checksum(start) == self.checksum)
    }

    /// Whether either begins with the other.
    pub(super) fn agrees_with(&self, head: &[u8]) -> bool {
        self.begins(head) || self.bytes.starts_with(head)
    }
}
