//! Cuts a log's files into lines, whatever way each file was saved.

use super::bodies::before_bodies;
use super::csv::{self, Table};
use super::document;
use super::encoding::Transcoder;
use super::length::Length;
use super::lines::{Line, PartialLine};
use super::paste;

/// The next stage. It takes the lines, and answers what only a reader of records can know.
pub(crate) trait LineReader {
    /// Returns false if it could make nothing of the line. Only a line that `may_be_decorated` can
    /// hold curly quotes.
    fn read(&mut self, line: Line, may_be_decorated: bool) -> bool;
    /// Reads each line that `text` completes, in a known file of plain lines without decoration.
    fn read_plain(&mut self, tail: &mut PartialLine, text: &[u8], limit: usize) {
        tail.split(text, limit, |line| _ = self.read(line, false));
    }
    /// The lines that follow are another file's.
    fn begin_file(&mut self);
    /// Whether the file has shown what it is, so that no later line can be a CSV header.
    fn knows_the_file(&self) -> bool;
    fn note_unclosed_row(&mut self);
    fn note_table_without_log(&mut self);
    /// Whether `text` begins as a line does, rather than in the middle of one.
    fn begins_a_line(&mut self, text: &[u8]) -> bool;
}

/// How one file holds its lines.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Layout {
    /// The file's first bytes have not arrived.
    #[default]
    Unknown,
    Lines,
    JsonDocument,
    Csv {
        /// What each column holds. It is no text of the file's.
        header: Vec<u8>,
    },
}

/// All that a framer needs to go on where another one stopped.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FramerState {
    pub transcoder: Transcoder,
    pub layout: Layout,
    /// Carriage returns end lines only in a file that has no line feed at all.
    pub has_line_feeds: bool,
    /// What follows the last whole line or entry.
    pub tail: PartialLine,
    /// The lines so far of a CSV row whose quoted cell is still open.
    pub row: PartialLine,
    /// The next bytes come from another file, and may or may not go on with the tail.
    pub has_file_ended: bool,
}

pub(crate) struct Framer {
    state: FramerState,
    /// Made from the layout's header when the first row needs it.
    table: Option<Box<Table>>,
    /// How much of the file the tail and the row stand for.
    unfinished: Length,
}

impl Framer {
    pub(crate) fn resume(state: FramerState) -> Self {
        Self {
            unfinished: Length::of(&state.row.bytes) + Length::of(&state.tail.bytes),
            state,
            table: None,
        }
    }

    /// The next framer must be fed the last [`Self::unfinished_length`] bytes again.
    pub(crate) fn state_without_text(&self) -> FramerState {
        let without_text = |line: &PartialLine| PartialLine {
            bytes: Vec::new(),
            was_read: line.was_read,
        };
        FramerState {
            transcoder: Transcoder {
                encoding: self.state.transcoder.encoding,
                undecoded: Vec::new(),
            },
            layout: self.state.layout.clone(),
            tail: without_text(&self.state.tail),
            row: without_text(&self.state.row),
            ..self.state
        }
    }

    /// How many of the last bytes that it was fed belong to a line or an entry that it has not handed on.
    pub(crate) fn unfinished_length(&self) -> u64 {
        let FramerState {
            transcoder,
            tail,
            row,
            ..
        } = &self.state;
        let text = match tail.bytes.is_empty() && row.bytes.is_empty() {
            true => 0,
            false => self.unfinished.in_file(transcoder),
        };
        text + transcoder.undecoded.len() as u64
    }

    pub(crate) fn state(&self) -> &FramerState {
        &self.state
    }

    /// No line is longer than `limit`.
    pub(crate) fn feed(&mut self, bytes: &[u8], limit: usize, reader: &mut impl LineReader) {
        let mut transcoder = std::mem::take(&mut self.state.transcoder);
        transcoder.feed(bytes, |text| self.feed_text(text, limit, reader));
        self.state.transcoder = transcoder;
    }

    /// The file's layout is kept for its unfinished last line, until the next file has bytes.
    pub(crate) fn end_file(&mut self, limit: usize, reader: &mut impl LineReader) {
        let short_file = self.state.transcoder.end_file();
        self.feed_text(&short_file, limit, reader);
        self.state.has_file_ended = true;
    }

