//! What can be said against an etcd member, and the words for it in a page, a ticket and the status page.

use crate::detect::EtcdCause;
use crate::labels::label_enum;

label_enum! {
    /// A cause comes before its consequences.
    Verdict {
        Corrupt = "corrupt",
        DiskFull = "disk_full",
        MemberRemoved = "member_removed",
        Configuration = "configuration",
        Crashed = "crashed",
        SlowDisk = "slow_disk",
        Stopped = "stopped",
        Certificate = "certificate",
        Defragmenting = "defragmenting",
        NoLeader = "no_leader",
        Unreachable = "unreachable",
        PeerUnreachable = "peer_unreachable",
        LargeRequest = "large_request",
        LeaderChanged = "leader_changed",
        Other = "other",
    }
}

pub(super) const GRAVE: [(EtcdCause, Verdict); 5] = [
    (EtcdCause::Corrupt, Verdict::Corrupt),
    (EtcdCause::DiskFull, Verdict::DiskFull),
    (EtcdCause::MemberRemoved, Verdict::MemberRemoved),
    (EtcdCause::Configuration, Verdict::Configuration),
    (EtcdCause::Crashed, Verdict::Crashed),
];
pub(super) const SLOWING: [(EtcdCause, Verdict); 3] = [
    (EtcdCause::SlowDisk, Verdict::SlowDisk),
    (EtcdCause::Defragmenting, Verdict::Defragmenting),
    (EtcdCause::LargeRequest, Verdict::LargeRequest),
];

impl Verdict {
    /// On a member whose own log shows this `cause`.
    pub(in crate::problems) fn of(cause: EtcdCause) -> Option<Self> {
        let others = [
            (EtcdCause::Certificate, Self::Certificate),
            (EtcdCause::NoLeader, Self::NoLeader),
        ];
        let mut all = GRAVE.into_iter().chain(SLOWING).chain(others);
        all.find_map(|(own, verdict)| (own == cause).then_some(verdict))
    }

    pub(in crate::problems) fn sentence(self) -> String {
        let (what, step) = self.words();
        format!("{what}. {step}")
    }

    /// What follows the words `etcd member ID`, and the next step.
    pub(in crate::problems) fn words(self) -> (&'static str, &'static str) {
        const FIND_IT: &str =
            "Check that its node is up and that it runs, then read the end of its log.";
        match self {
            Self::Corrupt => (
                "has a corrupt database",
                "Keep a copy of its data directory, and replace the member.",
            ),
            Self::DiskFull => (
                "has a full disk",
                "Free space there, but delete nothing in its data directory.",
            ),
            Self::MemberRemoved => (
                "was removed from its cluster",
                "Add it again, with an empty data directory.",
            ),
            Self::Configuration => (
                "has a wrong configuration",
                "Read the end of its log, and undo the last change to its flags or files.",
            ),
            Self::Crashed => ("crashed", "Read the end of its log."),
            Self::SlowDisk => (
                "has a slow disk, on which a sync took over a second",
                "Find what else writes to that disk, or give etcd a faster one.",
            ),
            Self::Stopped => (
                "was stopped",
                "If it is still down, check its manifest or its unit, and start it.",
            ),
            Self::Certificate => (
                "fails TLS handshakes over an expired or untrusted certificate",
                "Check the dates of etcd's certificates and of the apiserver's client certificate, and renew them.",
            ),
            Self::Defragmenting => (
                "was blocked by a defragmentation",
                "Let it finish, and defragment one member at a time.",
            ),
            Self::NoLeader => (
                "found no quorum",
                "Bring back the members that are missing, or the network between them.",
            ),
            Self::Unreachable => ("did not answer", FIND_IT),
            Self::PeerUnreachable => ("could not be reached by its peers", FIND_IT),
            Self::LargeRequest => (
                "was asked for a very large response",
                "Find the client that lists so much, and make it use pages.",
            ),
            Self::LeaderChanged => (
                "lost the lead, and requests failed while the leader changed",
                "Check that it runs, and look in its log for a restart or a stall.",
            ),
            Self::Other => ("has a fault", "Read its log."),
        }
    }
}
