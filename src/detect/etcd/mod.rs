//! An etcd member's own log: its faults, its traces, who leads, and which peers it misses.
//!
//! [`news`] says what one line means, and a [`Member`] remembers it. Clients choose the keys and names in a
//! line, so only the start of a message and etcd's own fields are looked at. No key is kept, only its resource.

mod cause;
mod events;
mod leadership;
mod member;
mod news;
mod peers;
mod trace;

pub(crate) use cause::{Cause, EtcdEvent};
pub(crate) use member::{Member, Role};
pub(crate) use peers::{Departure, Peer};
pub(crate) use trace::Step;
