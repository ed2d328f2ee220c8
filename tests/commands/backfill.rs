//! What `backfill` prints.

use crate::logs::*;
use crate::open_metrics::Samples;
use crate::running::*;
use crate::support::command;

fn backfill(log: &str, flags: &[&str]) -> Samples {
    let folder = Folder::new();
    Samples::parse(&output(
        &[&["backfill", &folder.write("a.log", log)], flags].concat(),
    ))
}

#[test]
fn a_series_is_zero_before_its_first_event_and_lasts_past_the_end() {
    let log = [
        start(0, "v1.17.0"),
        tls(70, "10.0.0.1"),
        tls(75, "10.0.0.2"),
        fatal(200, "gone"),
    ];
    let samples = backfill(&log.concat(), &["--step=1m"]);
    assert_eq!(
        samples.of(&["errors_total", "10.0.0.0/24"]),
        [(60, 0), (120, 2), (180, 2), (240, 2), (300, 2)]
    );
    assert_eq!(samples.of(&["starts_total"])[..2], [(-60, 0), (0, 1)]);
    let deaths = samples.of(&["fatal_events_total", "other"]);
    assert_eq!(deaths[deaths.len() - 3..], [(180, 0), (240, 1), (300, 1)]);
    let died = EPOCH as u32 + 200;
    let last_death = samples.of(&["last_fatal_timestamp"]);
    assert_eq!(last_death, [(240, died), (300, died)]);
    assert_eq!(samples.of(&["last_fatal_info"]), [(240, 1), (300, 1)]);
}

#[test]
fn every_series_of_a_real_log_is_sampled_at_every_step() {
    let samples = Samples::parse(&output(&["backfill", EXAMPLE]));
    let counters = samples.0.iter().filter(|(series, _)| {
        ["_total{", "_bucket{", "_count{", "_sum{"]
            .iter()
            .any(|ending| series.contains(ending))
    });
    assert!(counters.clone().count() > 100);
    for (series, points) in counters {
        assert_eq!(points[0].1, 0.0, "{series}");
        assert!(
            points.is_sorted_by(|a, b| b.0 - a.0 == 15 && a.1 <= b.1),
            "{series}"
        );
    }
}

#[test]
fn a_gauge_stops_when_it_no_longer_holds() {
    let log = [start(1, "v1.30.0"), shutdown(50), start(130, "v1.31.0")];
    let samples = backfill(&log.concat(), &["--step=60"]);
    assert_eq!(samples.of(&["v1.30.0"]), [(60, 1), (120, 1)]);
    assert_eq!(samples.of(&["v1.31.0"]), [(180, 1), (240, 1)]);
}

#[test]
fn a_window_keeps_earlier_gauges_but_not_earlier_counts() {
    let log = [
        start(0, "v1.17.0"),
        tls(5, "10.0.0.1"),
        tls(610, "10.0.0.1"),
        tls(900, "10.0.0.1"),
    ];
    let flags = [
        "--step=1m",
        "--since=2024-03-05 10:10",
        "--until=2024-03-05T10:15:00Z",
    ];
    let samples = backfill(&log.concat(), &flags);
    assert_eq!(samples.of(&["10.0.0.0/24"]), [(600, 0), (660, 1), (720, 1)]);
    assert_eq!(samples.of(&["v1.17.0"]), [(660, 1), (720, 1)]);
}

#[test]
fn the_year_and_the_zone_place_a_bare_log() {
    let log = "I0305 11:00:01.000000       1 server.go:1] Version: v1.30.0\n";
    let samples = backfill(log, &["--year=2024", "--log.timezone=Europe/Berlin"]);
    assert_eq!(samples.of(&["starts_total"]), [(0, 0), (15, 1), (30, 1)]);
}

#[test]
fn apiservers_share_families_and_labels_are_escaped() {
    let folder = Folder::new();
    let (a, b) = (
        folder.write("a\"\\.log", &tls(1, "10.0.0.1")),
        folder.write("b.log", &tls(99, "10.0.0.1")),
    );
    let samples = Samples::parse(&output(&["backfill", "--label", "cluster=x\"y", &a, &b]));
    assert_eq!(
        samples.of(&[r#"a\"\\.log""#, "subnet", r#"cluster="x\"y""#])[1],
        (15, 1)
    );
    assert_eq!(samples.of(&["b.log", "subnet"])[1], (105, 1));
}

#[test]
fn a_clock_that_steps_back_loses_nothing_and_is_reported() {
    let folder = Folder::new();
    let log = folder.write(
        "a.log",
        &[tls(3600, "10.0.0.1"), tls(0, "10.0.0.1")].concat(),
    );
    let ran = run(&["backfill", &log]);
    assert_says(&ran.stderr, &["steps back", "1 record"]);
    assert_eq!(
        Samples::parse(&ran.stdout).of(&["subnet"]),
        [(3585, 0), (3600, 2), (3615, 2)]
    );
}

#[test]
fn what_cannot_work_is_refused_with_its_cure() {
    let folder = Folder::new();
    let year = folder.write(
        "a.log",
        &[tls(0, "10.0.0.1"), tls(365 * 86400, "10.0.0.1")].concat(),
    );
    assert_says(
        &refusal(&["backfill", &year]),
        &["365.0 d", "2,102,400 steps", "--step 316s", "--since"],
    );
    for step in ["0", "500ms", "1.5s", "25h", "soon"] {
        assert_says(
            &refusal(&["backfill", "--step", step, EXAMPLE]),
            &["--step", "from 1s to 24h"],
        );
    }
    for label in ["reason=x", "detail=x", "le=1", "apiserver=x", "cluster=b"] {
        assert_says(
            &refusal(&["backfill", "--label=cluster=a", "--label", label, EXAMPLE]),
            &["that name is taken"],
        );
    }
    assert_says(
        &refusal(&["backfill", "--label=1=2", EXAMPLE]),
        &["NAME=VALUE"],
    );
    let ran = Ran::of(
        command()
            .args(["backfill", EXAMPLE])
            .env("TMPDIR", folder.path("none")),
    );
    assert_says(
        &ran.stderr,
        &["error: cannot use a temporary file", "TMPDIR"],
    );
    assert_says(
        &run(&["backfill", "--step=10m", EXAMPLE]).stderr,
        &["above 5m"],
    );
}

#[test]
fn etcds_log_has_samples_of_its_own_metrics_only() {
    let at = |second| jiff::Timestamp::from_second(EPOCH + second).unwrap();
    let log = [70, 75, 200].map(|second| crate::support::etcd::slow_sync(at(second)));
    let samples = backfill(&log.concat(), &["--step=1m"]);
    assert_eq!(
        samples.of(&["faults_total", "slow_disk"]),
        [(60, 0), (120, 2), (180, 2), (240, 3), (300, 3)]
    );
    assert!(
        samples
            .0
            .iter()
            .all(|(series, _)| series.contains("etcd_member"))
    );
}
