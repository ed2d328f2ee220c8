//! The pieces of a message's text that several detectors read.

pub(super) mod duration;
pub(super) mod failed_call;
pub(super) mod failed_list;
pub(super) mod message;
pub(super) mod phrases;
pub(super) mod resource;
pub(super) mod stored_object;
pub(super) mod user_agent;
