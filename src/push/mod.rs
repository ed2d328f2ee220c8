//! Logs that are pushed over OTLP.
//!
//! The [`inbox`] sorts a request into one [`batch`] for each instance, leaves out what is [`seen`], and
//! writes the rest to the [`spool`] before the sender is answered. The reader finds them in the
//! [`queue`], and each instance's [`source`] merges its [`waiting`] batches by their times.

mod batch;
mod cursor;
mod finder;
mod inbox;
mod queue;
mod scratch;
mod seen;
mod source;
mod spool;
mod waiting;

#[cfg(any(test, fuzzing))]
pub(crate) use batch::sort_out;
pub(crate) use batch::{LARGEST_BODY, Refusal};
pub(crate) use inbox::Inbox;
pub(crate) use scratch::Scratch;
