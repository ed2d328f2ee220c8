//! Lines of etcd's.

use jiff::Timestamp;

pub const OWN: &str = "1a1a1a1a1a1a1a1a";
pub const PEER: &str = "2b2b2b2b2b2b2b2b";

/// `fields` is empty, or begins with a comma.
pub fn json(time: Timestamp, level: &str, message: &str, fields: &str) -> String {
    format!(
        r#"{{"level":"{level}","ts":"{time:.6}","caller":"etcdserver/server.go:1","msg":"{message}"{fields}}}"#
    ) + "\n"
}

pub fn slow_sync(time: Timestamp) -> String {
    json(time, "warn", "slow fdatasync", r#","took":"1.5s""#)
}

/// Of a read that took 600 ms, of which `step` took 400.
pub fn trace(time: Timestamp, key: &str, step: &str) -> String {
    let steps = format!(
        r#"["trace[7] 'get authentication metadata'  (duration: 90ms)","trace[7] '{step}'  (duration: 400ms)"]"#
    );
    let fields = format!(
        r#","detail":"{{range_begin:{key}; range_end:; }}","duration":"600ms","steps":{steps}"#
    );
    json(time, "info", "trace[7] range", &fields)
}

/// Names the cause, as a selector.
pub fn faults(cause: &str) -> String {
    format!("etcd_member_faults_total{{cause=\"{cause}\"}}")
}
