//! Takes what was inside a line's envelopes: into the open record, as a new one, or to set it aside.

use super::assemble::Offered;
use super::component::Component;
use super::cut_event::CutEvent;
use super::reader::{Reader, Reading};
use super::record::{Origin, Record, RecordKind, Voice, audit, bare, etcd, frame, systemd};
use super::skipped::Skipped;
use super::understood::{is_continuation, is_understood};
use crate::bytes::Text;
use crate::repair::paste;

impl Reading<'_, '_> {
    /// Of all other programs, only systemd has something to say about the apiserver.
    #[inline(never)]
    pub(super) fn take_neighbours(&mut self, component: Component, text: &[u8], origin: Origin) {
        let Reader {
            format, authors, ..
        } = &mut *self.reader;
        // Any deeper than the apiserver's headers, it is text inside one of its messages.
        let is_outside = (format.file.header_depth).is_none_or(|depth| depth >= origin.depth);
        let said =
            (component == Component::Systemd && is_outside).then(|| systemd::parse(text, origin));
        match said
            .flatten()
            .filter(|(unit, _)| authors.is_apiservers_unit(unit))
        {
            // A unit that cannot start may log nothing itself.
            Some((_, record)) if format.has_records || text.has("ain process exited") => {
                self.take_whole(record)
            }
            _ => format.skip(Skipped::OtherProgram),
        }
    }

    #[inline(never)]
    pub(super) fn take_headerless(&mut self, text: &[u8], origin: Origin) {
        let straight = match self.may_be_decorated {
            true => paste::with_straight_quotes(text),
            false => text.into(),
        };
        if !self.reader.format.has_records && etcd::is_last_words(text) {
            self.reader.authors.note_etcds_line(false, true);
        }
        let clipped = (!self.reader.format.has_headers).then_some(self.reader.is_known_message);
        if let Some(record) = bare::parse(&straight, origin, clipped) {
            self.take_record(text, record);
        } else if self.open_depth() == Some(origin.depth) || !self.offer(text, origin) {
            let reader = &mut *self.reader;
            let is_in_value = reader.assembler.add_stray(text, origin, reader.line_limit);
            reader.format.saw_other_line(text, origin.depth);
            let format = &mut reader.format;
            // The record that it continues may be in a batch that comes late.
            let goes_on = reader.own_lines.is_some() && is_continuation(text);
            reader.has_understood |= goes_on && origin.voice == Voice::Apiserver;
            match reader.authors.judge_other_line(text, origin.voice, format) {
                Err(Skipped::Etcd) => return self.take_etcds(&etcd::parse_text(text, origin)),
                Err(reason) => return format.skip(reason),
                Ok(()) => {}
            }
            // With fewer envelopes than the headers have, nothing says that it is the same writer's.
            let is_beside_headers = format.file.header_depth <= Some(origin.depth);
            if is_in_value || is_beside_headers && goes_on {
                self.voice = Some(origin.voice);
            }
            if let Some(frame) = frame::parse(text, origin) {
                (self.sink)(&frame);
            }
        }
    }

    #[inline(always)]
    pub(super) fn take_record(&mut self, line: &[u8], mut record: Record) {
        let origin = record.head.origin;
        let is_at_other_depth = self.open_depth().is_some_and(|depth| depth != origin.depth);
        if is_at_other_depth && self.offer(line, origin) {
            return;
        }
        if !self.admit(&mut record) {
            return;
        }
        if self.may_be_decorated && !record.head.kind.is_json() {
            let message = &paste::with_straight_quotes(record.message);
            let record = &Record { message, ..record };
            self.reader.assembler.begin(line, record, self.sink);
        } else {
            self.reader.assembler.begin(line, &record, self.sink);
        }
    }

    /// Takes a record that can have no further lines.
    #[inline(never)]
    pub(super) fn take_whole(&mut self, mut record: Record) {
        if self.admit(&mut record) {
            (self.sink)(&record);
        }
    }

    pub(super) fn take_audit_event(&mut self, event: &[u8], origin: Origin) {
        let is_whole = audit::is_whole(event);
        if !is_whole && self.may_go_on {
            return;
        }
        self.is_used = true;
        if self.reader.format.accepts_audit_event() {
            self.reader.instances.saw_record();
            self.reader.truncated_lines += u64::from(!is_whole && !self.is_cut);
            self.reader.format.cut_event =
                CutEvent::of(event, origin).filter(|_| !is_whole && !self.is_cut);
            (self.sink)(&audit::record(event, origin));
        }
    }

