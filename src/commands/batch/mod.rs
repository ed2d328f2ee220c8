//! What the commands that read saved logs to their end have in common.

mod files;
mod reading;

pub(super) use reading::Batch;