    /// Hands on what is unfinished. If the reader can use it, its rest is dropped when it comes.
    pub(crate) fn flush(&mut self, limit: usize, reader: &mut impl LineReader) {
        let has_line_feeds = self.state.has_line_feeds;
        let is_one_entry = self.state.layout == Layout::JsonDocument;
        let ends_line =
            |&byte: &u8| !is_one_entry && (byte == b'\n' || byte == b'\r' && !has_line_feeds);
        let mut tail = std::mem::take(&mut self.state.tail);
        tail.offer(|tail| {
            let mut is_used = false;
            for text in tail.split(ends_line) {
                let line = Line {
                    text,
                    is_cut: false,
                };
                is_used |= self.take_line(line, true, limit, reader);
            }
            is_used
        });
        self.state.tail = tail;
        let table = &mut self.table;
        let layout = &mut self.state.layout;
        self.state.row.offer(|row| {
            reader.note_unclosed_row();
            read_row(table, layout, row, false, reader)
        });
    }

    /// Forgets the unfinished line, and drops its rest when that comes.
    pub(crate) fn abandon(&mut self) {
        self.state.tail.abandon();
        self.state.row.abandon();
    }

    /// Forgets what is unfinished.
    pub(crate) fn discard(&mut self) {
        (self.state.tail, self.state.row) = Default::default();
    }

    fn feed_text(&mut self, text: &[u8], limit: usize, reader: &mut impl LineReader) {
        if text.is_empty() {
            return;
        }
        if std::mem::take(&mut self.state.has_file_ended) {
            self.begin_file(text, limit, reader);
        }
        if self.state.layout != Layout::Unknown {
            return self.split(text, limit, reader);
        }
        // A file's first bytes are kept back only while they may be the start of a JSON document.
        let start = [&std::mem::take(&mut self.state.tail.bytes), text].concat();
        if start.len() < document::SNIFFED && document::may_be_document(&start) {
            (self.unfinished, self.state.tail.bytes) = (Length::of(&start), start);
            return;
        }
        self.state.layout = match document::is_document(&start) {
            true => Layout::JsonDocument,
            false => Layout::Lines,
        };
        self.split(&start, limit, reader);
    }

    /// Drops every guess about the file before. A rotation can fall in the middle of a line, though.
    fn begin_file(&mut self, text: &[u8], limit: usize, reader: &mut impl LineReader) {
        let is_export = matches!(self.state.layout, Layout::JsonDocument | Layout::Csv { .. });
        if is_export || reader.begins_a_line(text) {
            self.flush(limit, reader);
            self.discard();
        }
        if self.state.tail.is_empty() {
            self.state.layout = Layout::Unknown;
        }
        (self.state.has_line_feeds, self.table) = (false, None);
        reader.begin_file();
    }

    fn split(&mut self, text: &[u8], limit: usize, reader: &mut impl LineReader) {
        let mut tail = std::mem::take(&mut self.state.tail);
        if tail.bytes.is_empty() && self.state.row.bytes.is_empty() {
            self.unfinished = Length::default();
        }
        let may_be_decorated = paste::may_be_decorated(text)
            || tail.bytes.len() > text.len()
            || paste::may_be_decorated(&tail.bytes);
        let is_document = self.state.layout == Layout::JsonDocument;
        self.state.has_line_feeds = self.state.has_line_feeds || text.contains(&b'\n');
        let is_plain = self.state.layout == Layout::Lines && !may_be_decorated;
        if is_plain && reader.knows_the_file() {
            reader.read_plain(&mut tail, text, limit);
        } else {
            let take = |line: Line| _ = self.take_line(line, may_be_decorated, limit, reader);
            match is_document {
                true => document::split(&mut tail, text, limit, take),
                false => tail.split(text, limit, take),
            }
        }
        self.state.tail = tail;
        self.measure_unfinished(text);
    }

    /// `text` has just been split. What is kept of it may be shorter, since bodies and colours are left out.
    fn measure_unfinished(&mut self, text: &[u8]) {
        let FramerState { tail, row, .. } = &self.state;
        let start = if self.state.layout == Layout::JsonDocument {
            let opening = before_bodies(&tail.bytes);
            let opening = match *opening == tail.bytes {
                true => return self.unfinished = Length::of(&tail.bytes),
                false => &opening[..opening.len() - "{}".len()],
            };
            memchr::memmem::rfind(text, opening)
        } else {
            let whole_lines = memchr::memchr_iter(b'\n', &row.bytes).count();
            (memchr::memrchr_iter(b'\n', text).nth(whole_lines)).map(|end| end + 1)
        };
        self.unfinished = match start {
            Some(start) => Length::of(&text[start..]),
            None => self.unfinished + Length::of(text),
        };
    }

