//! Logs that are read once, from their first byte to their last.
//!
//! [`search`] turns a command line into [`candidate`]s, by what an [`examiner`] finds in each file and
//! what [`names`] says of its path, which [`verdict`] weighs.
//!
//! [`mod@group`] sorts those into apiservers: [`copies`] takes out the
//! lines that are there twice, [`namesakes`] tells pods of one name apart, and [`order`] lines up the
//! files. Whatever is not read goes to [`aside`].

mod archive;
mod aside;
mod candidate;
mod copies;
mod examiner;
mod group;
mod names;
mod namesakes;
mod order;
mod saved_log;
mod search;
mod stack;
mod stretch;
mod verdict;

pub(crate) use aside::SetAside;
pub(crate) use examiner::{Content, Entries, EntriesSummary, Entry, Examiner, Identification};
pub(crate) use group::group;
pub(crate) use saved_log::{SavedFile, SavedLog};
pub(crate) use stack::Stack;
