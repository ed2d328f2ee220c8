//! Users and verbs as labels.

use crate::bytes::Text;
use crate::labels::{LabelValue, OVERFLOW, UNKNOWN, label_enum};

const HIDDEN: &str = "__hidden__";
/// A node's name or a token's id follows each of these. OpenShift gives every node the last two.
const KINDS_OF_USER: &[&str] = &[
    "system:node",
    "system:bootstrap",
    "system:ovn-node",
    "system:multus",
];

label_enum! {
    /// For a URL that is no resource, the apiserver audits the HTTP method, which a client can make up.
    Verb {
        Get = "get",
        List = "list",
        Watch = "watch",
        Create = "create",
        Update = "update",
        Patch = "patch",
        Delete = "delete",
        DeleteCollection = "deletecollection",
        Proxy = "proxy",
        Post = "post",
        Put = "put",
        Head = "head",
        Options = "options",
        Connect = "connect",
        Other = "other",
    }
}

impl Verb {
    pub(super) fn of(audited: &[u8]) -> Self {
        let known = Self::ALL.iter().find(|verb| verb.as_bytes() == audited);
        known.copied().unwrap_or(Self::Other)
    }
}

/// A name without the part that differs from node to node.
pub(super) fn user(name: &[u8]) -> &[u8] {
    let is_of = |kind: &&&str| name.skip(kind).is_some_and(|rest| rest.begins(":"));
    let kind = KINDS_OF_USER.iter().find(is_of);
    kind.map_or(name, |kind| kind.as_bytes())
}

/// Whether a `user` label may hold a person's name.
pub(crate) fn is_a_persons(user: &[u8]) -> bool {
    let is_ours = |word: &&str| word.as_bytes() == user;
    !user.begins("system:") && !["", UNKNOWN, HIDDEN, OVERFLOW].iter().any(is_ours)
}

pub(crate) fn shown_user(user: &[u8], shows_people: bool) -> &[u8] {
    match !shows_people && is_a_persons(user) {
        true => HIDDEN.as_bytes(),
        false => user,
    }
}
