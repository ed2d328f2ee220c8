//! The tests' stand-in for an apiserver's port.

#[path = "../../tests/support/port.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod borrowed;

pub use borrowed::*;
