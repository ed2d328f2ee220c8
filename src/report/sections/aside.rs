//! The files and the lines that a report has left out, and why.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::sheet::Layout;
use super::summary::Summary;
use crate::input::SetAside;
use crate::report::screen::{Screen, Tone, wrap};
use crate::report::words::counted;

#[derive(Serialize)]
pub(super) struct Json<'a> {
    files: Vec<FilesEntry<'a>>,
    lines: Vec<LinesEntry<'a>>,
}

#[derive(Serialize)]
struct FilesEntry<'a> {
    reason: &'a str,
    count: u64,
    paths: &'a BTreeSet<String>,
}

#[derive(Serialize)]
struct LinesEntry<'a> {
    apiserver: &'a str,
    reason: &'a str,
    count: u64,
}

pub(super) fn json<'a>(files: &'a SetAside, summaries: &'a [Summary]) -> Json<'a> {
    let files = files.by_reason().into_iter();
    let files = files.map(|(reason, files)| FilesEntry {
        reason,
        count: files.count,
        paths: &files.paths,
    });
    Json {
        files: files.collect(),
        lines: lines(summaries).collect(),
    }
}

fn lines(summaries: &[Summary]) -> impl Iterator<Item = LinesEntry<'_>> {
    summaries.iter().flat_map(|summary| {
        let reasons = summary.log.set_aside.iter();
        reasons.map(|&(reason, count)| LinesEntry {
            apiserver: summary.apiserver(),
            reason,
            count,
        })
    })
}

/// `None` if everything was read.
pub(super) fn text(
    (files, within): (&SetAside, &Path),
    summaries: &[Summary],
    layout: Layout,
    screen: &Screen,
) -> Option<String> {
    const FEWEST_NAMES: usize = 3;
    let names = layout.rows.max(FEWEST_NAMES);
    let of_files = files.by_reason().into_iter().map(|(reason, files)| {
        let is_missed = files.may_be_missed;
        let tone = if is_missed {
            Tone::Warning
        } else {
            Tone::Plain
        };
        (tone, files.sentence(reason, names, within))
    });
    let mut by_reason: BTreeMap<&str, (u64, Vec<&str>)> = BTreeMap::new();
    for entry in lines(summaries) {
        let (count, logs) = by_reason.entry(entry.reason).or_default();
        *count += entry.count;
        logs.push(entry.apiserver);
    }
    let of_lines = by_reason.into_iter().map(|(reason, (count, logs))| {
        let place = match logs[..] {
            _ if summaries.len() == 1 => String::new(),
            [only] => format!(" of {only}"),
            _ => format!(" of {}", counted(logs.len() as u64, "log")),
        };
        let sentence = format!("{}{place}: {reason}", counted(count, "line"));
        (Tone::Plain, sentence)
    });
    let mut text = String::new();
    for (tone, sentence) in of_files.chain(of_lines) {
        for (at, line) in wrap(&sentence, screen.width - 4).iter().enumerate() {
            let indent = if at == 0 { "  " } else { "    " };
            text += &format!("{indent}{}\n", screen.paint(tone, line));
        }
    }
    let title = screen.paint(Tone::Title, "Set aside");
    (!text.is_empty()).then(|| format!("{title}\n{text}"))
}