    /// Returns true if `text` is a piece of the event that was cut.
    #[cold]
    pub(super) fn take_rest_of_event(&mut self, text: &[u8], origin: Origin) -> bool {
        let format = &mut self.reader.format;
        let is_piece = format
            .cut_event
            .is_some_and(|cut| cut.goes_on_in(text, origin));
        if is_piece {
            format.skip(Skipped::RestOfEvent);
            format.cut_event.take_if(|_| CutEvent::ends_with(text));
        }
        is_piece
    }

    /// Closes the open record for a new one. Gives that its voice, and returns false if it is set aside.
    #[inline(always)]
    fn admit(&mut self, record: &mut Record) -> bool {
        self.is_used = true;
        let Reader {
            format, authors, ..
        } = &mut *self.reader;
        if format.is_in_other_section() && !authors.wants_kubelet {
            format.skip(Skipped::OtherProgram);
            return false;
        }
        let mut voice = Voice::Apiserver;
        if !authors.is_plain(record) {
            match authors.judge(record, format.has_records) {
                Ok(judged) => (voice, record.head.origin.voice) = (judged, judged),
                Err(reason) => {
                    self.set_aside(record, reason);
                    return false;
                }
            }
        }
        self.close_record();
        let is_accepted = self.reader.format.accepts(record);
        if is_accepted {
            self.reader.instances.saw_record();
            self.voice = Some(voice);
        }
        is_accepted
    }

    #[cold]
    fn set_aside(&mut self, record: &Record, reason: Skipped) {
        match (reason, record.head.kind) {
            (Skipped::Etcd, RecordKind::Etcd) => self.take_etcds(record),
            (Skipped::Etcd, RecordKind::Bare) => {
                self.take_etcds(&etcd::parse_text(record.message, record.head.origin))
            }
            _ => self.reader.format.skip(reason),
        }
    }

    /// It is no record of the apiserver's, so it closes none, and is not kept.
    fn take_etcds(&mut self, record: &Record) {
        let Reader {
            format, authors, ..
        } = &mut *self.reader;
        if !authors.has_heard_etcd || format.is_in_other_section() {
            return format.skip(Skipped::OtherProgram);
        }
        format.skip(Skipped::Etcd);
        (self.sink)(record);
    }

    #[inline(always)]
    pub(super) fn open_depth(&self) -> Option<u8> {
        self.reader.assembler.open_depth()
    }

    /// Returns true if the open record has taken the line.
    #[inline]
    pub(super) fn offer(&mut self, text: &[u8], origin: Origin) -> bool {
        let text = match self.may_be_decorated && text.trim_ascii_start().begins("Trace[") {
            true => paste::with_straight_quotes(text),
            false => text.into(),
        };
        let (may_hold, limit) = (!self.is_releasing, self.reader.line_limit);
        let offered = self.reader.assembler.offer(&text, origin, may_hold, limit);
        match offered {
            Offered::Refused => return false,
            Offered::Taken => {}
            Offered::Held => {
                self.reader.has_understood |=
                    origin.voice == Voice::Apiserver && is_understood(&text)
            }
            Offered::TakenLast | Offered::HeldLast => self.end_record(),
        }
        self.voice = matches!(offered, Offered::Taken | Offered::TakenLast).then_some(origin.voice);
        self.is_used = true;
        true
    }

    /// Hands on the open record, then reads the lines that waited for it. One may open another.
    pub(super) fn end_record(&mut self) {
        let (was_cut, held) = self.reader.assembler.close(self.sink);
        self.reader.truncated_lines += u64::from(was_cut);
        let was_releasing = std::mem::replace(&mut self.is_releasing, true);
        let owner = std::mem::take(&mut self.reader.instances.owner);
        for line in held {
            self.peel_rebuilt(&line.text, line.origin);
        }
        self.reader.instances.owner = owner;
        self.is_releasing = was_releasing;
    }

    /// Leaves nothing open.
    #[inline]
    pub(super) fn close_record(&mut self) {
        while self.open_depth().is_some() {
            self.end_record();
        }
    }
}
