//! The HTTP server of the real binary: endpoints, `--web.config.file`, and clients that misbehave.

#[path = "../support/mod.rs"]
mod support;

mod setup;

mod addresses;
mod bad_settings;
mod basic_auth;
mod endpoints;
mod slow_clients;
mod tls;
