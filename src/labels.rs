//! Label names and values: log text made safe, and enums whose variants are values.

use crate::bytes::{Text, printable};

/// The value of a label that the line does not give.
pub(crate) const UNKNOWN: &str = "unknown";
/// The value of the labels that a metric at its series limit has no room for.
pub(crate) const OVERFLOW: &str = "__overflow__";
/// Where both logs of an apiserver are filed by its label, this follows that of the audit log. No label
/// holds a tab. The saved state has it, so it must not change.
pub(crate) const AUDIT_SUFFIX: &str = "\taudit";
/// The same for the log of its etcd member.
pub(crate) const ETCD_SUFFIX: &str = "\tetcd";

/// Whether `name` may be a label's or a metric's.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Log text as a label value of at most `limit` bytes, and whether it was cut.
pub(crate) fn label_text(raw: &[u8], limit: usize) -> (String, bool) {
    if raw.is_empty() {
        return (UNKNOWN.to_owned(), false);
    }
    let mut text = printable(&raw[..raw.len().min(limit + 4)].lossy());
    let truncated = text.len() > limit;
    text.truncate(text.floor_char_boundary(limit));
    (text, truncated)
}

/// Log text as one printable line, marked where it was cut.
pub(crate) fn one_line(raw: &[u8], limit: usize) -> String {
    match raw.trim_ascii() {
        [] => String::new(),
        raw => match label_text(raw, limit) {
            (text, true) => text + "…",
            (text, false) => text,
        },
    }
}

/// As [`one_line`], but the middle goes, because a Go error ends with its cause.
pub(crate) fn abridged(raw: &[u8], limit: usize) -> String {
    let text = printable(&raw.trim_ascii().lossy());
    if text.len() <= limit {
        return text;
    }
    let head = &text[..text.floor_char_boundary(limit / 3)];
    let room = limit - head.len() - '…'.len_utf8();
    format!(
        "{head}…{}",
        &text[text.ceil_char_boundary(text.len() - room)..]
    )
}

/// Declares an enum with the text of each variant, so that a list of values exists once.
macro_rules! label_enum {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) enum $name {
            $($variant),+
        }

        impl $crate::labels::LabelValue for $name {
            const ALL: &'static [Self] = &[$(Self::$variant),+];
            const TEXTS: &'static [&'static str] = &[$($text),+];

            fn place(self) -> usize {
                self as usize
            }
        }
    };
}
pub(crate) use label_enum;

/// One of a closed list of label values.
pub(crate) trait LabelValue: Copy + 'static {
    const ALL: &'static [Self];
    const TEXTS: &'static [&'static str];

    /// Its index in [`Self::ALL`].
    fn place(self) -> usize;

    fn as_str(self) -> &'static str {
        Self::TEXTS[self.place()]
    }

    #[inline]
    fn as_bytes(self) -> &'static [u8] {
        self.as_str().as_bytes()
    }

    fn parse(text: &str) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|value| value.as_str() == text)
    }
}

label_enum! {
    /// Why a log cannot be read.
    ReadFaultKind {
        Missing = "missing",
        Permission = "permission",
        Unrecognized = "unrecognized",
        Io = "io",
        Hung = "hung",
    }
}
