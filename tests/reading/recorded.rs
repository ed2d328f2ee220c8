//! What holds for real apiservers of every version.

use crate::fixtures;
use crate::replay::{replay, summary};

/// All that a healthy start may show besides its state.
const HEALTHY: &[&str] = &[
    "records_total",
    "starts_total",
    "last_start_",
    "time_to_ready_",
    "startup_milestone_",
    "version_info",
    "signal_visible",
    "state_since_",
];

#[test]
fn a_healthy_start_raises_no_incident() {
    let mut starts = 0;
    for path in fixtures::logs(&["recorded"]) {
        let log = std::fs::read_to_string(&path).unwrap();
        let start = match path.file_stem().unwrap().to_str().unwrap() {
            "restart" => &log,
            // The faults begin after the first boot has added its endpoint.
            "apiserver" => {
                let evaluator = log.find("evaluator for: endpointslices").unwrap();
                &log[..evaluator + log[evaluator..].find('\n').unwrap()]
            }
            _ => continue,
        };
        let metrics = replay(start);
        metrics.assert(&[("starts_total", 1), ("time_to_ready_seconds_count", 1)]);
        let rest = summary(&metrics, HEALTHY);
        let is_ready = |state| rest == format!("state{{state=\"{state}\"}} 1\n");
        assert!(
            is_ready("ready") || is_ready("ready_unconfirmed"),
            "{path:?}: {rest}"
        );
        starts += 1;
    }
    assert!(starts >= 15);
}

#[test]
fn json_gives_the_same_events_as_text() {
    // Counts of records and times differ from one real run to the next.
    let left_out = [
        "records_",
        "last_",
        "state_since_",
        "time_to_ready_seconds_sum",
        "startup_",
        "etcd_client_",
    ];
    for name in ["bad-flag", "no-etcd", "port-in-use", "restart"] {
        let read = |format| {
            summary(
                &replay(fixtures::text(&format!(
                    "recorded/1.29.4-{format}/{name}.log"
                ))),
                &left_out,
            )
        };
        assert_eq!(read("json"), read("text"), "{name}");
    }
}
