//! What the commands that read saved logs to their end have in common.

mod apiservers;
mod examiner;
mod files;
mod identifier;
mod kubelets;
mod marks;
mod opening;
mod pairing;
mod progress;
mod reading;
mod reversal;
mod review;
mod walk;

pub(super) use pairing::{Whereabouts, pair};
pub(super) use reading::Batch;
