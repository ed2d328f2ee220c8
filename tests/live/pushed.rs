//! From a pushed line to a page, through the real exporter, Prometheus and Alertmanager.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::monitoring::{self, OTLP, expect, settle};
use crate::receiver::Receiver;
use crate::stack::{self, curl, same, wait_for};
use crate::support::otlp;

/// Pushes the death of an EKS instance, which was logged so many minutes ago. Returns the instance's name.
fn push_death(minutes: i64) -> String {
    let stream = format!("kube-apiserver-{minutes:032x}");
    let time = Timestamp::now() - SignedDuration::from_mins(minutes);
    let clock = time.strftime("%m%d %H:%M:%S%.6f");
    let line = format!(
        r#"E{clock}      10 run.go:72] "command failed" err="etcdserver: mvcc: database space exceeded""#
    );
    let record = otlp::record(time.as_microsecond(), line, json!({}));
    let body = otlp::request([(otlp::subscribed_stream(&stream), vec![record])]).to_string();
    let url = format!("http://{OTLP}/v1/logs");
    curl(&[&url, "--json", &body]).ok().unwrap();
    stream
}

#[test]
#[ignore = "needs root and the programs from scripts/install-tools"]
fn a_late_death_pages_like_a_prompt_one_and_a_backlog_does_not() {
    stack::isolated(|| {
        let directory = tempfile::tempdir().unwrap();
        let receiver = Receiver::start();
        let _programs = [
            monitoring::start_exporter_for_pushes(directory.path()),
            monitoring::start_alertmanager(directory.path()),
            monitoring::start_prometheus(directory.path()),
        ];
        let [backlog, late, prompt] = [3 * 24 * 60, 25, 0].map(push_death);
        expect("apiserver_log_fatal_events_total", 3);
        let page = |name| format!("critical ApiserverFatal live {name} etcd_full");
        let pages = BTreeSet::from([&late, &prompt].map(page));
        wait_for("both pages", || {
            let sent = receiver.sent_to("pager").into_iter().flatten();
            same(&sent.collect(), &pages)
        });
        let texts = receiver.latest_descriptions("pager");
        assert!(texts[0].ends_with("to your provider."), "{texts:?}");

        // The backlog's instance is dead too, and that must not even begin the wait for a page.
        let down = |name: &str| {
            format!(
                "count(apiserver_log_problem_duration_seconds{{problem='down', apiserver='{name}'}} > 0)"
            )
        };
        expect(&down(&late), 1);
        expect(&down(&prompt), 1);
        settle();
        assert_eq!(monitoring::total(&down(&backlog)), None);
        assert_eq!(monitoring::ever_fired(), pages);
    });
}
