//! Pushes recorded logs in every kind of disorder, on a clock that the test moves.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;
use tempfile::TempDir;

use crate::bytes::{Text, pattern};
use crate::clock::Calendar;
use crate::config::Config;
use crate::detect::{Milestone, State};
use crate::follow::{ApiserverStatus, Cause, Follower};
use crate::input::{Arrival, Inputs, Piece};
use crate::metrics::{Exposition, Metric, Recorder, Scope, Store, StoreView};
use crate::pipeline::{Pass, Pipeline};
use crate::push::Inbox;
use crate::state::{Encoder, StateDirectory};
use crate::time::{DAY, MILLISECOND, MINUTE, Micros, SECOND, TestClock};

type Totals = BTreeMap<String, f64>;

fn totals(store: Store) -> Totals {
    let view = StoreView {
        apiserver: None,
        scopes: vec![Scope::Log, Scope::State],
        store,
    };
    let mut text = Vec::new();
    Exposition::new([view], false)
        .write_text(&mut text)
        .unwrap();
    let total = |line: &str| {
        let (series, value) = line.rsplit_once(' ')?;
        let name = series.split('{').next()?;
        let is_total = ["_total", "_count", "_sum", "_bucket"]
            .iter()
            .any(|end| name.ends_with(end));
        Some((series.to_owned(), value.parse().ok()?)).filter(|it| is_total && it.1 != 0.0)
    };
    String::from_utf8(text)
        .unwrap()
        .lines()
        .filter_map(total)
        .collect()
}

fn calendar() -> Calendar {
    Calendar::new(Some(TimeZone::UTC), TimeZone::UTC, Some(2025))
}

/// The logs of one version's runs, one after the other.
struct Log(Vec<(Micros, String)>);

impl Log {
    fn all() -> Vec<(PathBuf, Self)> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/recorded");
        let entries = |path: &Path| {
            let mut paths =
                Vec::from_iter(fs::read_dir(path).unwrap().map(|it| it.unwrap().path()));
            paths.sort();
            paths
        };
        let versions = entries(&root).into_iter().filter(|path| path.is_dir());
        let read = |version: PathBuf| {
            let logs = entries(&version)
                .into_iter()
                .filter(|it| it.extension().unwrap() == "log");
            let mut texts = Vec::from_iter(logs.map(|path| fs::read_to_string(path).unwrap()));
            texts.sort_by_key(|text| text.lines().find_map(time_of).unwrap_or(Micros::MAX));
            (version, Self::of(&texts.concat()))
        };
        versions.map(read).collect()
    }

    /// As a container runtime stamps them, no two lines have the same time.
    fn of(text: &str) -> Self {
        let mut time = text.lines().find_map(time_of).unwrap() - 1;
        let line = |text: &str| {
            time = time_of(text).unwrap_or(0).max(time + 1);
            (time, text.to_owned())
        };
        Self(text.lines().map(line).collect())
    }

    fn replayed(&self) -> (Totals, State) {
        let config = Config::default();
        let mut store = config.new_store();
        let mut pipeline = Pipeline::resume(Default::default(), calendar(), config.line_bytes);
        let pass = &mut Pass {
            now: self.end(),
            rules: &config.rules,
            observer: &mut Recorder {
                store: &mut store,
                subnets: config.reading(0).subnets,
                is_counting: true,
            },
        };
        let stamped = |(time, text): &(Micros, String)| {
            format!(
                "{} stderr F {text}\n",
                Timestamp::from_microsecond(*time).unwrap()
            )
        };
        let text = String::from_iter(self.0.iter().map(stamped));
        let bytes = Piece::Bytes {
            bytes: text.as_bytes(),
            arrival: Arrival::Replayed,
            is_muted: false,
        };
        for piece in [bytes, Piece::End { written: None }] {
            pipeline.take(piece, pass);
        }
        (totals(store), pipeline.lifecycle().current_state.state)
    }

    fn end(&self) -> Micros {
        self.0.last().unwrap().0
    }
}

fn time_of(line: &str) -> Option<Micros> {
    if let Some(rest) = line.strip_prefix("{\"ts\":") {
        return Some((rest.split(',').next()?.parse::<f64>().ok()? * 1000.0) as Micros);
    }
    let (month, day, clock) = (line.get(1..3)?, line.get(3..5)?, line.get(6..21)?);
    let time: Timestamp = format!("2025-{month}-{day}T{clock}Z").parse().ok()?;
    Some(time.as_microsecond())
}

/// The parts of `serve` that pushed lines go through, without their threads and with no order window.
struct Exporter {
    follower: Follower,
    inbox: Arc<Inbox>,
    directory: StateDirectory,
    encoder: Encoder,
}

