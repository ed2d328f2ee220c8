//! The user's own rules.

mod rules;
mod sieve;

pub(crate) use rules::{MOST_LABELS, Rule, Rules};
