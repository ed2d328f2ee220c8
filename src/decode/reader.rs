//! Takes one line through its envelopes, and joins the pieces that they split.

use super::assemble::{Assembler, OpenRecord};
use super::author::Authors;
use super::component::Component;
use super::dump::{self, Section};
use super::envelope::{self, Context, Found, Layer, Recognise, Split, Wrapped};
use super::format::Format;
use super::instances::{Instances, Owner};
use super::not_a_log::NotALog;
use super::own_lines::OwnLines;
use super::record::bare::{self, IsKnown};
use super::record::{Origin, Sink, Voice, audit, json, klog};
use super::skipped::Skipped;
use super::syntax::stamp::Rfc3339;
use crate::bytes::{Text, recycle};
use crate::input::Edges;
use crate::repair::{Line, LineReader, PartialLine, paste};

/// `kubectl logs --prefix --timestamps` of k0s in a container has three; more is not a log.
const MOST_ENVELOPES: u8 = 4;
/// Bounds the work that one `message repeated N times` line can cause.
const MOST_REPETITIONS: i64 = 10_000;

/// The pieces so far of a line that the container runtime split.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct SplitLine {
    /// That of the latest piece.
    pub origin: Origin,
    pub line: PartialLine,
}

/// What is kept from one line to the next.
pub(super) struct Reader {
    pub line_limit: usize,
    pub format: Format,
    pub authors: Authors,
    pub instances: Instances,
    pub assembler: Assembler,
    /// For standard error and standard output.
    pub split_lines: [SplitLine; 2],
    pub truncated_lines: u64,
    /// `None` unless someone wants them.
    pub own_lines: Option<OwnLines>,
    /// The number of the next line. It wraps around.
    pub next_line: u32,
    /// Of the lines that are being fed.
    pub edges: Edges,
    /// A line has been understood as the apiserver's own or its supervisor's, since this was last cleared.
    pub has_understood: bool,
    pub is_known_message: IsKnown,
    pub timestamps: Rfc3339,
    pub headers: klog::Headers,
    spare_buffers: Vec<Vec<u8>>,
}

/// A [`Reader`] at work on one read's lines.
pub(super) struct Reading<'r, 's> {
    pub reader: &'r mut Reader,
    pub sink: &'r mut Sink<'s>,
    /// Whether the text in hand may have curly quotes.
    pub may_be_decorated: bool,
    /// Something has been made of the line in hand.
    pub is_used: bool,
    /// Whose the text in hand is, if it is a record or a part of one.
    pub voice: Option<Voice>,
    /// Lines that waited for a trace in vain do not wait again, which keeps the work linear.
    pub is_releasing: bool,
    /// Repetitions inside repetitions would multiply.
    is_repeating: bool,
    /// The line in hand is counted as cut.
    pub is_cut: bool,
    /// The rest of the line in hand may still come.
    pub may_go_on: bool,
}

impl Reader {
    pub(super) fn new(line_limit: usize, is_known_message: IsKnown) -> Self {
        Self {
            line_limit,
            format: Format::default(),
            authors: Authors::default(),
            instances: Instances::default(),
            assembler: Assembler::default(),
            split_lines: Default::default(),
            truncated_lines: 0,
            own_lines: None,
            next_line: 0,
            edges: Edges::default(),
            has_understood: false,
            is_known_message,
            timestamps: Rfc3339::default(),
            headers: klog::Headers::default(),
            spare_buffers: Vec::new(),
        }
    }

    pub(super) fn to<'r, 's>(&'r mut self, sink: &'r mut Sink<'s>) -> Reading<'r, 's> {
        Reading {
            reader: self,
            sink,
            may_be_decorated: true,
            is_used: false,
            voice: None,
            is_releasing: false,
            is_repeating: false,
            is_cut: false,
            may_go_on: false,
        }
    }

    #[inline(always)]
    pub(super) fn next_origin(&self) -> Origin {
        Origin {
            line: self.next_line,
            edges: self.edges,
            ..Origin::default()
        }
    }

