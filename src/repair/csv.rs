//! CSV, as consoles and dashboards export it. A row becomes the entry that a JSON export would have.

use std::borrow::Cow;
use std::io::{Cursor, SeekFrom};

use csv::{ByteRecord, Position, Reader, ReaderBuilder, Terminator};
use serde_json::{Map, Value};

use super::columns::{self, Key, LABELS, LINE, TIME, UNKNOWN, UTC_TIME};
use super::paste;
use crate::bytes::Text;

const LONGEST_HEADER: usize = 64 * 1024;
const SEPARATORS: &[u8] = b",;\t|^~";
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Reads the rows of one table.
pub(super) struct Table {
    separator: u8,
    /// Its header has a space after each separator, and so have its rows.
    is_padded: bool,
    columns: Vec<Key>,
    /// It is given one row at a time.
    reader: Reader<Cursor<Vec<u8>>>,
    cells: ByteRecord,
}

impl Table {
    fn new(separator: u8) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .terminator(Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .from_reader(Cursor::new(Vec::new()));
        Self {
            separator,
            is_padded: false,
            columns: Vec::new(),
            reader,
            cells: ByteRecord::new(),
        }
    }

    /// `None` unless `line` is a header that names some known column.
    pub(super) fn under(line: &[u8]) -> Option<Self> {
        let line = Some(bare(line)).filter(|line| line.len() <= LONGEST_HEADER)?;
        // Building a reader takes longer than reading a hundred lines.
        let known = |separator: &u8| {
            let names = line.split(|byte| byte == separator);
            names.filter(|name| columns::named(name) != UNKNOWN).count()
        };
        let separators = SEPARATORS.iter().filter(|it| line.contains(it));
        let separator = *separators.max_by_key(|it| known(it)).unwrap_or(&b',');
        if line.has_any(&[": ", "\":"]) || known(&separator) == 0 || is_logged(line) {
            return None;
        }
        let mut table = Self::with_names(line, separator);
        let is_data = |cell| is_time(cell) || columns::is_line(cell);
        let is_header =
            (table.cells.len() > 1 || is_lone_name(line)) && !table.cells.iter().any(is_data);
        table.cells.clear();
        is_header.then_some(table)
    }

    /// `None` unless `line` begins a row that has a line of the log, and a time or quotes to show that it is one.
    pub(super) fn beginning_with(line: &[u8]) -> Option<Self> {
        let line = bare(line);
        // vcluster's lines have tabs too.
        if line.begins("{") || line.has("\t{\"component\"") {
            return None;
        }
        SEPARATORS.iter().find_map(|&separator| {
            let mut pieces = line.split(|&byte| byte == separator);
            let first = pieces.clone().next()?;
            // Text in the middle of some other program's message must not pass for a cell.
            let may_be_cell = first.begins("\"")
                || !first.contains(&b' ')
                || is_time(first)
                || paste::split_at_header(first).is_some_and(|(lead, _)| lead.is_empty());
            let is_line = |piece: &[u8]| match piece.skip("\"") {
                Some(quoted) => columns::is_line(quoted.lossy().replace("\"\"", "\"").as_bytes()),
                None => columns::is_line(piece),
            };
            if !may_be_cell || first.len() == line.len() {
                return None;
            }
            let is_quoted = pieces.find(|piece| is_line(piece))?.begins("\"");
            let mut table = Self::new(separator);
            table.read(line);
            let is_row = table.cells.iter().any(is_time) || is_quoted && !is_line(first);
            is_row.then_some(table)
        })
    }

    /// Goes on from [`Self::header`].
    pub(super) fn resume(header: &[u8]) -> Self {
        let separator = header.iter().find(|byte| SEPARATORS.contains(byte));
        Self::with_names(bare(header), *separator.unwrap_or(&b','))
    }

    fn with_names(header: &[u8], separator: u8) -> Self {
        let mut table = Self::new(separator);
        table.is_padded = header.windows(2).any(|pair| pair == [separator, b' ']);
        table.read(header);
        table.columns = table.cells.iter().map(columns::named).collect();
        table
    }

    /// All that is known of the table, in none of the file's own words.
    pub(super) fn header(&self) -> Vec<u8> {
        let mut keys: Vec<_> = self.columns.iter().map(|key| key.as_bytes()).collect();
        if keys.is_empty() {
            keys = vec![b""; 2];
        }
        keys.join(&[self.separator, b' '][..1 + usize::from(self.is_padded)])
    }

    pub(super) fn has_log(&self) -> bool {
        self.columns.contains(&LINE)
    }

    /// Returns false if the row ends inside a quoted cell.
    fn read(&mut self, row: &[u8]) -> bool {
        self.cells.clear();
        // A script that joins its columns leaves the last as it is, separators and all.
        let cells = || {
            let cells = row.splitn(self.columns.len(), |&byte| byte == self.separator);
            cells.map(|cell| cell.skip(" ").filter(|_| self.is_padded).unwrap_or(cell))
        };
        if self.columns.last() == Some(&LINE) && !cells().any(|cell| cell.begins("\"")) {
            self.cells.extend(cells());
            return true;
        }
        let row = &match self.is_padded {
            true => unpadded(row, self.separator),
            false => row.to_vec(),
        }[..];
        let mut parse = |ending: &[u8]| {
            *self.reader.get_mut().get_mut() = [row, ending].concat();
            _ = self.reader.seek_raw(SeekFrom::Start(0), Position::new());
            _ = self.reader.read_byte_record(&mut self.cells);
            self.reader.position().byte()
        };
        // An open cell swallows the row after it.
        let is_whole = row.is_empty() || parse(b"\n-") <= row.len() as u64 + 1;
        if !is_whole {
            parse(b"");
        }
        is_whole
    }

