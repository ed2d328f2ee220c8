//! A log's format, and the bytes of what is unfinished in it.

use encoding_rs::Encoding;

use crate::decode::{
    Authors, CutEvent, DecoderState, FileFormat, Format, HeldLine, OpenRecord, Origin, Prefixes,
    Section, SplitLine, Voice,
};
use crate::repair::{FramerState, Layout, PartialLine, Transcoder};
use crate::state::scalars::{Bytes, Time};
use crate::state::schema::{self, Unfinished, part};
use crate::time::WallClock;

pub(super) fn save_format(state: &DecoderState) -> schema::Format {
    let (framer, format, file) = (&state.framer, &state.format, &state.format.file);
    let (layout, csv_header) = match &framer.layout {
        Layout::Unknown => (None, Vec::new()),
        Layout::Lines => (Some("lines"), Vec::new()),
        Layout::JsonDocument => (Some("json_document"), Vec::new()),
        Layout::Csv { header } => (Some("csv"), header.clone()),
    };
    schema::Format {
        has_records: format.has_records,
        has_audit_events: format.has_audit_events,
        has_headers: format.has_headers,
        is_json: format.is_json,
        has_named_apiserver: state.authors.has_named_apiserver,
        alias: state.authors.alias,
        is_etcds: state.authors.is_etcds,
        has_heard_etcd: state.authors.has_heard_etcd,
        cut_event: (format.cut_event).map(|cut| (cut.depth, cut.is_stdout, cut.length)),
        has_line_ends: format.has_line_ends,
        instance: state.instance.clone().map(Bytes),
        file: schema::FileFormat {
            has_ended: framer.has_file_ended,
            encoding: framer
                .transcoder
                .encoding
                .map(|encoding| encoding.name().to_owned()),
            layout: layout.map(str::to_owned),
            csv_header: Bytes(csv_header),
            has_line_feeds: framer.has_line_feeds,
            envelope: file.envelope.as_deref().map(str::to_owned),
            prefixes: file
                .prefixes
                .texts()
                .map(|text| Bytes(text.to_vec()))
                .collect(),
            has_records: file.has_records,
            header_depth: file.header_depth,
            began_as_binary: file.began_as_binary,
            in_other_section: file.in_other_section,
            dump_section: file.dump_section.clone().map(|section| match section {
                Section::Apiserver(pod) => Bytes(pod),
                Section::Other => Bytes::default(),
            }),
        },
    }
}

pub(super) fn save_unfinished(state: DecoderState) -> Vec<Unfinished> {
    let mut parts = Vec::new();
    let mut add = |part: &str, bytes: Vec<u8>, is_cut: bool, origin: Origin| {
        if !bytes.is_empty() || is_cut {
            parts.push(Unfinished {
                part: part.to_owned(),
                bytes: Bytes(bytes),
                is_cut,
                origin: origin.into(),
            });
        }
    };
    let (framer, none) = (state.framer, Origin::default());
    add(part::LINE, Vec::new(), framer.tail.was_read, none);
    add(part::CSV_ROW, Vec::new(), framer.row.was_read, none);
    for SplitLine { origin, line } in state.split_lines {
        add(part::SPLIT_LINE, line.bytes, line.was_read, origin);
    }
    if let Some(record) = state.open_record {
        add(part::RECORD, record.text, record.was_cut, record.origin);
        for line in record.held {
            let part = if line.is_outside {
                part::OUTSIDE_LINE
            } else {
                part::HELD_LINE
            };
            add(part, line.text, false, line.origin);
        }
    }
    parts
}

pub(super) fn load(format: schema::Format, unfinished: Vec<Unfinished>) -> DecoderState {
    let mut state = load_format(format);
    for saved in unfinished {
        let (text, origin) = (saved.bytes.0, saved.origin.into());
        let line = |bytes| PartialLine {
            bytes,
            was_read: saved.is_cut,
        };
        match (saved.part.as_str(), &mut state.open_record) {
            (part::CHARACTER, _) => state.framer.transcoder.undecoded = text,
            (part::LINE, _) => state.framer.tail = line(text),
            (part::CSV_ROW, _) => state.framer.row = line(text),
            (part::SPLIT_LINE, _) => state.split_lines.push(SplitLine {
                origin,
                line: line(text),
            }),
            (part::RECORD, record) => {
                *record = Some(OpenRecord {
                    origin,
                    text,
                    was_cut: saved.is_cut,
                    held: Vec::new(),
                })
            }
            (part @ (part::HELD_LINE | part::OUTSIDE_LINE), Some(record)) => {
                let is_outside = part == part::OUTSIDE_LINE;
                record.held.push(HeldLine {
                    origin,
                    text,
                    is_outside,
                })
            }
            _ => {}
        }
    }
    state
}

