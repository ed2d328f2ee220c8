//! Runs the real binary and reads its metrics. Shared by the test binaries.

#![allow(
    dead_code,
    unused_imports,
    reason = "each test binary uses its own part"
)]

pub mod audit;
pub mod certificates;
pub mod client;
pub mod etcd;
mod exporter;
mod files;
mod grafana;
mod json;
pub mod klog;
mod metrics;
mod mount;
pub mod otlp;
pub mod port;
pub mod process;
pub mod recorded;
pub mod reference;
pub mod secrets;
mod waiting;

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use exporter::{Exporter, PAGES, get, peak_memory, wait_for_page, wait_for_state};
pub use files::{COMPRESSIONS, append, compressed, gzipped, open, set_mode};
pub use grafana::{panels, substitute};
pub use json::{items, text};
pub use metrics::Metrics;
pub use mount::Mount;
pub use waiting::{eventually, poll, same, wait_for};

pub const BINARY: &str = env!("CARGO_BIN_EXE_apiserver-log-exporter");

/// A file of this repository.
pub fn repository(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

/// The binary, in a zone that does not depend on the machine. Its default state is new, and not in the home.
pub fn command() -> Command {
    let mut command = Command::new(BINARY);
    command.env("TZ", "UTC");
    let state = format!(
        "{}/state-{:x}",
        env!("CARGO_TARGET_TMPDIR"),
        fastrand::u64(..)
    );
    command.env("XDG_STATE_HOME", state);
    command
}

/// The binary, as a user whom a file's mode can stop. Root reads anything, so root runs it as
/// nobody, from a copy in `directory`, because nobody may not reach the build directory.
pub fn unprivileged_command(directory: impl AsRef<Path>) -> Command {
    const NOBODY: u32 = 65534;
    if !rustix::process::geteuid().is_root() {
        return command();
    }
    set_mode(&directory, 0o755);
    let copy = directory.as_ref().join("exporter");
    // Another process makes the copy, since a descriptor that a fork inherits would keep it busy.
    let copied = Command::new("cp").arg(BINARY).arg(&copy).status();
    assert!(copied.unwrap().success());
    set_mode(&copy, 0o755);
    let mut command = Command::new(copy);
    command.env("TZ", "UTC").uid(NOBODY).gid(NOBODY);
    command
}

/// What `replay` prints for these files and directories.
#[track_caller]
pub fn replayed(logs: impl IntoIterator<Item: AsRef<OsStr>>) -> Metrics {
    Metrics::parse(&process::run(command().arg("replay").args(logs)))
}
