//! An apiserver's lines, as klog and a container runtime write them.

use jiff::Timestamp;

/// The time as klog's header has it, in UTC.
pub fn clock(time: Timestamp) -> String {
    time.strftime("%m%d %H:%M:%S%.6f").to_string()
}

/// A record without its newline. `text` runs from the name of the Go file on.
pub fn record(time: Timestamp, severity: char, text: &str) -> String {
    format!("{severity}{}       1 {text}", clock(time))
}

pub fn line(time: Timestamp, severity: char, file: &str, message: &str) -> String {
    record(time, severity, &format!("{file}:1] {message}")) + "\n"
}

/// What a container runtime puts before a whole line.
pub fn cri_prefix(time: Timestamp) -> String {
    format!("{time:.9} stderr F ")
}

/// Wraps each line as a container runtime does.
pub fn cri(time: Timestamp, lines: &str) -> String {
    let prefix = cri_prefix(time);
    let wrap = |line| format!("{prefix}{line}\n");
    lines.lines().map(wrap).collect()
}
