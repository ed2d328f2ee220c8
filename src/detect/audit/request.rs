//! What is known of one audited request.

use std::net::IpAddr;

use super::latency::Cause;
use super::names::Verb;
use crate::time::Micros;

/// A label that the event does not give is empty.
pub(crate) struct Request<'a> {
    /// It may be a person's name.
    pub user: &'a [u8],
    pub user_agent: &'a [u8],
    pub verb: Verb,
    pub resource: &'a [u8],
    /// An HTTP status.
    pub code: &'a [u8],
    /// Watches and streams have none.
    pub duration: Option<Micros>,
    /// `None` unless it was slow.
    pub cause: Option<Cause>,
    pub etcd: Option<Micros>,
    /// Whether the apiserver annotates slow requests, if this one shows that.
    pub shows_latency: Option<bool>,
    /// Only for a 401.
    pub peer: Option<IpAddr>,
    /// `None` unless the API is deprecated.
    pub removed_release: Option<&'a [u8]>,
    /// A watch that first sends all objects. It is the only request that is also given at its start.
    pub is_streamed_list: bool,
    pub has_ended: bool,
}

impl Request<'_> {
    pub(crate) fn is_unauthorized(&self) -> bool {
        self.code == b"401"
    }
}