    /// Returns false if nothing could be made of the line.
    #[inline(always)]
    fn take_line(
        &mut self,
        line: Line,
        may_be_decorated: bool,
        limit: usize,
        reader: &mut impl LineReader,
    ) -> bool {
        let plain;
        let line = if may_be_decorated {
            plain = paste::undecorated(line.text);
            Line {
                text: &plain,
                ..line
            }
        } else {
            line
        };
        if matches!(self.state.layout, Layout::Csv { .. }) || !reader.knows_the_file() {
            return self.take_possible_row(line, may_be_decorated, limit, reader);
        }
        reader.read(line, may_be_decorated)
    }

    /// Until the file has shown a record, any line may begin a table, or show that a header was only a title.
    #[cold]
    fn take_possible_row(
        &mut self,
        line: Line,
        may_be_decorated: bool,
        limit: usize,
        reader: &mut impl LineReader,
    ) -> bool {
        let is_in_row = !self.state.row.is_empty();
        let may_begin = !reader.knows_the_file() && self.state.layout != Layout::JsonDocument;
        if may_begin && !is_in_row && self.take_csv_header(&line, reader) {
            return true;
        }
        let table = table_of(&mut self.table, &self.state.layout);
        if table.is_some_and(|table| is_in_row || !table.is_no_row(line.text)) {
            self.take_csv_line(line, limit, reader);
            return true;
        }
        if may_begin && let Some(table) = Table::beginning_with(line.text) {
            self.begin_table(table);
            self.take_csv_line(line, limit, reader);
            return true;
        }
        let is_used = reader.read(line, may_be_decorated);
        if may_begin && reader.knows_the_file() {
            (self.state.layout, self.table) = (Layout::Lines, None);
        }
        is_used
    }

    fn take_csv_header(&mut self, line: &Line, reader: &mut impl LineReader) -> bool {
        if line.is_cut || line.text.starts_with(b"{") || reader.begins_a_line(line.text) {
            return false;
        }
        let has_log = table_of(&mut self.table, &self.state.layout).is_some_and(|it| it.has_log());
        let Some(table) = Table::under(line.text).filter(|new| new.has_log() || !has_log) else {
            return false;
        };
        if !table.has_log() {
            reader.note_table_without_log();
        }
        self.begin_table(table);
        true
    }

    fn begin_table(&mut self, table: Table) {
        let header = table.header();
        (self.state.layout, self.table) = (Layout::Csv { header }, Some(Box::new(table)));
    }

    fn take_csv_line(&mut self, line: Line, limit: usize, reader: &mut impl LineReader) {
        let FramerState { row, layout, .. } = &mut self.state;
        if !row.is_empty() && !csv::may_go_on_in_a_cell(line.text) {
            reader.note_unclosed_row();
            std::mem::take(row).offer(|row| read_row(&mut self.table, layout, row, false, reader));
        }
        let table = table_of(&mut self.table, layout);
        let ends = line.is_cut || table.is_none_or(|it| it.ends_row(line.text, !row.is_empty()));
        let piece = [line.text.strip_suffix(b"\r").unwrap_or(line.text), b"\n"].concat();
        row.push(&piece, ends, limit + 1, |row| {
            let is_cut = row.is_cut || line.is_cut;
            read_row(&mut self.table, layout, row.text, is_cut, reader);
        });
    }
}

fn table_of<'t>(table: &'t mut Option<Box<Table>>, layout: &Layout) -> Option<&'t mut Table> {
    if let (None, Layout::Csv { header }) = (&table, layout) {
        *table = Some(Box::new(Table::resume(header)));
    }
    table.as_deref_mut()
}

fn read_row(
    table: &mut Option<Box<Table>>,
    layout: &mut Layout,
    row: &[u8],
    is_cut: bool,
    reader: &mut impl LineReader,
) -> bool {
    let entry = table_of(table, layout).and_then(|table| {
        // Later rows teach nothing, because a client may control what another column holds.
        if !reader.knows_the_file() {
            table.learn(row);
            let header = table.header();
            *layout = Layout::Csv { header };
        }
        table.entry(row)
    });
    if entry.is_none() && !row.trim_ascii().is_empty() {
        reader.note_table_without_log();
    }
    let text = &entry.unwrap_or_default();
    reader.read(Line { text, is_cut }, false)
}
