//! Each fixture against the `.golden` file beside it. `UPDATE_GOLDEN=1` rewrites those.

use std::fs;
use std::path::Path;

use crate::fixtures::{self, WRITTEN};
use crate::replay::{replay, summary};
use crate::support::{Exporter, reference};

fn golden(log: &Path) -> String {
    fs::read_to_string(log.with_extension("golden")).unwrap_or_default()
}

fn assert_golden(folders: &[&str], left_out: &[&str]) {
    for log in fixtures::logs(folders) {
        let found = summary(&replay(fs::read(&log).unwrap()), left_out);
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            fs::write(log.with_extension("golden"), &found).unwrap();
        }
        let (log, expected) = (log.display(), golden(&log));
        assert!(
            found == expected,
            "{log} gives\n{found}\nand not\n{expected}"
        );
    }
}

#[test]
fn written_logs_give_their_golden_metrics() {
    assert_golden(WRITTEN, &[]);
}

#[test]
fn recorded_logs_give_their_golden_metrics() {
    assert_golden(&["recorded"], &["last_", "state_since_"]);
}

/// Times are left out, because a served log has no `--year` and is never ahead of the clock.
#[test]
fn serving_gives_the_same_values_as_replay() {
    let serve = |log: &Path| {
        let replayed = replay(fs::read(log).unwrap());
        let mut left_out = vec!["last_", "state_since_", "exporter_"];
        // Only a running exporter judges problems.
        left_out.extend(["problem_", "recent_", "lost_starts", "tls_handshake_surge"]);
        left_out.extend(["serving", "not_serving_", "etcd_member_info"]);
        // A check that failed in an old log has long expired by the exporter's clock.
        if replayed.sum("failing_check").is_some() {
            left_out.extend(["state", "failing_check"]);
        }
        let expected = summary(&replayed, &left_out);
        let exporter = Exporter::start(&[format!(
            "--log.path={}",
            glob::Pattern::escape(log.to_str().unwrap())
        )]);
        crate::support::eventually(|| {
            let found = summary(&exporter.scrape(), &left_out);
            (found == expected).then_some(()).ok_or(format!(
                "{} gives\n{found}\nand not\n{expected}",
                log.display()
            ))
        });
    };
    // Some wait out the quiet time after which a start is known to be ready, so many run at once.
    for logs in fixtures::logs(&[WRITTEN, &["recorded"]].concat()).chunks(48) {
        std::thread::scope(|scope| {
            for log in logs {
                scope.spawn(|| serve(log));
            }
        });
    }
}

/// These need a probe or a boot, so the tests in `tests/following/outages.rs` show them.
const NEVER_LOGGED: &[&str] = &["hung", "liveness_kill", "node_reset"];

/// A new metric or label value needs a fixture. The reference page lists them all.
#[test]
fn the_golden_files_show_every_metric_and_listed_label_value() {
    let shown: String = fixtures::logs(WRITTEN)
        .iter()
        .map(|log| golden(log))
        .chain(crate::etcd::examples().map(|log| summary(&replay(log), &[])))
        .collect();
    let metrics: Vec<_> = reference::metrics()
        .into_iter()
        .skip_while(|metric| metric.section != "What the apiserver logged")
        .filter(|metric| !metric.name.starts_with("exporter_"))
        .collect();
    assert!(metrics.len() > 30);
    for reference::Metric { name, labels, .. } in metrics {
        let series: Vec<_> = shown
            .lines()
            .filter(|line| line.starts_with(name))
            .collect();
        assert!(!series.is_empty(), "no fixture shows {name}");
        for (label, values) in labels {
            // A dependency shares its list of reasons with webhooks, whose series must show them all.
            if name.contains("dependency") && label == "reason" {
                continue;
            }
            for value in values.iter().filter(|value| !NEVER_LOGGED.contains(value)) {
                let pair = format!("{label}=\"{value}\"");
                assert!(
                    series.iter().any(|line| line.contains(&pair)),
                    "no fixture shows {name} with {pair}"
                );
            }
        }
    }
}
