//! The apiservers in one saved log, each with a pipeline of its own.

use std::collections::BTreeMap;

use crate::config::Config;
use crate::detect::Observer;
use crate::input::{Arrival, Piece};
use crate::pipeline::{Pass, Pipeline, has_records, instance_label};
use crate::time::{Clock, Micros};

/// What is left when an apiserver's lines have been read.
pub(in crate::commands) struct Finished<O> {
    /// The `apiserver` label.
    pub name: String,
    pub observer: O,
    pub pipeline: Pipeline,
    pub truncated_lines: u64,
}

pub(super) struct Apiservers<'a, O> {
    config: &'a Config,
    new_pipeline: &'a dyn Fn() -> Pipeline,
    begin: &'a dyn Fn() -> O,
    now: Micros,
    /// It is given the whole log, and sets the others' lines aside.
    first: (Pipeline, O),
    others: BTreeMap<String, (Pipeline, O)>,
    /// The first instance for which the limit had no room.
    pub left_out: Option<Vec<u8>>,
}

impl<'a, O: Observer> Apiservers<'a, O> {
    pub(super) fn new(
        config: &'a Config,
        new_pipeline: &'a dyn Fn() -> Pipeline,
        begin: &'a dyn Fn() -> O,
    ) -> Self {
        let mut first = new_pipeline();
        first.decoder.expect_several_instances(true);
        Self {
            config,
            new_pipeline,
            begin,
            now: Clock::system().wall(),
            first: (first, begin()),
            others: BTreeMap::new(),
            left_out: None,
        }
    }

    pub(super) fn first(&mut self) -> &mut Pipeline {
        &mut self.first.0
    }

    pub(super) fn take(&mut self, piece: Piece) {
        let (config, now, rules) = (self.config, self.now, &self.config.rules);
        let give = |(pipeline, observer): &mut (Pipeline, O), piece: Piece| {
            pipeline.take(
                piece,
                &mut Pass {
                    now,
                    rules,
                    observer,
                },
            )
        };
        give(&mut self.first, piece);
        for (instance, bytes) in self.first.0.decoder.take_set_aside() {
            let key = instance_label("", &instance);
            if !self.others.contains_key(&key) && has_records(&bytes, config.line_bytes) {
                if 1 + self.others.len() < config.apiservers {
                    let apiserver = ((self.new_pipeline)(), (self.begin)());
                    self.others.insert(key.clone(), apiserver);
                } else {
                    self.left_out.get_or_insert(instance);
                }
            }
            if let Some(other) = self.others.get_mut(&key) {
                let piece = Piece::Bytes {
                    bytes: &bytes,
                    arrival: Arrival::Replayed,
                    is_muted: false,
                };
                give(other, piece);
            }
        }
        if let Some(piece) = piece.for_every_instance() {
            self.others
                .values_mut()
                .for_each(|other| give(other, piece));
        }
    }

    /// In the order of their labels. A log with one instance keeps its `label`.
    pub(super) fn finish(self, label: &str) -> Vec<Finished<O>> {
        let is_shared = !self.others.is_empty() || self.left_out.is_some();
        let own = self.first.0.decoder.instance().filter(|_| is_shared);
        let first = (
            own.map(|own| instance_label("", own)).unwrap_or_default(),
            self.first,
        );
        let finish = |(key, (mut pipeline, observer)): (String, (Pipeline, O))| Finished {
            name: format!("{label}{key}"),
            observer,
            truncated_lines: pipeline.decoder.take_truncated_lines(),
            pipeline,
        };
        let mut all: Vec<_> = self.others.into_iter().chain([first]).map(finish).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }
}
