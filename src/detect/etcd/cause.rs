//! What can be wrong with an etcd member, and the events of its log.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::trace::Trace;
use crate::labels::label_enum;

label_enum! {
    /// A fault that a member's own log shows. The first is harmless, since it stands in for one that a later
    /// release has saved.
    Cause {
        Slow = "slow",
        SlowDisk = "slow_disk",
        NoLeader = "no_leader",
        PeerUnreachable = "peer_unreachable",
        Quota = "quota",
        DiskFull = "disk_full",
        Corrupt = "corrupt",
        Certificate = "certificate",
        Defragmenting = "defragmenting",
        LargeRequest = "large_request",
        MemberRemoved = "member_removed",
        Configuration = "configuration",
        Crashed = "crashed",
    }
}

#[derive(Clone, Copy, Hash)]
pub(crate) enum EtcdEvent<'a> {
    /// Any line of the member's.
    Line,
    Fault(Cause),
    Trace(Trace<'a>),
}

/// The number by which raft and `etcdctl member list` know a member.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct MemberId(u64);

impl MemberId {
    /// Reads the first word of `text`.
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        let word = text.split(|byte| !byte.is_ascii_alphanumeric()).next()?;
        // An ID is random, so a short one would be a word such as `add`.
        let word = str::from_utf8(word).ok().filter(|word| word.len() > 8)?;
        u64::from_str_radix(word, 16).ok().map(Self)
    }
}

impl fmt::Display for MemberId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:x}", self.0)
    }
}