    #[inline(always)]
    pub(super) fn count_line(&mut self, line: &[u8]) {
        self.format.doubts.wrapping.begin_line(line.len());
        self.next_line = self.next_line.wrapping_add(1);
    }

    /// Reads the lines of a record that was open at a save once more.
    pub(super) fn reopen(&mut self, saved: OpenRecord) {
        let (line, origin, buffer) = (saved.text.until(b'\n'), saved.origin, &mut Vec::new());
        let straight = paste::with_straight_quotes(line);
        let record = (klog::parse(&straight, origin).map(|headed| headed.record))
            .or_else(|| json::parse(line, origin, buffer))
            .or_else(|| klog::parse_clipped(&straight, origin))
            .or_else(|| bare::parse(&straight, origin, Some(|_| true)));
        if let Some(record) = record {
            self.assembler.begin(line, &record, &mut |_| {});
        }
        self.assembler.reopen(saved);
    }
}

impl LineReader for Reading<'_, '_> {
    #[inline(never)]
    fn read(&mut self, line: Line, may_be_decorated: bool) -> bool {
        (self.may_be_decorated, self.is_used, self.is_cut) = (may_be_decorated, false, line.is_cut);
        let origin = self.reader.next_origin();
        self.reader.count_line(line.text);
        let file = &self.reader.format.file;
        // Sections count only if the first one opens the file: a client must not be able to begin one.
        if (file.has_records && file.dump_section.is_none()) || !self.take_from_dump(&line, origin)
        {
            self.reader.truncated_lines += u64::from(line.is_cut);
            self.peel_and_keep(line.text, origin);
        }
        self.is_used
    }

    fn read_plain(&mut self, tail: &mut PartialLine, text: &[u8], limit: usize) {
        self.read_mostly_usual(tail, text, limit)
    }

    fn begin_file(&mut self) {
        self.reader.format.file = Default::default();
    }

    fn knows_the_file(&self) -> bool {
        let file = &self.reader.format.file;
        file.has_records || file.dump_section.is_some()
    }

    fn note_unclosed_row(&mut self) {
        self.reader.format.doubts.has_unclosed_row = true;
    }

    fn begins_a_line(&mut self, text: &[u8]) -> bool {
        klog::parse(text, Origin::default()).is_some()
            || self.reader.timestamps.parse(text).is_some()
            || text.begins_any(&["{\"ts\":", "{\"log\":"])
            || audit::is_as_written(text)
            || bare::parse(text, Origin::default(), None).is_some() && !text.begins("http")
    }

    fn note_table_without_log(&mut self) {
        self.reader.format.suspect(NotALog::TableWithoutLog);
    }
}

impl Reading<'_, '_> {
    /// Returns false unless the file is a `cluster-info dump`.
    #[cold]
    fn take_from_dump(&mut self, line: &Line, origin: Origin) -> bool {
        if let Some(section) = dump::section_after(line.text) {
            self.close_record();
            self.reader.format.file.dump_section = Some(section);
            self.reader.format.suspect(NotALog::DumpWithoutApiserver);
        } else if let Some(Section::Apiserver(pod)) = &self.reader.format.file.dump_section {
            self.reader.instances.begin_line();
            self.reader.instances.hear(pod);
            self.reader.truncated_lines += u64::from(line.is_cut);
            if self.reader.instances.owner != Owner::Another {
                self.peel_and_keep(line.text, origin);
            }
            self.reader.instances.end_line(line.text);
        } else if self.reader.format.file.dump_section.is_some() {
            self.reader.format.skip(Skipped::OtherProgram);
        }
        self.is_used = self.reader.format.file.dump_section.is_some();
        self.is_used
    }

    /// Returns whose the line is, if it is a record or a part of one. It holds no line back.
    pub(super) fn identify(&mut self, line: &[u8], origin: Origin) -> Option<Voice> {
        self.is_releasing = true;
        self.peel_rebuilt(line, origin)
    }

    #[inline(always)]
    fn peel_and_keep(&mut self, line: &[u8], origin: Origin) -> Option<Voice> {
        self.peel(line, origin);
        let voice = self.voice.take();
        self.reader.has_understood |= voice.is_some_and(|it| !matches!(it, Voice::Stranger(_)));
        if let (Some(own_lines), Some(Voice::Apiserver | Voice::Neighbour)) =
            (&mut self.reader.own_lines, voice)
        {
            own_lines.push(origin.line, line);
        }
        voice
    }

