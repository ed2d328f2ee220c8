//! The lines that mark the steps of an apiserver's life.

use crate::scenario::time;
use crate::support::klog;

/// The second at which a line comes, and its text from the name of its Go file on.
pub type Line<'a> = (usize, &'a str);

pub const START: Line = (0, "server.go:150] Version: v1.34.3");
pub const CLASSES: Line = (
    2,
    "storage_scheduling.go:111] all system priority classes are created successfully or already exist.",
);
pub const ENDPOINT: &str =
    r#"lease.go:265] Resetting endpoints for master service "kubernetes" to [192.0.2.1]"#;
pub const SHUTDOWN: &str =
    "controller.go:128] Shutting down kubernetes service endpoint reconciler";
pub const DEATH: &str = "hooks.go:204] PostStartHook \"a\" failed: b";

/// The whole line, without a newline.
pub fn klog((second, text): Line) -> String {
    let severity = if text == DEATH { 'F' } else { 'I' };
    klog::record(time(second), severity, text)
}
