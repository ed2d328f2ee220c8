//! The journal of saves, in which a save costs only what has changed.
//!
//! Each save is one gzip member of JSON [`Line`]s, so gzip's length and checksum show whether it was
//! written to its end. The first save holds the whole state, and later ones are appended to it.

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
    /// Each apiserver's progress in the last save, and the keys of the last lines that it names.
    saved: HashMap<String, (Box<RawValue>, HashSet<u32>)>,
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
            let progress = to_raw_value(&schema::Progress::from(progress))?;
            let before = earlier.remove(name).filter(|_| store.has_been_exported());
            let (before, written) = before.unzip();
            out.write_metrics(Some(name), store, extent_of(store))?;
            out.write_progress(name, before.as_deref(), &progress)?;
            let keys = out.write_last_lines(name, &excerpts, &written.unwrap_or_default())?;
            self.saved.insert(name.to_owned(), (progress, keys));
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
        if is_version_2 {
            version2::keep_only_own_lines(&mut progress);
        }
        restored.entry(&name, config).0 = progress;
    }
    Ok(restored)
}
