//! A record as the detectors see it: one wording, whether klog printed it plain or structured.

use std::cell::OnceCell;

use super::failed_list::{FailedList, Lister};
use crate::bytes::Text;
use crate::decode::{Record, RecordKind, Voice, split_quoted, unescape};
use crate::time::Micros;

/// How the line begins that reports a request's unexpected error.
pub(crate) const REQUEST_ERROR: &str = "apiserver received an error that is not an metav1.Status: ";

pub(in crate::detect) struct Message<'a> {
    pub record: &'a Record<'a>,
    /// The message without its opening quote, or the error that `"Unhandled Error"` wraps.
    pub text: &'a [u8],
    /// The log's own clock, for durations.
    pub clock: Micros,
    pub(super) lister: Option<Lister>,
    /// Several detectors ask for it, so it is parsed once.
    pub failed_list: Option<FailedList<'a>>,
    /// Holds a label value that is not in the text as it stands.
    pub made_label: &'a OnceCell<Vec<u8>>,
}

impl<'a> Message<'a> {
    #[inline(always)]
    pub(in crate::detect) fn new(
        record: &'a Record<'a>,
        clock: Micros,
        buffer: &'a mut Vec<u8>,
        made_label: &'a OnceCell<Vec<u8>>,
    ) -> Self {
        let text = match record.message.skip("\"") {
            None => record.message,
            Some(quoted) => match quoted.skip("Unhandled Error\" err=") {
                Some(value) => decode_value(value, buffer),
                None => quoted,
            },
        };
        let lister = Lister::of(record.file, text);
        let mut message = Self {
            record,
            text,
            clock,
            lister,
            failed_list: None,
            made_label,
        };
        // Made in the expression above, even `None` is copied in a way that stalls the processor.
        if let Some(lister) = lister {
            message.failed_list = FailedList::parse(text, lister);
        }
        message
    }

    /// Whether it is known to be from the apiserver's process.
    #[inline]
    pub(in crate::detect) fn is_own(&self) -> bool {
        !matches!(self.record.head.voice(), Voice::Stranger(_))
    }

    /// The error with which a request failed, if the message reports one.
    #[inline(always)]
    pub(in crate::detect) fn request_error(&self) -> Option<&'a [u8]> {
        // The package before `.Status` has had three names.
        let rest = (self.text).skip("apiserver received an error that is not an ")?;
        rest[rest.until(b'.').len()..].skip(".Status: ")
    }

    /// Whether one of these Go files logged it. A clipped header cannot deny it.
    pub(in crate::detect) fn may_be_from(&self, files: &[&str]) -> bool {
        let Record { head, file, .. } = *self.record;
        let may_be_cut = file.is_empty() || head.kind == RecordKind::Clipped;
        let mut names = files.iter().map(|name| name.as_bytes());
        names.any(|name| name == file || may_be_cut && name.ends_with(file))
    }
}

/// Reads the structured value that `text` begins with: quoted, or indented after `<`.
pub(in crate::detect) fn decode_value<'b>(text: &[u8], buffer: &'b mut Vec<u8>) -> &'b [u8] {
    buffer.clear();
    if let Some(quoted) = text.skip("\"") {
        unescape(split_quoted(quoted).0, buffer);
    } else if let Some(block) = text.skip("<\n") {
        let lines = block.split(|&byte| byte == b'\n');
        for line in lines.take_while(|line| !line.begins_any(&[" >", ">"])) {
            buffer.extend_from_slice(line.trim_ascii_start());
            buffer.push(b'\n');
        }
    } else {
        // A paste can turn the newline after `<` into spaces.
        buffer.extend_from_slice(text.skip("< ").unwrap_or(text).trim_ascii_start());
    }
    buffer.trim_ascii_end()
}
