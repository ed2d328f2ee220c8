//! One log's way from bytes to an exposition, all in memory.

use std::collections::HashSet;

use jiff::tz::TimeZone;
use once_cell::sync::Lazy;
use regex::Regex;

use crate::clock::Calendar;
use crate::config::Config;
use crate::input::{Arrival, Piece};
use crate::metrics::{Exposition, Extent, Recorder, Scope, Store, StoreView};
use crate::pipeline::{Pass, Pipeline};
use crate::state::{self, Encoder, Progress};
use crate::time::{Micros, SECOND};

/// The last day of 2025.
const NOW: Micros = 1_767_182_400 * SECOND;

pub(super) static CONFIG: Lazy<Config> = Lazy::new(|| {
    let text = r"
        networks: {documentation: [192.0.2.0/25, '2001:db8::/32']}
        limits: {label_bytes: 40, series_per_metric: 5}
        rules:
          - {name: quoted_total, pattern: 'err=(?<error>(?s-u:.*))'}
          - {name: elapsed_seconds, pattern: 'elapsed: (?<took>[^ ,]+)', value: took}
    ";
    Config::parse(text).expect("the configuration is valid")
});

const NAME: &str = "test";

pub(super) struct Reading {
    pipeline: Pipeline,
    store: Store,
    encoder: Encoder,
    journal: Vec<u8>,
    /// All that it was fed, from which a restart reads the unfinished line again.
    file: Vec<u8>,
}

impl Reading {
    /// The exposition for a log that comes in chunks. If it `restarts`, it does so after each, from
    /// a journal that has the chunk's second half as a change.
    pub(super) fn of(log: &[u8], chunk_size: usize, restarts: bool) -> String {
        let mut reading = Self::resume((Progress::default(), CONFIG.new_store()));
        for chunk in log.chunks(chunk_size) {
            if restarts {
                let (first, second) = chunk.split_at(chunk.len() / 2);
                reading.feed(first);
                reading.save();
                reading.feed(second);
                reading = reading.restart();
            } else {
                reading.feed(chunk);
            }
        }
        reading.finish()
    }

    pub(super) fn resume((progress, store): (Progress, Store)) -> Self {
        let calendar = Calendar::new(None, TimeZone::UTC, None);
        Self {
            pipeline: Pipeline::resume(progress.pipeline, calendar, CONFIG.line_bytes),
            store,
            encoder: Encoder::default(),
            journal: Vec::new(),
            file: Vec::new(),
        }
    }

    fn take(&mut self, piece: Piece) {
        let mut pass = Pass {
            now: NOW,
            rules: &CONFIG.rules,
            observer: &mut Recorder {
                store: &mut self.store,
                subnets: &CONFIG.subnets,
                is_counting: true,
            },
        };
        self.pipeline.take(piece, &mut pass);
    }

    pub(super) fn feed(&mut self, bytes: &[u8]) {
        self.file.extend_from_slice(bytes);
        self.take(Piece::Bytes {
            bytes,
            arrival: Arrival::Replayed,
            is_muted: false,
        });
    }

    fn save(&mut self) {
        let progress = Progress {
            pipeline: self.pipeline.state(),
            ..Progress::default()
        };
        let apiservers = [(NAME, progress, &mut self.store)].into_iter();
        let save = (self.encoder).encode(Extent::Changes, apiservers, &mut CONFIG.new_store());
        self.journal
            .extend(save.expect("the state can be saved").bytes);
    }

    /// Goes on from nothing but the journal and the file.
    pub(super) fn restart(mut self) -> Self {
        self.save();
        let read = state::read_journal(&self.journal, &CONFIG);
        let (mut restored, _) = read.expect("a saved state can be read");
        let saved = restored.apiservers.remove(NAME);
        let mut resumed = Self::resume(saved.expect("the apiserver was saved"));
        let unfinished = self.pipeline.decoder.unfinished_length() as usize;
        let again = self
            .file
            .split_off(self.file.len().saturating_sub(unfinished));
        resumed.file = self.file;
        resumed.feed(&again);
        resumed
    }

    pub(super) fn finish(mut self) -> String {
        // A new pipeline has not been told that this is a replay, whose times may be in the future.
        self.feed(b"");
        self.take(Piece::End { written: None });
        let view = StoreView {
            apiserver: Some(NAME.to_owned()),
            scopes: vec![
                Scope::Etcd,
                Scope::Log,
                Scope::State,
                Scope::Audit,
                Scope::Limits,
            ],
            store: self.store,
        };
        let mut text = Vec::new();
        (Exposition::new([view], true).write_text(&mut text)).expect("it is in memory");
        let text = String::from_utf8(text).expect("it is text");
        assert_valid(&text);
        text
    }
}

fn assert_valid(exposition: &str) {
    static SAMPLE: Lazy<Regex> = Lazy::new(|| {
        let label = r#"[a-z_]+="(?:[^"\\]|\\["\\n])+""#;
        Regex::new(&format!(r"^[a-z_]+\{{{label}(?:,{label})*\}}$")).expect("the pattern is valid")
    });
    let mut seen = HashSet::new();
    for line in exposition.lines().filter(|line| !line.starts_with('#')) {
        let (series, value) = line.rsplit_once(' ').expect("a sample has a value");
        assert!(SAMPLE.is_match(series), "not a sample: {line}");
        assert!(value.parse::<f64>().is_ok(), "not a number: {line}");
        assert!(seen.insert(series), "twice: {line}");
    }
}