impl Exporter {
    fn start(state: &Path, clock: &TestClock) -> Self {
        let (config, directory) = (Config::default(), StateDirectory::open(state).unwrap());
        let saved = directory.load(&config);
        let mut follower =
            Follower::new(Inputs::default(), calendar(), config, saved, clock.clock());
        let doorbell = follower.doorbell.clone();
        let inbox = Inbox::open(state, Duration::ZERO, doorbell, clock.clock());
        let inbox = Arc::new(inbox.unwrap());
        follower.read_from(&inbox);
        Self {
            follower,
            inbox,
            directory,
            encoder: Encoder::default(),
        }
    }

    fn push(&self, lines: &[(Micros, String)]) {
        let record = |(time, text): &(Micros, String)| json!({"timeUnixNano": time * 1000, "body": {"stringValue": text}});
        let records = Vec::from_iter(lines.iter().map(record));
        let request = json!({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]});
        assert!(
            self.inbox
                .take(request.to_string().as_bytes(), true)
                .is_ok()
        );
    }

    fn read(&mut self) {
        while self.follower.round(Cause::Scrape).is_behind {}
    }

    fn save(&mut self) {
        let save = (self.follower).encode(&mut self.encoder, self.directory.next_extent());
        self.directory.write(save, false).unwrap();
    }
}

/// Batches of any length in any order, some of which repeat lines of others.
fn disorder(lines: usize, rng: &mut Rng) -> Vec<Range<usize>> {
    let (mut batches, mut start) = (Vec::new(), 0);
    let longest = lines.div_ceil(rng.usize(2..20));
    while start < lines {
        let end = lines.min(start + rng.usize(1..=longest));
        batches.push(start..end);
        if rng.u8(..5) == 0 {
            batches.push(start.saturating_sub(rng.usize(..9))..lines.min(end + rng.usize(..9)));
        }
        start = end;
    }
    match rng.u8(..3) {
        0 => rng.shuffle(&mut batches),
        1 => batches.reverse(),
        _ => batches.chunks_mut(4).for_each(|few| rng.shuffle(few)),
    }
    batches
}

/// Pushes the `batches` up to `longest_pause` apart, with saves and kills between them.
fn pushed(
    log: &Log,
    batches: &[Range<usize>],
    longest_pause: Micros,
    rng: &mut Rng,
) -> (Totals, State) {
    let (state, clock) = (TempDir::new().unwrap(), TestClock::at(log.end() + DAY));
    let mut exporter = Exporter::start(state.path(), &clock);
    for batch in batches {
        exporter.push(&log.0[batch.clone()]);
        exporter.read();
        clock.advance(rng.i64(0..longest_pause));
        exporter.read();
        match rng.u8(..8) {
            0 | 1 => exporter.save(),
            2 => {
                drop(exporter);
                exporter = Exporter::start(state.path(), &clock);
            }
            _ => {}
        }
    }
    for _ in 0..5 {
        exporter.read();
        clock.advance(MINUTE);
    }
    let status = exporter.follower.status().next().unwrap();
    (totals(status.metrics.store), status.current_state.state)
}

/// `SEEDS` asks for more than a few.
fn for_each_log_and_seed(check: impl Fn(&Log, &mut Rng) -> [(Totals, State); 2]) {
    let seeds = std::env::var("SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    for (path, log) in Log::all() {
        for seed in 0..seeds {
            let [(found, state), (expected, right_state)] = check(&log, &mut Rng::with_seed(seed));
            let pair = |series| (series, found.get(series), expected.get(series));
            let pairs = found.keys().chain(expected.keys()).map(pair);
            let wrong = Vec::from_iter(pairs.filter(|(_, found, expected)| found != expected));
            assert_eq!(
                (wrong, state),
                (vec![], right_state),
                "{path:?}, seed {seed}"
            );
        }
    }
}

#[test]
fn a_burst_of_disorder_gives_every_total_and_the_state_of_replay() {
    for_each_log_and_seed(|log, rng| {
        // The second of these is late, which begins the burst.
        let mut batches = vec![1..2, 0..1];
        let rest = disorder(log.0.len() - 2, rng).into_iter();
        batches.extend(rest.map(|batch| batch.start + 2..batch.end + 2));
        [
            pushed(log, &batches, 100 * MILLISECOND, rng),
            log.replayed(),
        ]
    });
}

