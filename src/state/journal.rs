//! The journal of saves, in which a save costs only what has changed.
//!
//! Each save is one gzip member of JSON [`Line`]s, so gzip's length and checksum show whether it was
//! written to its end. The first save holds the whole state, and later ones are appended to it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::io::{self, BufRead, BufReader, BufWriter, Write};

use flate2::Compression;
use flate2::bufread::{GzDecoder, MultiGzDecoder};
use flate2::write::GzEncoder;
use json_patch::Patch;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::convert::Progress;
use super::restored::Restored;
use super::schema;
use crate::config::Config;
use crate::metrics::{Extent, Store};

/// One change. Like the schema, it may gain fields, but none may be renamed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Line<'a> {
    /// `None` stands for the exporter as a whole.
    apiserver: Option<Cow<'a, str>>,
    /// What earlier lines have said of it no longer holds.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    forget: bool,
    /// A whole [`schema::Progress`].
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    progress: Option<&'a RawValue>,
    /// A JSON Patch (RFC 6902) to its progress.
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<Patch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metric: Option<schema::Metric>,
}

/// One save, ready for the disk.
pub(crate) struct Save {
    pub extent: Extent,
    /// Empty if nothing has changed.
    pub bytes: Vec<u8>,
}

/// Makes one save after another. If one is not written, the next must be whole.
#[derive(Default)]
pub(crate) struct Encoder {
    /// Each apiserver's progress in the last save.
    saved: HashMap<String, Box<RawValue>>,
}

impl Encoder {
    pub(crate) fn encode<'a>(
        &mut self,
        extent: Extent,
        apiservers: impl Iterator<Item = (&'a str, Progress, &'a mut Store)>,
        own: &mut Store,
    ) -> io::Result<Save> {
        let mut earlier = std::mem::take(&mut self.saved);
        earlier.retain(|_, _| extent == Extent::Changes);
        let mut out = Member::new();
        // A store is also new after a reload, and when an expired apiserver has come back.
        let extent_of = |store: &Store| match store.has_been_exported() {
            true => extent,
            false => Extent::Whole,
        };
        for (name, progress, store) in apiservers {
            let progress = to_raw_value(&schema::Progress::from(progress))?;
            let before = earlier.remove(name).filter(|_| store.has_been_exported());
            out.write_metrics(Some(name), store, extent_of(store))?;
            out.write_progress(name, before.as_deref(), &progress)?;
            self.saved.insert(name.to_owned(), progress);
        }
        for name in earlier.keys() {
            out.forget(Some(name))?;
        }
        out.write_metrics(None, own, extent_of(own))?;
        Ok(Save {
            extent,
            bytes: out.finish()?,
        })
    }
}

/// A gzip member, which is begun only when it has a line.
struct Member(Option<BufWriter<GzEncoder<Vec<u8>>>>);

impl Member {
    fn new() -> Self {
        Self(None)
    }

    fn write(&mut self, apiserver: Option<&str>, line: Line) -> io::Result<()> {
        let begin = || BufWriter::new(GzEncoder::new(Vec::new(), Compression::fast()));
        let out = self.0.get_or_insert_with(begin);
        let apiserver = apiserver.map(Cow::from);
        serde_json::to_writer(&mut *out, &Line { apiserver, ..line })?;
        out.write_all(b"\n")
    }

    fn forget(&mut self, apiserver: Option<&str>) -> io::Result<()> {
        let line = Line {
            forget: true,
            ..Line::default()
        };
        self.write(apiserver, line)
    }

    fn write_metrics(
        &mut self,
        apiserver: Option<&str>,
        store: &mut Store,
        extent: Extent,
    ) -> io::Result<()> {
        if extent == Extent::Whole {
            self.forget(apiserver)?;
        }
        store.export(extent).try_for_each(|metric| {
            let metric = Some(metric.into());
            self.write(
                apiserver,
                Line {
                    metric,
                    ..Line::default()
                },
            )
        })
    }

    fn write_progress(
        &mut self,
        apiserver: &str,
        before: Option<&RawValue>,
        now: &RawValue,
    ) -> io::Result<()> {
        let mut line = Line::default();
        match before {
            None => line.progress = Some(now),
            Some(before) if before.get() == now.get() => return Ok(()),
            Some(before) => line.patch = Some(json_patch::diff(&parse(before)?, &parse(now)?)),
        }
        self.write(Some(apiserver), line)
    }

    fn finish(self) -> io::Result<Vec<u8>> {
        self.0
            .map_or(Ok(Vec::new()), |out| out.into_inner()?.finish())
    }
}

fn parse(text: &RawValue) -> serde_json::Result<Value> {
    serde_json::from_str(text.get())
}

/// The state as of the last save that is intact, and how many bytes follow that save.
pub(crate) fn read(journal: &[u8], config: &Config) -> io::Result<(Restored, usize)> {
    let mut rest = journal;
    loop {
        let mut member = GzDecoder::new(rest);
        match io::copy(&mut member, &mut io::sink()) {
            Ok(_) => rest = member.into_inner(),
            Err(error) if rest.len() == journal.len() => return Err(error),
            Err(_) => break,
        }
    }
    let intact = MultiGzDecoder::new(&journal[..journal.len() - rest.len()]);
    Ok((read_lines(BufReader::new(intact), config)?, rest.len()))
}

pub(crate) fn read_lines(lines: impl BufRead, config: &Config) -> io::Result<Restored> {
    let mut restored = Restored::empty(config);
    let mut documents: BTreeMap<String, Value> = BTreeMap::new();
    for text in lines.lines() {
        let text = text?;
        let line: Line = serde_json::from_str(&text)?;
        let Some(name) = line.apiserver.as_deref() else {
            if line.forget {
                restored.own = config.new_store();
            }
            (line.metric.into_iter()).for_each(|metric| restored.own.import(metric.into()));
            continue;
        };
        if line.forget {
            restored.apiservers.remove(name);
            documents.remove(name);
        }
        if let Some(progress) = line.progress {
            documents.insert(name.to_owned(), parse(progress)?);
        }
        if let Some(patch) = line.patch {
            let document = documents.entry(name.to_owned()).or_default();
            json_patch::patch(document, &patch).map_err(io::Error::other)?;
        }
        if let Some(metric) = line.metric {
            restored.entry(name, config).1.import(metric.into());
        }
    }
    for (name, document) in documents {
        restored.entry(&name, config).0 = schema::Progress::deserialize(document)?.into();
    }
    Ok(restored)
}
