//! Checks everything under `deploy/` with real programs. Run it with `scripts/deploy-test`.

#[path = "../stack/mod.rs"]
mod stack;
#[path = "../support/mod.rs"]
mod support;

mod inbox;
mod installing;
mod manifests;
mod node;
mod notes;
mod operator;
mod servers;

mod admission;
mod audit;
mod chart;
mod discovery;
mod kubeadm;
mod pod;
mod pushed;
mod routing;
mod rules;
mod scrape;
mod systemd;
