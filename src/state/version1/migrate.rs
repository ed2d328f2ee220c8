//! Turns version 1 into today's schema.

use super::runs::runs;
use super::schema as old;
use super::unfinished::unfinished;
use crate::bytes::checksum;
use crate::config::Config;
use crate::detect::{Announced, Process, Saved};
use crate::state::restored::Restored;
use crate::state::scalars::Time;
use crate::state::schema as new;

/// Version 1 knew an incident, and each of its wordings, by its place in this table.
const INCIDENTS: [(&str, &[&str]); 6] = [
    (
        "request_timeouts_total",
        &["post-timeout", "response", "request"],
    ),
    ("recovered_panics_total", &["observed", "handler", "server"]),
    ("decryption_failures_total", STORAGE_WORDINGS),
    ("conversion_webhook_failures_total", STORAGE_WORDINGS),
    ("watch_terminations_total", &["forced", "how"]),
    (
        "etcd_client_errors_total",
        &["client", "request", "watch", "cacher", "reflector"],
    ),
];
const STORAGE_WORDINGS: &[&str] = &["transformer", "cacher", "reflector", "request"];
/// The incidents from this place on have a label.
const FIRST_LABELLED: usize = 3;

/// `state` is the text under the checksum.
pub(crate) fn read(state: &str, config: &Config) -> serde_json::Result<Restored> {
    let state: old::State = serde_json::from_str(state)?;
    let mut restored = Restored::empty(config);
    for text in state.apiservers {
        let mut apiserver: old::Apiserver = serde_json::from_str(text.get())?;
        let name = std::mem::take(&mut apiserver.name);
        let metrics = std::mem::take(&mut apiserver.tally.metrics);
        let (saved, store) = restored.entry(&name, config);
        *saved = progress(apiserver, &metrics).into();
        metrics
            .into_iter()
            .for_each(|metric| store.import(metric.into()));
    }
    (state.metrics.into_iter()).for_each(|metric| restored.own.import(metric.into()));
    Ok(restored)
}

fn progress(apiserver: old::Apiserver, metrics: &[new::Metric]) -> new::Progress {
    let (tally, bookmark) = (apiserver.tally, apiserver.bookmark);
    let old::Progress {
        carry,
        memory,
        steady,
        last_event_time,
        undated_fatal,
    } = tally.progress;
    let (earlier_runs, run) = runs(&memory.lifecycle, tally.deaths, metrics);
    let journal_cursor = apiserver
        .journal_cursor
        .map(|cursor| ("journal".to_owned(), cursor));
    new::Progress {
        logs: bookmark.lineages.into_iter().map(log).collect(),
        container: bookmark.container,
        cursors: journal_cursor.into_iter().collect(),
        is_muted: tally.is_muted,
        format: format(&carry),
        unfinished: unfinished(carry),
        clock: new::Clock {
            last_event_time,
            last_reading: steady.last_reading,
            correction: steady.correction,
        },
        earlier_runs,
        doubtful_run: None,
        run,
        has_undated_death: undated_fatal.is_some(),
        process: process(memory.lifecycle),
        bursts: (memory.echoes.iter().enumerate())
            .flat_map(|(place, burst)| bursts(place, burst, metrics))
            .collect(),
        lone_parts: memory.lone_parts,
        ..new::Progress::default()
    }
}

fn log(lineage: old::Lineage) -> new::Log {
    let file = |file: old::File| new::File {
        inode: file.identity.inode,
        born: file.identity.born,
        size: file.stamp.size,
        modified: file.stamp.modified,
        ..file.unchanged
    };
    new::Log {
        directory: lineage.home.directory,
        base: lineage.home.base,
        pattern: lineage.pattern,
        files: lineage.files.into_iter().map(file).collect(),
    }
}

fn format(carry: &old::Carry) -> new::Format {
    let layout = match carry.is_document {
        _ if !carry.csv_header.0.is_empty() => Some("csv"),
        Some(true) => Some("json_document"),
        Some(false) => Some("lines"),
        None => None,
    };
    new::Format {
        has_audit_events: false,
        has_records: carry.has_records,
        has_headers: carry.header_depth.is_some(),
        is_json: carry.is_json,
        has_named_apiserver: carry.has_named_apiserver,
        alias: None,
        is_etcds: false,
        has_heard_etcd: false,
        cut_event: None,
        has_line_ends: [false; 2],
        instance: None,
        file: new::FileFormat {
            has_ended: carry.tail_ended_a_file,
            encoding: carry.transcoder.encoding.clone(),
            layout: layout.map(str::to_owned),
            csv_header: carry.csv_header.clone(),
            has_line_feeds: carry.has_line_feeds,
            envelope: None,
            prefixes: carry.prefixes.clone(),
            has_records: carry.has_records,
            header_depth: carry.header_depth,
            began_as_binary: carry.began_as_binary,
            in_other_section: carry.in_other_section,
            dump_section: None,
        },
    }
}

fn process(lifecycle: old::Lifecycle) -> new::Process {
    let run = lifecycle.run;
    let evidence = Process {
        pid: run.pid,
        writer_pid: run.writer,
        began: run.began.map(Time::get),
        is_shared: run.shared,
        has_worked: run.has_worked,
        announced: Announced {
            flags: run.flags_seen,
            host: run.host_seen,
            version: run.version_seen,
            serving: run.serving,
        },
        minor_version: run.minor_version,
        is_verbose: run.is_verbose,
        readiness: run.readiness,
        last_words: Saved::load(run.death),
        etcd_trouble: Saved::load(run.etcd_trouble),
        follows_unclean_exit: run.follows_unclean_exit,
        ..Process::default()
    };
    new::Process {
        evidence,
        quotes_remote_text: lifecycle.quotes_remote_text,
    }
}

/// A burst within the table has no label, but its lines were counted, so its metric has that label. One past
/// the table's end has a key: its incident's place plus its label's checksum. Either way, every
/// candidate gets the burst, and only the right one will fit its further lines.
fn bursts(place: usize, burst: &old::Burst, metrics: &[new::Metric]) -> Vec<new::Burst> {
    let of_incident = |incident: usize, labels| {
        let (metric, names) = INCIDENTS[incident];
        let wordings = names.iter().map(|name| name.to_string());
        let wordings = wordings.zip(burst.wordings.iter().copied());
        new::Burst {
            metric: metric.to_owned(),
            labels: Some(labels),
            wordings: wordings.collect(),
            last: burst.last,
            has_other_clock: names[0] == "client" && burst.wordings.first() > Some(&0),
        }
    };
    if burst.wordings.is_empty() {
        Vec::new()
    } else if place < FIRST_LABELLED {
        vec![of_incident(place, 0)]
    } else if let Some((name, _)) = INCIDENTS.get(place) {
        let own = metrics.iter().filter(|metric| metric.name.ends_with(name));
        let series = own.flat_map(|metric| &metric.series);
        let labels = series.filter_map(|(labels, _)| labels.first());
        (labels.map(|label| of_incident(place, checksum(label.as_bytes())))).collect()
    } else {
        let keyed = |incident| of_incident(incident, burst.key.wrapping_sub(incident as u32));
        (FIRST_LABELLED..INCIDENTS.len()).map(keyed).collect()
    }
}
