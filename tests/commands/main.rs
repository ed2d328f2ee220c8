//! `report`, `backfill`, `check`, `completions` and the status page, through the real binary.
//!
//! The ignored tests need other programs. `scripts/command-test` runs them.

#[path = "../support/mod.rs"]
mod support;

mod agreement;
mod archives;
mod audit;
mod backfill;
mod bad_archives;
mod browser;
mod check;
mod completions;
mod contents;
mod copies;
mod directories;
mod kernel_log;
mod log_level;
mod logs;
mod mistakes;
mod namesakes;
mod open_metrics;
mod packing;
mod page;
mod post_mortem;
mod prometheus;
mod readme;
mod report;
mod running;
mod samples;
mod set_aside;
mod streamed_lists;
mod streams;
mod terminal;