    /// Removes one envelope and calls itself on the rest, or reads the line as a record.
    pub(super) fn peel(&mut self, untrimmed: &[u8], origin: Origin) {
        let text = untrimmed.trim_ascii_end();
        if self.reader.format.cut_event.is_some() && self.take_rest_of_event(text, origin) {
            return;
        }
        // At an open record's own depth, what looks like an envelope is text inside that record.
        if text.is_empty() || self.open_depth() == Some(origin.depth) && self.offer(text, origin) {
            return;
        }
        if let Some(headed) = self.reader.headers.parse(text, origin) {
            if !(headed.is_pasted && origin.depth == 0 && self.take_run_together(text)) {
                self.take_record(text, headed.record);
            }
        } else if origin.depth < MOST_ENVELOPES {
            let layer = Layer {
                text,
                untrimmed,
                origin,
            };
            // The first row is that of nearly every live log, so it is compiled in place.
            if !self.try_row(envelope::TABLE[0], &layer, &mut Vec::new()) {
                self.try_later_rows(&layer);
            }
        }
    }

    /// Peels text that was joined or unescaped, which the framer has not seen in this form.
    pub(super) fn peel_rebuilt(&mut self, text: &[u8], origin: Origin) -> Option<Voice> {
        let is_decorated = paste::may_be_decorated(text);
        let outer = std::mem::replace(&mut self.may_be_decorated, is_decorated);
        let text = match is_decorated {
            true => paste::undecorated(text),
            false => text.into(),
        };
        let lines = text.split(|&byte| byte == b'\n');
        let voice = lines.fold(None, |voice, line| {
            self.peel_and_keep(line, origin).or(voice)
        });
        self.may_be_decorated = outer;
        voice
    }

    #[inline(never)]
    fn try_later_rows(&mut self, layer: &Layer) {
        let mut buffer = self.reader.spare_buffers.pop().unwrap_or_default();
        // Only the outermost layer, because a container's own log is one apiserver's.
        let may_name = layer.origin.depth == 0 && self.reader.format.file.dump_section.is_none();
        if may_name {
            self.reader.instances.begin_line();
        }
        let mut rows = envelope::TABLE[1..].iter();
        if !rows.any(|&row| self.try_row(row, layer, &mut buffer)) {
            self.take_headerless(layer.text, layer.origin);
        }
        if may_name {
            self.reader.instances.end_line(layer.untrimmed);
        }
        recycle(&mut buffer);
        self.reader.spare_buffers.push(buffer);
    }

    /// Returns true if the row has recognised the line, which is then read.
    #[inline(always)]
    fn try_row(&mut self, recognise: Recognise, layer: &Layer, buffer: &mut Vec<u8>) -> bool {
        let mut context = Context {
            open_depth: self.open_depth(),
            format: &mut self.reader.format,
            timestamps: &mut self.reader.timestamps,
            is_known_message: self.reader.is_known_message,
        };
        buffer.clear();
        match &recognise(layer, &mut context, buffer) {
            None => return false,
            Some(Found::Envelope(wrapped)) => self.unwrap(wrapped),
            Some(Found::Record(record)) => self.take_record(layer.text, *record),
            Some(Found::Interjection(record)) => self.take_whole(*record),
            Some(Found::AuditEvent) => self.take_audit_event(layer.text, layer.origin),
            Some(Found::Mended(lines)) => {
                lines.iter().for_each(|line| self.peel(line, layer.origin))
            }
            Some(Found::Headerless) => self.take_headerless(layer.text, layer.origin),
        }
        true
    }