fn load_format(format: schema::Format) -> DecoderState {
    let file = format.file;
    let mut prefixes = Prefixes::default();
    (file.prefixes.iter()).for_each(|prefix| prefixes.remember(&prefix.0));
    DecoderState {
        framer: FramerState {
            transcoder: Transcoder {
                encoding: file
                    .encoding
                    .and_then(|name| Encoding::for_label(name.as_bytes())),
                undecoded: Vec::new(),
            },
            layout: match file.layout.as_deref() {
                None => Layout::Unknown,
                Some("json_document") => Layout::JsonDocument,
                Some("csv") => Layout::Csv {
                    header: file.csv_header.0,
                },
                Some(_) => Layout::Lines,
            },
            has_line_feeds: file.has_line_feeds,
            tail: PartialLine::default(),
            row: PartialLine::default(),
            has_file_ended: file.has_ended,
        },
        format: Format {
            file: FileFormat {
                envelope: file.envelope.map(Into::into),
                prefixes,
                has_records: file.has_records,
                header_depth: file.header_depth,
                began_as_binary: file.began_as_binary,
                in_other_section: file.in_other_section,
                dump_section: file.dump_section.map(|Bytes(pod)| match pod.is_empty() {
                    true => Section::Other,
                    false => Section::Apiserver(pod),
                }),
            },
            has_records: format.has_records,
            has_audit_events: format.has_audit_events,
            has_headers: format.has_headers,
            is_json: format.is_json,
            cut_event: (format.cut_event).map(|(depth, is_stdout, length)| CutEvent {
                depth,
                is_stdout,
                length,
            }),
            has_line_ends: format.has_line_ends,
            doubts: Default::default(),
            skipped: Default::default(),
        },
        authors: Authors {
            has_named_apiserver: format.has_named_apiserver,
            alias: format.alias,
            is_etcds: format.is_etcds,
            has_heard_etcd: format.has_heard_etcd,
            is_one_units: false,
            wants_kubelet: false,
        },
        instance: format.instance.map(|Bytes(name)| name),
        split_lines: Vec::new(),
        open_record: None,
    }
}

impl From<Origin> for schema::Origin {
    fn from(origin: Origin) -> Self {
        let (voice, stranger) = match origin.voice {
            Voice::Apiserver => (None, None),
            Voice::Neighbour => (Some("neighbour"), None),
            Voice::Supervisor => (Some("supervisor"), None),
            Voice::Stranger(tag) => (None, Some(tag)),
        };
        Self {
            voice: voice.map(str::to_owned),
            stranger,
            depth: origin.depth,
            instant: origin.instant.map(Time),
            wall: origin.wall.map(|wall| schema::WallClock {
                month: wall.month,
                day: wall.day,
                since_midnight: Time(wall.since_midnight),
            }),
            pid: origin.pid,
            is_shared: origin.is_shared,
            is_stdout: origin.is_stdout,
            omits_reads: origin.omits_reads,
            edges: origin.edges,
        }
    }
}

impl From<schema::Origin> for Origin {
    fn from(origin: schema::Origin) -> Self {
        Self {
            depth: origin.depth,
            instant: origin.instant.map(Time::get),
            wall: origin.wall.map(|wall| WallClock {
                year: None,
                month: wall.month,
                day: wall.day,
                since_midnight: wall.since_midnight.get(),
            }),
            pid: origin.pid,
            is_shared: origin.is_shared,
            is_stdout: origin.is_stdout,
            omits_reads: origin.omits_reads,
            edges: origin.edges,
            voice: match origin.voice.as_deref() {
                Some("neighbour") => Voice::Neighbour,
                Some("supervisor") => Voice::Supervisor,
                _ => origin.stranger.map_or(Voice::Apiserver, Voice::Stranger),
            },
            line: 0,
        }
    }
}