    /// Whether a row ends with this line, which may begin inside a quoted cell.
    pub(super) fn ends_row(&mut self, line: &[u8], is_in_cell: bool) -> bool {
        match is_in_cell {
            true => self.read(&[b"\"", line.trim_ascii_end()].concat()),
            false => self.read(bare(line)),
        }
    }

    /// Whether `line` is no row of this table, but text as it stands.
    pub(super) fn is_no_row(&mut self, line: &[u8]) -> bool {
        let line = bare(line);
        if line.begins("\"") || self.columns == [LINE] || !self.read(line) || line.is_empty() {
            return false;
        }
        let (first, count) = (self.cells.get(0).unwrap_or_default(), self.cells.len());
        // JSON has commas of its own, and a cell that held it would be quoted.
        if count == 1 || line.begins("{") || line.begins("\t") && self.columns.len() == 2 {
            return true;
        }
        match self.columns.first() {
            Some(&LINE) => count != self.columns.len(),
            _ if self.has_log() => is_logged(first),
            _ if self.is_headless() => false,
            _ => count != self.columns.len() || !self.cells.iter().any(begins_as_line),
        }
    }

    fn is_headless(&self) -> bool {
        self.columns.iter().all(|key| *key == UNKNOWN)
    }

    /// Finds the log and its time among the columns whose names say nothing.
    pub(super) fn learn(&mut self, row: &[u8]) {
        self.read(bare(row));
        if self.is_headless() {
            self.columns = self.cells.iter().map(columns::naming).collect();
        }
        let mut find = |keys: &[Key], fits: &dyn Fn(&[u8]) -> bool| {
            let cells = || self.columns.iter().zip(&self.cells);
            let fitting = cells()
                .enumerate()
                .filter(|(_, (key, cell))| **key == UNKNOWN && fits(cell));
            // Of two times, the later is when the line was stored.
            if !cells().any(|(key, cell)| keys.contains(key) && fits(cell))
                && let Some((at, _)) =
                    fitting.min_by_key(|(_, (_, cell))| (keys[0] == TIME).then_some(*cell))
            {
                self.columns[at] = keys[0];
            }
        };
        find(&[LINE], &begins_as_line);
        find(&[TIME, UTC_TIME], &is_time);
    }

    /// `None` for a row without a line of the log.
    pub(super) fn entry(&mut self, row: &[u8]) -> Option<Vec<u8>> {
        self.read(bare(row));
        // Kibana writes a dash for a field that a row lacks.
        let cells = (self.columns.iter().zip(&self.cells))
            .filter(|(key, cell)| **key != UNKNOWN && !matches!(*cell, b"" | b"-"));
        let lines = cells.clone().filter(|(key, _)| **key == LINE);
        let (_, line) = lines.min_by_key(|(_, cell)| !columns::is_line(cell))?;
        let mut entry = Map::new();
        entry.insert(LINE.into(), line.lossy().into());
        for (&key, cell) in cells {
            let text = |(key, text): (Key, Cow<str>)| (key, Value::from(text));
            let field = match key {
                LINE => None,
                TIME | UTC_TIME => columns::time(cell, key).map(text),
                LABELS => serde_json::from_slice(cell).ok().map(|map| (key, map)),
                // Datadog quotes names twice.
                _ => Some((key, cell.lossy().trim_matches([' ', '"']).into())),
            };
            if let Some((key, value)) = field {
                entry.entry(key).or_insert(value);
            }
        }
        serde_json::to_vec(&entry).ok()
    }
}

/// Whether a file begins with a header that a carriage return alone ends. Its cells can still hold line feeds.
pub(crate) fn has_rows_ending_in_returns(start: &[u8]) -> bool {
    let rows = start.until(b'\n').trim_ascii_end().cut("\r");
    rows.is_some_and(|(header, _)| Table::under(header).is_some())
}

fn bare(line: &[u8]) -> &[u8] {
    let line = line.skip(BYTE_ORDER_MARK).unwrap_or(line);
    // A tab at the end stands before an empty cell.
    let padding = line.iter().rev().take_while(|it| b" \r\n".contains(it));
    &line[..line.len() - padding.count()]
}

/// The CSV reader takes a quote after a space for text.
fn unpadded(row: &[u8], separator: u8) -> Vec<u8> {
    let (mut kept, mut is_in_quotes, mut previous) = (row.to_vec(), false, 0);
    kept.retain(|&byte| {
        is_in_quotes ^= byte == b'"';
        std::mem::replace(&mut previous, byte) != separator || byte != b' ' || is_in_quotes
    });
    kept
}

/// The header of a table with one column. Any other lone word is a title.
fn is_lone_name(line: &[u8]) -> bool {
    let line = line.to_ascii_lowercase();
    columns::named(&line) == LINE && line.has_any(&["message", "line", "_raw", "payload"])
}

fn is_logged(text: &[u8]) -> bool {
    paste::split_at_header(text).is_some() || text.has_any(&[" stderr ", " stdout "])
}

fn is_time(cell: &[u8]) -> bool {
    columns::time(cell, TIME).is_some()
}

fn begins_as_line(cell: &[u8]) -> bool {
    columns::is_line(cell.trim_ascii_start())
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
