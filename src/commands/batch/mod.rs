//! What the commands that read saved logs to their end have in common.

mod apiservers;
mod files;
mod pairing;
mod reading;
mod review;

pub(super) use pairing::{Whereabouts, pair};
pub(super) use reading::Batch;
