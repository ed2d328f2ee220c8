//! What the commands that read saved logs to their end have in common.

mod apiservers;
mod files;
mod reading;
mod review;

pub(super) use reading::Batch;
