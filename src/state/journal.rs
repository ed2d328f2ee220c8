//! The journal of saves, in which a save costs only what has changed.
//!
//! Each save is one gzip member of JSON [`Line`]s, so gzip's length and checksum show whether it was
//! written to its end. The first save holds the whole state, and later ones are appended to it.
//!
//! An embedded database writes whole pages and must sync them. With five keys changed in each save, redb 5.0.1
//! wrote 53 to 69 kB a save, or 600 to 800 MB a day. Without an fsync for each, it lost saves at `kill -9`.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::bufread::{GzDecoder, MultiGzDecoder};
use flate2::write::GzEncoder;
use json_patch::Patch;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::convert::Progress;
use super::restored::Restored;
use super::{schema, version2};
use crate::config::Config;
use crate::detect::Excerpt;
use crate::late;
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
    /// A run's last lines, under the key by which its progress names them. They are written once.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_lines: Option<(u32, Cow<'a, str>)>,
    /// The lines that have joined its history, and the numbers of those that have left it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    kept: Vec<Cow<'a, late::Line>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dropped: Vec<u64>,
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
    saved: HashMap<String, Written>,
}

/// What the journal holds of one apiserver.
#[derive(Default)]
struct Written {
    progress: Option<Box<RawValue>>,
    /// The keys of the last lines that it names.
    last_lines: HashSet<u32>,
    /// The numbers of the lines in its history, in order.
    history: Vec<u64>,
}

impl Encoder {
    pub(crate) fn encode<'a>(
        &mut self,
        extent: Extent,
        apiservers: impl Iterator<Item = (impl AsRef<str>, Progress, &'a mut Store)>,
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
        for (name, mut progress, store) in apiservers {
            let name = name.as_ref();
            let runs = progress.lifecycle_mut().runs.latest_first();
            let excerpts: Vec<_> = runs.filter_map(|run| run.last_lines.clone()).collect();
            let progress = schema::Progress::from(progress);
            let text = to_raw_value(&progress)?;
            let before = earlier.remove(name).filter(|_| store.has_been_exported());
            let before = before.unwrap_or_default();
            out.write_metrics(Some(name), store, extent_of(store))?;
            out.write_progress(name, before.progress.as_deref(), &text)?;
            let lines = progress.pushed.iter().flat_map(|(it, _)| it.lines());
            let written = Written {
                progress: Some(text),
                last_lines: out.write_last_lines(name, &excerpts, &before.last_lines)?,
                history: out.write_history(name, lines, &before.history)?,
            };
            self.saved.insert(name.to_owned(), written);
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

    /// Writes those that are not `written` yet, and returns the keys of all.
    fn write_last_lines(
        &mut self,
        apiserver: &str,
        excerpts: &[Excerpt],
        written: &HashSet<u32>,
    ) -> io::Result<HashSet<u32>> {
        let mut keys = HashSet::new();
        for Excerpt { key, text } in excerpts {
            if keys.insert(*key) && !written.contains(key) {
                let line = Line {
                    last_lines: Some((*key, Cow::Borrowed(text))),
                    ..Line::default()
                };
                self.write(Some(apiserver), line)?;
            }
        }
        Ok(keys)
    }

    /// Writes how the `lines` differ from those that are `written`, and returns the numbers of all.
    fn write_history<'a>(
        &mut self,
        apiserver: &str,
        lines: impl Iterator<Item = &'a Arc<late::Line>>,
        written: &[u64],
    ) -> io::Result<Vec<u64>> {
        let (mut change, mut numbers) = (Line::default(), Vec::new());
        for line in lines {
            numbers.push(line.number);
            if written.binary_search(&line.number).is_err() {
                change.kept.push(Cow::Borrowed(line));
            }
        }
        numbers.sort_unstable();
        let is_dropped = |number: &&u64| numbers.binary_search(number).is_err();
        change.dropped.extend(written.iter().filter(is_dropped));
        if !change.kept.is_empty() || !change.dropped.is_empty() {
            self.write(Some(apiserver), change)?;
        }
        Ok(numbers)
    }

    fn finish(self) -> io::Result<Vec<u8>> {
        self.0
            .map_or(Ok(Vec::new()), |out| out.into_inner()?.finish())
    }
}

fn parse(text: &RawValue) -> serde_json::Result<Value> {
    serde_json::from_str(text.get())
}

/// An apiserver's progress while the journal is read. Parsed, it takes several times the memory.
enum Document {
    Text(Box<RawValue>),
    Patched(Value),
}

impl Document {
    fn into_value(self) -> serde_json::Result<Value> {
        match self {
            Self::Text(text) => parse(&text),
            Self::Patched(value) => Ok(value),
        }
    }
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
    let mut documents: BTreeMap<String, Document> = BTreeMap::new();
    let mut texts: HashMap<u32, Arc<str>> = HashMap::new();
    let mut histories: HashMap<String, BTreeMap<u64, late::Line>> = HashMap::new();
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
            histories.remove(name);
        }
        if !line.kept.is_empty() || !line.dropped.is_empty() {
            let history = histories.entry(name.to_owned()).or_default();
            history.extend((line.kept.into_iter()).map(|line| (line.number, line.into_owned())));
            (line.dropped.iter()).for_each(|number| _ = history.remove(number));
        }
        texts.extend(line.last_lines.map(|(key, text)| (key, text.into())));
        if let Some(progress) = line.progress {
            documents.insert(name.to_owned(), Document::Text(progress.to_owned()));
        }
        if let Some(patch) = line.patch {
            let mut value =
                (documents.remove(name)).map_or(Ok(Value::Null), Document::into_value)?;
            json_patch::patch(&mut value, &patch).map_err(io::Error::other)?;
            documents.insert(name.to_owned(), Document::Patched(value));
        }
        if let Some(metric) = line.metric {
            restored.entry(name, config).1.import(metric.into());
        }
    }
    for (name, document) in documents {
        let saved = schema::Progress::deserialize(document.into_value()?)?;
        let (is_version_2, mut progress) = (!saved.keeps_only_own_lines, Progress::from(saved));
        for run in progress.lifecycle_mut().runs.latest_first_mut() {
            run.last_lines = run.last_lines.take().and_then(|Excerpt { key, .. }| {
                let text = Arc::clone(texts.get(&key)?);
                Some(Excerpt { key, text })
            });
        }
        if let Some((history, _)) = &mut progress.pushed {
            history.restore(histories.remove(&name).unwrap_or_default().into_values());
        }
        if is_version_2 {
            version2::keep_only_own_lines(&mut progress);
        }
        restored.entry(&name, config).0 = progress;
    }
    Ok(restored)
}