/// Leaves out what is counted by the lines at hand, since a counter cannot be taken back.
fn without_verdicts((totals, state): (Totals, State)) -> (Totals, State) {
    let verdict = pattern(r#"cause="\w+"|^apiserver_log_fatal_events_total.*"#);
    let mut sums = Totals::new();
    for (series, total) in totals {
        if !["unclean_exits", "time_to_ready"]
            .iter()
            .any(|it| series.contains(it))
        {
            let series = verdict.replace(series.as_bytes(), b"");
            *sums.entry(series.lossy().into()).or_default() += total;
        }
    }
    (sums, state)
}

#[test]
fn batches_that_are_minutes_late_count_each_event_once() {
    for_each_log_and_seed(|log, rng| {
        let batches = disorder(log.0.len(), rng);
        [pushed(log, &batches, 5 * MINUTE, rng), log.replayed()].map(without_verdicts)
    });
}

const START: &str = "server.go:148] Version: v1.29.4";
const CLASSES: &str = "storage_scheduling.go:111] all system priority classes are created";
const STOP: &str = "controller.go:128] Shutting down kubernetes service endpoint reconciler";
const CHATTER: &str = "handler.go:1] it lives";

/// Pushes each batch of records, which are given with their seconds, and lets `pause` pass after it.
fn status_after(batches: &[&[(i64, &str)]], pause: Micros) -> ApiserverStatus {
    let began = time_of("I0302 10:00:00.000000").unwrap();
    let (state, clock) = (TempDir::new().unwrap(), TestClock::at(began + 30 * MINUTE));
    let mut exporter = Exporter::start(state.path(), &clock);
    let line = |&(second, record): &(i64, &str)| {
        let time = began + second * SECOND;
        let stamp = Timestamp::from_microsecond(time).unwrap();
        (
            time,
            format!("I{}       1 {record}", stamp.strftime("%m%d %H:%M:%S%.6f")),
        )
    };
    for batch in batches {
        exporter.push(&Vec::from_iter(batch.iter().map(line)));
        exporter.read();
        clock.advance(pause);
        exporter.read();
    }
    clock.advance(2 * MINUTE);
    exporter.read();
    exporter.follower.status().next().unwrap()
}

#[test]
fn a_stop_that_is_only_late_is_no_unclean_exit_and_no_lost_run() {
    let runs: [&[_]; 2] = [&[(0, START), (1, CLASSES)], &[(60, START), (61, CLASSES)]];
    let mishaps = |status: ApiserverStatus| {
        let unclean_exits = status.metrics.store.total(Metric::UncleanExits);
        (unclean_exits, status.judgement.lost_starts)
    };
    assert_eq!(mishaps(status_after(&runs, 45 * SECOND)), (1, 1));
    let with_the_stop = [runs[0], runs[1], &[(50, STOP)]];
    assert_eq!(mishaps(status_after(&with_the_stop, 45 * SECOND)), (0, 0));
}

#[test]
fn a_start_that_is_later_than_the_history_reaches_counts_but_is_not_taken_to_go_on() {
    let long = format!("{CHATTER}{}", "!".repeat(4000));
    let mut rest = Vec::from_iter((1..400).map(|second| (second, &*long)));
    let ready = format!("{CLASSES}{long}");
    rest[5].1 = &ready;
    let status = status_after(&[&rest, &[(0, START)]], 5 * SECOND);
    assert_eq!(status.metrics.store.total(Metric::Starts), 1);
    assert_eq!(status.current_state.state, State::Unknown);
}

#[test]
fn a_history_that_is_thinned_out_still_knows_its_run() {
    let long = format!("{CHATTER}{}", "!".repeat(4000));
    let mut run = Vec::from_iter((1..900).map(|second| (second, &*long)));
    (run[5].1, run[6].1) = (START, CLASSES);
    let status = status_after(&[&run, &[(901, CHATTER)], &[(900, STOP)]], 5 * SECOND);
    let counts = [Metric::Starts, Metric::Shutdowns].map(|it| status.metrics.store.total(it));
    assert_eq!(
        (counts, status.current_state.state),
        ([1, 1], State::Stopped)
    );
    assert!(status.runs.latest().time_to(Milestone::Ready).is_some());
}

#[test]
fn each_death_counts_once_though_the_history_has_no_room_for_the_starts_between_them() {
    let run = |minute| {
        let header = |second| format!("0302 10:{minute:02}:{second:02}.000000       1");
        let (start, chatter, death) = (header(0), header(1), header(2));
        let long = "x".repeat(300_000);
        format!("I{start} {START}-{long}\nI{chatter} {CHATTER}\nF{death} server.go:1] it dies\n")
    };
    let log = Log::of(&String::from_iter((0..8).map(run)));
    let runs_and_deaths = |result| {
        let (totals, _) = without_verdicts(result);
        ["apiserver_log_starts_total", ""].map(|series| totals.get(series).copied())
    };
    assert_eq!(runs_and_deaths(log.replayed()), [Some(8.0); 2]);
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let batches = disorder(log.0.len(), rng);
        let found = runs_and_deaths(pushed(&log, &batches, MINUTE, rng));
        assert_eq!(found, [Some(8.0); 2], "seed {seed}: {batches:?}");
    }
}
