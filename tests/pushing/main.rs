//! Logs that are pushed over OTLP to the serving binary.

mod audit;
#[allow(dead_code, reason = "the tests of the web server use the rest")]
#[path = "../web/client.rs"]
mod client;
mod once_each;
mod order;
mod protocol;
mod python;
mod receiver;
mod senders;
#[path = "../support/mod.rs"]
mod support;
