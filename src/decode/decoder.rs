//! Joins the framer to the reader, so that chunks of any size give the same records.

use super::assemble::OpenRecord;
use super::author::Authors;
use super::format::Format;
use super::instances::SetAside;
use super::own_lines::OwnLines;
use super::reader::{Reader, SplitLine};
use super::record::bare::IsKnown;
use super::record::{Sink, Voice};
use super::understood::is_understood;
use crate::input::PushedLine;
use crate::repair::{Framer, FramerState, without_bodies};

/// All that a decoder needs to go on where another one stopped.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct DecoderState {
    pub framer: FramerState,
    pub format: Format,
    pub authors: Authors,
    /// The instance that it reads, once an envelope has named one.
    pub instance: Option<Vec<u8>>,
    /// At most one for each stream.
    pub split_lines: Vec<SplitLine>,
    pub open_record: Option<OpenRecord>,
}

/// Decodes one apiserver's log.
pub(crate) struct Decoder {
    framer: Framer,
    reader: Reader,
}

impl Decoder {
    /// `is_known_message` tells the messages that are records even when they have lost their header.
    pub(crate) fn resume(
        state: DecoderState,
        line_limit: usize,
        is_known_message: IsKnown,
    ) -> Self {
        let mut reader = Reader::new(line_limit, is_known_message);
        (reader.format, reader.authors) = (state.format, state.authors);
        reader.instances.own = state.instance;
        for split in state.split_lines {
            let stream = usize::from(split.origin.is_stdout);
            reader.split_lines[stream] = split;
        }
        if let Some(record) = state.open_record {
            reader.reopen(record);
        }
        Self {
            framer: Framer::resume(state.framer),
            reader,
        }
    }

    /// It holds only text that is known to be the apiserver's own, and no audit event's body. The line that is
    /// unfinished in the file is not known to be anything yet, so it must be read again.
    pub(crate) fn state(&self) -> DecoderState {
        let reader = &self.reader;
        let split_lines = reader
            .split_lines
            .iter()
            .filter(|split| !split.line.is_empty());
        let split_lines = split_lines.cloned().map(|mut split| {
            let is_from_its_start =
                reader.format.has_line_ends[usize::from(split.origin.is_stdout)];
            if split.origin.voice != Voice::Apiserver
                || !is_from_its_start && !is_understood(&split.line.bytes)
            {
                split.line.abandon();
            }
            split.line.bytes = without_bodies(&split.line.bytes).into_owned();
            split
        });
        let mut open_record = reader.assembler.open_record();
        open_record.take_if(|record| matches!(record.origin.voice, Voice::Stranger(_)));
        for held in open_record.iter_mut().map(|record| &mut record.held) {
            held.retain(|line| line.origin.voice == Voice::Apiserver && is_understood(&line.text));
            (held.iter_mut()).for_each(|line| line.text = without_bodies(&line.text).into_owned());
        }
        DecoderState {
            framer: self.framer.state_without_text(),
            format: reader.format.clone(),
            authors: reader.authors,
            instance: reader.instances.own.clone(),
            split_lines: split_lines.collect(),
            open_record,
        }
    }

    /// How many of the last bytes a decoder that goes on from [`Self::state`] must be fed again.
    pub(crate) fn unfinished_length(&self) -> u64 {
        self.framer.unfinished_length()
    }

    /// From now on, it keeps the lines that it accepts as the apiserver's own.
    pub(crate) fn own_lines(&mut self) -> &mut OwnLines {
        self.reader.own_lines.get_or_insert_default()
    }

    /// The apiserver's own among `lines`, which were read before the decoder began.
    pub(crate) fn own_lines_among(&self, lines: &[u8]) -> OwnLines {
        let mut state = self.state();
        (state.split_lines, state.open_record) = (Vec::new(), None);
        (state.format.cut_event, state.format.has_line_ends) = Default::default();
        let is_shared = state.instance.is_some();
        let mut again = Self::resume(state, self.reader.line_limit, self.reader.is_known_message);
        again.framer.discard();
        again.expect_several_instances(is_shared);
        again.own_lines();
        again.feed(lines, &mut |_| {});
        again.release_held_lines(&mut |_| {});
        let mut own_lines = again.reader.own_lines.unwrap_or_default();
        own_lines.renumber(again.reader.next_line);
        own_lines
    }

    pub(crate) fn format(&self) -> &Format {
        &self.reader.format
    }

    /// If there may be, the lines of other instances than the first are set aside.
    pub(crate) fn expect_several_instances(&mut self, may_be_several: bool) {
        self.reader.instances.may_be_several = may_be_several;
    }

    /// The journal of one unit has no other program's lines, whatever its tags are.
    pub(crate) fn expect_one_unit(&mut self, is_one_units: bool) {
        self.reader.authors.is_one_units = is_one_units;
    }

