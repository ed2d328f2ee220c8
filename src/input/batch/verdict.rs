//! Decides whether a file is read. Its content decides, and its path only where that leaves a doubt.

use super::examiner::{Content, Identification};
use super::names::Claim;

const UNCLEAR: &str = "nothing in its first lines shows which program wrote it; if it is an apiserver's log, give it as an argument";
const OTHER_CONTAINER: &str = "it is another container's log";
const NEIGHBOUR: &str = "its path says that it is another program's log";
const TERMINATION: &str = "it repeats the lines of OpenShift's shutdowns";

pub(super) struct FileVerdict {
    /// `None` for an apiserver's log or an audit log.
    pub objection: Option<Objection>,
    pub has_kernel_lines: bool,
}

pub(super) struct Objection {
    pub reason: String,
    /// It falls if another rotation of the same file is read.
    pub is_doubt: bool,
    pub may_be_missed: bool,
}

pub(super) fn verdict(found: &Identification, claim: Claim, is_named: bool) -> FileVerdict {
    let is_expected = is_named || claim == Claim::Apiserver;
    let object = |reason: &str, is_doubt, may_be_missed| {
        Some(Objection {
            reason: reason.to_owned(),
            is_doubt,
            may_be_missed,
        })
    };
    let objection = match (&found.content, claim) {
        (Content::Foreign(reason), _) => object(reason, false, is_expected),
        (Content::NoRecords(reason), _) if found.has_kernel_lines => object(reason, false, false),
        (Content::Unclear, Claim::Neighbour) => object(NEIGHBOUR, false, is_named),
        _ if is_expected => None,
        (Content::Etcd | Content::Kubelet, Claim::Nobody | Claim::Neighbour) => None,
        (Content::Unsupported(reason), _) => object(reason, false, true),
        (Content::NoRecords(reason), _) => object(reason, true, false),
        (_, Claim::Termination) => object(TERMINATION, false, false),
        (Content::Apiserver, _) | (Content::Audit | Content::AnyApiServer, Claim::Nobody) => None,
        (_, Claim::Container) => object(OTHER_CONTAINER, true, false),
        (_, Claim::Neighbour) => object(NEIGHBOUR, false, false),
        _ => object(UNCLEAR, true, true),
    };
    FileVerdict {
        objection,
        has_kernel_lines: found.has_kernel_lines,
    }
}
