//! Records in, events out. Nothing here does I/O, reads a clock or knows of envelopes.
//!
//! The [`detector`] shows each record to the [`lifecycle`], then to the [`trace`] reader and the
//! [`signals`]. All match at the start of a message only, because clients control the rest.
//! The events of an [`audit`] log go past all those, and so do the lines of [`etcd`].

mod audit;
mod benign;
mod custom;
mod dedup;
mod detector;
mod etcd;
mod event;
pub(crate) mod kubelet;
mod lifecycle;
mod sighting;
mod signals;
mod text;
mod trace;

pub(crate) use audit::{
    AuditState, Cause as AuditCause, Client, Heaviest, Load, Request, Resources, is_a_persons,
    shown_user,
};
pub(crate) use custom::{MOST_LABELS, Rule, Rules};
pub(crate) use dedup::{Burst, Dedup};
pub(crate) use detector::{Detector, DetectorState, is_known_message};
pub(crate) use etcd::{
    Cause as EtcdCause, Departure, EtcdEvent, Member, Peer, Role, Step as MemberStep,
};
pub(crate) use event::{Emit, Event, Observer, RunChange};
pub(crate) use lifecycle::{
    Announced, Answer, CurrentState, Death, Excerpt, FatalReason, GatedSignal, KillEvidence,
    LINES_AFTER_DEATH, Lifecycle, LineSpan, LogPresence, Milestone, Outside, Phase, ProbeResult,
    ProbedAddress, Process, Readiness, Run, Runs, Saved, State, Verdict, Visibility, address,
    check_names, saved,
};
pub(crate) use sighting::{Happening, Program, Sighting};
pub(crate) use signals::{
    EtcdFailure, EtcdReason, Failed, Finding, Label, Measure, Rows, Signal, Value, Values,
};
pub(crate) use text::message::REQUEST_ERROR;
pub(crate) use trace::{LonePart, LoneParts, append_trace_gist};
