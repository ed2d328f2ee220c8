//! Finds the programs that `scripts/install-tools` installs.

use std::env;
use std::path::PathBuf;

/// The path of a program from `scripts/install-tools`, such as `etcd/bin/etcd`.
pub fn tool(relative: &str) -> PathBuf {
    let variable = |name| env::var_os(name).map(PathBuf::from);
    let tools = variable("TOOLS_DIR").unwrap_or_else(|| {
        variable("XDG_CACHE_HOME")
            .unwrap_or_else(|| variable("HOME").expect("HOME is set").join(".cache"))
            .join("apiserver-log-exporter")
    });
    let path = tools.join(relative);
    assert!(
        path.exists(),
        "{} is missing: run scripts/install-tools",
        path.display()
    );
    path
}