    #[inline(always)]
    fn unwrap(&mut self, wrapped: &Wrapped) {
        let (reader, mut origin) = (&mut *self.reader, wrapped.origin);
        if let Some(name) = wrapped.name {
            reader.format.saw_envelope(name);
        }
        origin.is_shared |= wrapped.component == Some(Component::Bundle);
        let (mut component, mut renamed) = (wrapped.component, None);
        if wrapped.has_named_audit() && audit::is_event(wrapped.text) {
            renamed = wrapped.instance.and_then(audit::apiservers_stream);
            origin.omits_reads = component.take() == Some(Component::Audit { omits_reads: true });
            origin.is_stdout = true;
        }
        // Beside an apiserver, etcd is a neighbour like any other.
        let is_alone =
            |reader: &Reader| !reader.format.has_records && !reader.authors.has_named_apiserver;
        if component
            .take_if(|it| *it == Component::Etcd && is_alone(reader))
            .is_some()
        {
            reader.authors.note_etcds_line(false, true);
        }
        let neighbour = component.filter(|component| {
            let voice = reader.authors.voice_of(*component);
            origin.voice = voice.unwrap_or(origin.voice);
            voice.is_none()
        });
        let instance = renamed.as_deref().or(wrapped.instance);
        if let (Some(name), None | Some(Component::Systemd)) = (instance, neighbour) {
            reader.instances.hear(name);
            if reader.instances.owner == Owner::Another {
                self.is_used = true;
                return;
            }
        }
        if let Some(component) = neighbour {
            return self.take_neighbours(component, wrapped.text, origin);
        }
        let is_first_piece = reader.split_lines[usize::from(origin.is_stdout)]
            .line
            .is_empty();
        match (wrapped.split, wrapped.repetitions) {
            (Some(split), _) if split == Split::MoreFollows || !is_first_piece => {
                self.take_piece(wrapped.text, split, origin)
            }
            (_, Some(times)) if !self.is_repeating => self.repeat(wrapped.text, times, origin),
            // The other fields of a JSON envelope would leave no room for the line itself, so that is kept alone.
            _ if wrapped.is_rebuilt => {
                let voice = self.peel_rebuilt(wrapped.text, origin);
                self.voice = voice.filter(|_| self.reader.own_lines.is_none());
            }
            _ => self.peel(wrapped.text, origin),
        }
        if wrapped.split == Some(Split::Last) {
            let format = &mut self.reader.format;
            format.has_line_ends[usize::from(origin.is_stdout)] = true;
            format.doubts.has_unpadded_line |= !wrapped.text.ends_with(b" ");
        }
    }

    #[cold]
    fn repeat(&mut self, text: &[u8], times: i64, origin: Origin) {
        self.reader.truncated_lines += u64::from(times > MOST_REPETITIONS);
        self.is_repeating = true;
        (0..times.min(MOST_REPETITIONS)).for_each(|_| self.peel(text, origin));
        self.is_repeating = false;
    }

    #[cold]
    fn take_piece(&mut self, piece: &[u8], split: Split, origin: Origin) {
        self.is_used |= !piece.is_empty();
        self.reader.format.doubts.has_split_line = true;
        let (stream, limit) = (usize::from(origin.is_stdout), self.reader.line_limit);
        let mut line = std::mem::take(&mut self.reader.split_lines[stream].line);
        line.push(piece, split == Split::Last, limit, |whole| {
            self.reader.truncated_lines += u64::from(whole.is_cut);
            self.is_cut |= whole.is_cut;
            self.peel_rebuilt(whole.text, origin);
        });
        self.reader.split_lines[stream] = SplitLine { origin, line };
    }

    /// Reads the split lines whose last piece has not come.
    pub(super) fn offer_split_lines(&mut self) {
        for stream in 0..self.reader.split_lines.len() {
            let mut split = std::mem::take(&mut self.reader.split_lines[stream]);
            split.line.offer(|text| {
                self.is_used = false;
                self.peel_rebuilt(text, split.origin);
                self.is_used
            });
            self.reader.split_lines[stream] = split;
        }
    }

    /// Reads the lines that ran together in `text`. Returns false if it is one line after all.
    #[cold]
    fn take_run_together(&mut self, text: &[u8]) -> bool {
        let lines = paste::run_together_lines(text, b"");
        if lines.len() > 1 {
            (lines.iter()).for_each(|line| self.peel(line, Origin::default()));
        }
        lines.len() > 1
    }
}
