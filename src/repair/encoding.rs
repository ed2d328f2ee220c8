//! Turns UTF-16, as PowerShell and Notepad save it, into UTF-8.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// UTF-8 passes as it is, valid or not.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Transcoder {
    /// Unknown until the file's first bytes have arrived.
    pub encoding: Option<&'static Encoding>,
    /// The first bytes of the file, or half a character.
    pub undecoded: Vec<u8>,
}

impl Transcoder {
    pub(super) fn feed(&mut self, bytes: &[u8], mut take: impl FnMut(&[u8])) {
        if self.encoding == Some(UTF_8) {
            return take(bytes);
        }
        self.undecoded.extend_from_slice(bytes);
        self.encoding = self.encoding.or_else(|| sniff(&self.undecoded));
        match self.encoding {
            None => {}
            Some(encoding) if encoding == UTF_8 => take(&std::mem::take(&mut self.undecoded)),
            Some(encoding) => {
                // A streaming decoder would keep half a character where no save can reach it.
                let half = self.undecoded.split_off(self.whole_characters());
                let whole = std::mem::replace(&mut self.undecoded, half);
                take(encoding.decode_without_bom_handling(&whole).0.as_bytes());
            }
        }
    }

    /// How many of the undecoded bytes make whole UTF-16 characters.
    fn whole_characters(&self) -> usize {
        let units = self.undecoded.as_chunks::<2>().0;
        let high_byte = usize::from(self.encoding == Some(UTF_16LE));
        let begins_a_pair = |unit: &[u8; 2]| (0xd8..0xdc).contains(&unit[high_byte]);
        2 * (units.len() - usize::from(units.last().is_some_and(begins_a_pair)))
    }

    /// Forgets the encoding. Returns the file if it was too short to show one.
    pub(super) fn end_file(&mut self) -> Vec<u8> {
        match std::mem::take(self) {
            Self {
                encoding: None,
                undecoded,
            } => undecoded,
            _ => Vec::new(),
        }
    }
}

/// A log begins with ASCII, which shows UTF-16 even without a byte-order mark.
fn sniff(bytes: &[u8]) -> Option<&'static Encoding> {
    Some(match bytes.first_chunk()? {
        [b'\n'..=b'~', 0, b'\n'..=b'~', 0] => UTF_16LE,
        [0, b'\n'..=b'~', 0, b'\n'..=b'~'] => UTF_16BE,
        _ => Encoding::for_bom(bytes).map_or(UTF_8, |(encoding, _)| encoding),
    })
}

/// A whole small file as text, unless it is not valid in its encoding.
pub(crate) fn to_utf8(bytes: &[u8]) -> Option<String> {
    let (text, _, has_errors) = sniff(bytes).unwrap_or(UTF_8).decode(bytes);
    (!has_errors).then(|| text.into_owned())
}
