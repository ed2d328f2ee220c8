//! The tests' encoder of OTLP requests.

#[path = "../../tests/support/otlp.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod borrowed;

pub use borrowed::*;
