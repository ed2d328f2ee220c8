//! The serving binary against files that are written, rotated and deleted while it runs.

mod audit;
mod bounds;
mod copies;
mod etcd;
mod hangs;
mod health;
mod instances;
mod journal;
mod kills;
mod kubelet;
mod lines;
mod links;
mod manifest;
mod many_files;
mod node;
mod outages;
mod own_files;
mod past_runs;
mod probe;
mod problems;
mod reload;
mod restarts;
mod rotation;
mod secrets;
mod shares;
mod sidecars;
mod state;
#[path = "../support/mod.rs"]
mod support;
mod timing;
mod upgrades;
mod writes;
