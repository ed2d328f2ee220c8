//! How logs are read: every format, metric and kind of death, through the real binary.

mod audit;
mod authors;
mod bad_input;
mod clocks;
mod configuration;
mod details;
mod envelopes;
mod etcd;
mod fixtures;
mod forgery;
mod golden;
mod instances;
mod lifecycle;
mod limits;
mod minikube;
mod newest_first;
mod readiness;
mod recorded;
mod replay;
mod resaved;
mod scenario;
mod states;
#[path = "../support/mod.rs"]
mod support;
mod systemd;
mod tables;
mod warnings;
