//! The audit log: each request once, with its client and its times, and who loaded the apiserver before a death.

mod auditor;
mod clients;
mod latency;
mod load;
mod names;
mod request;
mod resources;

pub(crate) use auditor::AuditState;
pub(crate) use clients::{Client, Heaviest};
pub(crate) use latency::Cause;
pub(crate) use load::Load;
pub(crate) use names::{is_a_persons, shown_user};
pub(crate) use request::Request;
pub(crate) use resources::Resources;
