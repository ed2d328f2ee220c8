//! Runs real programs for a test, in a network namespace that has only loopback.
//!
//! Include it with `#[path = "../stack/mod.rs"] mod stack;`, beside `support`, then:
//!
//! ```ignore
//! stack::isolated(|| {
//!     let cluster = stack::Cluster::new("1.34");
//!     let _etcd = cluster.start_etcd();
//!     let _apiserver = cluster.start_apiserver(&[]);
//!     assert_eq!(cluster.request("GET", "/version", None).status, 200);
//! });
//! ```

// Each test crate uses its own part of this module.
#![allow(dead_code, unused_imports)]

mod cluster;
mod http;
mod namespace;
mod pki;
mod tools;

pub use cluster::{ADMIN, API_ADDRESS, API_URL, Cluster, TOKEN};
pub use http::{Response, curl};
pub use namespace::isolated;
pub use tools::tool;

pub use crate::support::process::{Process, run};
pub use crate::support::{same, wait_for};