    /// From now on its records are kubelet's, and perhaps those of the node's other programs.
    pub(crate) fn expect_kubelet(&mut self) {
        self.reader.authors.wants_kubelet = true;
    }

    pub(crate) fn instance(&self) -> Option<&[u8]> {
        self.reader.instances.own.as_deref()
    }

    /// Rises with each line that names [`Self::instance`].
    pub(crate) fn lines_of_instance(&self) -> u64 {
        self.reader.instances.own_lines
    }

    /// The other instances' lines since the last call.
    pub(crate) fn take_set_aside(&mut self) -> SetAside {
        std::mem::take(&mut self.reader.instances.set_aside)
    }

    /// The number that the next line will have in its records.
    pub(crate) fn next_line(&self) -> u32 {
        self.reader.next_line
    }

    pub(crate) fn line_limit(&self) -> usize {
        self.reader.line_limit
    }

    pub(crate) fn set_line_limit(&mut self, limit: usize) {
        self.reader.line_limit = limit;
    }

    pub(crate) fn feed(&mut self, bytes: &[u8], sink: &mut Sink) {
        let limit = self.reader.line_limit;
        self.framer.feed(bytes, limit, &mut self.reader.to(sink));
    }

    pub(crate) fn feed_pushed(&mut self, line: PushedLine, sink: &mut Sink) {
        (self.reader.edges, self.reader.has_understood) = (line.edges, false);
        self.feed(line.entry, sink);
        self.reader.edges = Default::default();
    }

    /// Whether the latest pushed line is known to be the apiserver's own, so that it may be kept.
    pub(crate) fn has_understood(&self) -> bool {
        self.reader.has_understood
    }

    /// The next bytes are from another file of the same log, such as the one after a rotation.
    pub(crate) fn switch_file(&mut self, sink: &mut Sink) {
        let limit = self.reader.line_limit;
        self.framer.end_file(limit, &mut self.reader.to(sink));
    }

    /// Whether [`Self::flush`] could give a record.
    pub(crate) fn has_unfinished(&self) -> bool {
        (self.has_open_record() || self.unfinished_bytes() > 0) && !self.awaits_a_batch()
    }

    /// How much of the log it keeps until more has come.
    pub(crate) fn unfinished_bytes(&self) -> usize {
        let framer = self.framer.state();
        let split = self.reader.split_lines.iter().map(|split| &split.line);
        let lines = split.chain([&framer.tail, &framer.row]);
        lines.map(|line| line.bytes.len()).sum::<usize>() + self.reader.assembler.bytes()
    }

    pub(crate) fn has_open_record(&self) -> bool {
        self.reader.assembler.open_depth().is_some()
    }

    /// Whether the open record waits for the next pushed batch, however long that takes.
    pub(crate) fn awaits_a_batch(&self) -> bool {
        self.reader.assembler.awaits_a_batch() && !self.is_holding_lines()
    }

    /// Whether lines wait behind a trace that has not ended.
    pub(crate) fn is_holding_lines(&self) -> bool {
        self.reader.assembler.is_holding()
    }

    /// Gives up on the end of the open trace.
    pub(crate) fn release_held_lines(&mut self, sink: &mut Sink) {
        self.reader.to(sink).end_record();
    }

    /// Hands on all that is unfinished, because the log has gone quiet. The rest of such a line
    /// is dropped if it comes after all. Half an audit event waits for its rest.
    pub(crate) fn flush(&mut self, sink: &mut Sink) {
        self.offer_unfinished(true, sink);
    }

    fn offer_unfinished(&mut self, may_go_on: bool, sink: &mut Sink) {
        let limit = self.reader.line_limit;
        let mut reading = self.reader.to(sink);
        reading.may_go_on = may_go_on;
        self.framer.flush(limit, &mut reading);
        reading.offer_split_lines();
        reading.close_record();
    }

    /// Hands on all that is unfinished and counts it as cut, because there is no room to keep it.
    pub(crate) fn cut_unfinished(&mut self, sink: &mut Sink) {
        self.offer_unfinished(false, sink);
        self.framer.abandon();
        (self.reader.split_lines.iter_mut()).for_each(|split| split.line.abandon());
        self.reader.truncated_lines += 1;
    }

    /// Hands on all that is unfinished, because nothing can continue it.
    pub(crate) fn finish(&mut self, sink: &mut Sink) {
        self.switch_file(sink);
        self.offer_unfinished(false, sink);
        self.framer.discard();
        self.reader.split_lines = Default::default();
        (
            self.reader.format.cut_event,
            self.reader.format.has_line_ends,
        ) = Default::default();
    }

    /// How many lines the limit has cut since the last call.
    pub(crate) fn take_truncated_lines(&mut self) -> u64 {
        std::mem::take(&mut self.reader.truncated_lines)
    }
}
