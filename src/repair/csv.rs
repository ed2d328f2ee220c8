//! CSV, as the cloud consoles export it. A row becomes the JSON entry with the same keys.

use std::io::{Cursor, SeekFrom};

use csv::{ByteRecord, Position, Reader, ReaderBuilder, Terminator};
use serde::Serializer;

use super::paste;
use crate::bytes::Text;

const LONGEST_HEADER: usize = 8192;
/// Spreadsheets save with any of these, by their locale.
const SEPARATORS: &[u8] = b",;\t";

/// Reads the rows under one header.
pub(super) struct Table {
    /// Each column's name, and whether it holds the log.
    columns: Vec<(String, bool)>,
    /// It is given one row at a time.
    reader: Reader<Cursor<Vec<u8>>>,
    cells: ByteRecord,
}

impl Table {
    /// `None` unless `header` names some columns, one of which `holds_log`.
    pub(super) fn under(header: &[u8], holds_log: fn(&[u8]) -> bool) -> Option<Self> {
        let header = header.skip("\u{feff}").unwrap_or(header).trim_ascii_end();
        let &separator = header.iter().find(|byte| SEPARATORS.contains(byte))?;
        // Building a reader takes longer than reading a hundred lines.
        let mut words = header.split(|&byte| byte == separator || byte == b'"');
        if header.len() > LONGEST_HEADER || !words.any(|word| holds_log(word.trim_ascii_end())) {
            return None;
        }
        let mut reader = ReaderBuilder::new()
            .delimiter(separator)
            .terminator(Terminator::Any(b'\n'))
            .flexible(true)
            .from_reader(Cursor::new(header.to_vec()));
        let column = |name: &[u8]| {
            let name = name.trim_ascii_end();
            let name = name.strip_suffix(b" [UTC]").unwrap_or(name);
            (name.lossy().into_owned(), holds_log(name))
        };
        let columns: Vec<_> = reader.byte_headers().ok()?.iter().map(column).collect();
        (columns.len() > 1 && columns.iter().any(|(_, is_log)| *is_log)).then(|| Self {
            columns,
            reader,
            cells: ByteRecord::new(),
        })
    }

    fn read(&mut self, row: &[u8]) -> Option<bool> {
        row.clone_into(self.reader.get_mut().get_mut());
        let start = SeekFrom::Start(0);
        self.reader.seek_raw(start, Position::new()).ok()?;
        self.reader.read_byte_record(&mut self.cells).ok()
    }

    /// Whether `line` is a log's as it stands, with its start where the table has no such thing.
    pub(super) fn is_no_row(&mut self, line: &[u8], begins_as_a_line: bool) -> bool {
        if line.begins("\"") || self.read(line) != Some(true) {
            return false;
        }
        let (first, count) = (&self.cells[0], self.cells.len());
        let fits = self.columns[0].1 && count == self.columns.len();
        // JSON has commas of its own, and a cell that held it would be quoted.
        let is_whole = count == 1 || line.begins("{");
        !fits && (begins_as_a_line && is_whole || paste::split_at_header(first).is_some())
    }

    /// `None` for a row without a line of the log.
    pub(super) fn entry(&mut self, row: &[u8]) -> Option<Vec<u8>> {
        self.read(row)?;
        let cells = || {
            let all = self.columns.iter().zip(&self.cells);
            all.filter(|(_, cell)| !cell.is_empty())
        };
        cells().find(|((_, is_log), _)| *is_log)?;
        // A cell holds a whole line, which a Docker entry shows by its newline.
        let pairs = cells().map(|((name, is_log), cell)| match is_log {
            true => (name, cell.lossy() + "\n"),
            false => (name, cell.lossy()),
        });
        let mut entry = serde_json::Serializer::new(Vec::new());
        entry.collect_map(pairs).ok()?;
        Some(entry.into_inner())
    }
}

/// Whether a line opens or closes a quoted cell.
pub(super) fn has_odd_quotes(line: &[u8]) -> bool {
    memchr::memchr_iter(b'"', line).count() % 2 == 1
}

/// Inside a cell, a quote that is not doubled closes it, so anything but the cell's end after one shows a new row.
pub(super) fn may_go_on_in_a_cell(line: &[u8]) -> bool {
    let mut rest = line.trim_ascii_end();
    while let Some(after) = rest.after("\"") {
        match after {
            [b'"', more @ ..] => rest = more,
            [next, ..] => return SEPARATORS.contains(next),
            [] => break,
        }
    }
    true
}
