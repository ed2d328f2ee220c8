//! What is wrong with the apiserver's static pod manifest, and what its edits have changed.
//!
//! A manifest can hold secrets, so only names and line numbers leave this folder. `names.rs` decides what a name is.

mod faults;
mod file;
mod history;
mod inspection;
mod names;
mod outline;
mod pod;
#[cfg(test)]
mod tests;
mod tree;

pub(crate) use faults::ManifestFault;
pub(crate) use file::ManifestFile;
pub(crate) use history::{Edit, Finding, ManifestHistory};
pub(crate) use outline::Outline;
