//! What a row of the table is given, and what it gives back.

use crate::bytes::Text;
use crate::decode::component::Component;
use crate::decode::format::Format;
use crate::decode::record::audit::EKS_AUDIT_STREAM;
use crate::decode::record::bare::IsKnown;
use crate::decode::record::{Origin, Record};
use crate::decode::syntax::stamp::Rfc3339;

/// What is left of a line when the envelopes so far are off.
pub(in crate::decode) struct Layer<'a> {
    /// Without the space at its end. It is never empty.
    pub text: &'a [u8],
    /// With that space, which matters in the middle of a line that was split.
    pub untrimmed: &'a [u8],
    pub origin: Origin,
}

/// What the lines before this one have shown.
pub(in crate::decode) struct Context<'c> {
    pub format: &'c mut Format,
    pub timestamps: &'c mut Rfc3339,
    /// How many envelopes the lines of the open record have, if one is open.
    pub open_depth: Option<u8>,
    pub is_known_message: IsKnown,
}

pub(in crate::decode) enum Found<'a> {
    Envelope(Wrapped<'a>),
    Record(Record<'a>),
    /// A record that ends whichever is open, and has no further lines.
    Interjection(Record<'a>),
    /// It leaves an open record open, since another writer may put it in the middle of one.
    AuditEvent,
    /// The line as it was before a paste damaged it, or the several that it holds.
    Mended(Vec<&'a [u8]>),
    /// It has no envelope and no header.
    Headerless,
}

/// What an envelope holds, and what it says of that.
#[derive(Default)]
pub(in crate::decode) struct Wrapped<'a> {
    /// The envelope's name, as `check` and `report` show it.
    pub name: Option<&'static str>,
    pub text: &'a [u8],
    /// The text was unescaped, so it may hold newlines and colours that the line did not show.
    pub is_rebuilt: bool,
    pub origin: Origin,
    /// The program that wrote the text, if the envelope is sure of that.
    pub component: Option<Component>,
    /// Which of several apiservers wrote it: a pod, a log stream or a host.
    pub instance: Option<&'a [u8]>,
    /// Set by envelopes that split long lines.
    pub split: Option<Split>,
    /// The text stands for this many equal lines.
    pub repetitions: Option<i64>,
}

impl Wrapped<'_> {
    /// Whether the envelope says that it is from a stream for audit events.
    #[inline(always)]
    pub(in crate::decode) fn has_named_audit(&self) -> bool {
        matches!(self.component, Some(Component::Audit { .. }))
            || (self.instance).is_some_and(|name| name.begins(EKS_AUDIT_STREAM))
    }
}

/// A piece's place in its line.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::decode) enum Split {
    MoreFollows,
    Last,
}
