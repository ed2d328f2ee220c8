//! Lines in, records out. Nothing here does I/O or reads a clock.
//!
//! The [`reader`] takes each line through the [`envelope`] table to a [`record`], and [`assemble`]
//! joins the records that have several lines. The format is never configured: each line shows its own.

mod assemble;
mod author;
mod component;
mod cut_event;
mod decoder;
mod doubts;
mod dump;
mod envelope;
mod format;
mod instances;
mod intake;
mod not_a_log;
mod opened;
mod order;
pub(crate) mod otlp;
mod own_lines;
mod prefixes;
mod reader;
mod record;
mod screen;
pub(crate) mod sections;
mod skipped;
mod syntax;
mod understood;
mod usual;

pub(crate) use assemble::{HeldLine, OpenRecord};
pub(crate) use author::Authors;
pub(crate) use cut_event::CutEvent;
pub(crate) use decoder::{Decoder, DecoderState};
pub(crate) use dump::Section;
pub(crate) use format::{FileFormat, Format};
pub(crate) use not_a_log::NotALog;
pub(crate) use opened::opened;
pub(crate) use order::{Link, Order};
pub(crate) use own_lines::OwnLines;
pub(crate) use prefixes::Prefixes;
pub(crate) use reader::SplitLine;
pub(crate) use record::audit::AuditEvent;
pub(crate) use record::etcd::EtcdLine;
pub(crate) use record::klog::trace_tag_length;
pub(crate) use record::{Head, Level, Logged, Origin, Record, RecordKind, Sink, Voice, Writer};
pub(crate) use screen::Screen;
pub(crate) use syntax::quoted::{split_quoted, unescape};
pub(crate) use syntax::stamp::{fraction, time_of_day};
