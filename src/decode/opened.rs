//! One line without its outer envelope, for text that is not read as the apiserver's records.

use super::envelope::{self, Context, Found, Layer, Split};
use super::format::Format;
use super::record::{Head, Origin, RecordKind};
use super::syntax::stamp::Rfc3339;

pub(crate) struct Opened {
    /// It has only the envelope's time.
    pub head: Head,
    pub text: Vec<u8>,
    /// Set by envelopes that split long lines.
    pub(super) split: Option<Split>,
}

/// `None` if the line has no envelope.
pub(crate) fn opened(line: &[u8]) -> Option<Opened> {
    let layer = Layer {
        text: Some(line.trim_ascii_end()).filter(|text| !text.is_empty())?,
        untrimmed: line,
        origin: Origin::default(),
    };
    let mut context = Context {
        format: &mut Format::default(),
        timestamps: &mut Rfc3339::default(),
        open_depth: None,
        is_known_message: |_| false,
    };
    let first_to_fit = envelope::TABLE.iter().find_map(|recognise| {
        Some(match recognise(&layer, &mut context, &mut Vec::new())? {
            Found::Envelope(wrapped) => Some(Opened {
                head: Head::headerless(RecordKind::Bare, wrapped.origin),
                text: wrapped.text.to_vec(),
                split: wrapped.split,
            }),
            _ => None,
        })
    });
    first_to_fit?
}
