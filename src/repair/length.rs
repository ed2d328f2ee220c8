//! How much room some decoded text took in its file.

use encoding_rs::UTF_8;

use super::encoding::Transcoder;

#[derive(Clone, Copy, Default)]
pub(super) struct Length {
    utf8: u64,
    utf16: u64,
}

impl Length {
    pub(super) fn of(text: &[u8]) -> Self {
        // The first byte of a character shows whether UTF-16 needs a pair for it.
        let in_utf16 = |byte: &u8| match byte {
            0x80..0xc0 => 0,
            0xf0.. => 4,
            _ => 2,
        };
        Self {
            utf8: text.len() as u64,
            utf16: text.iter().map(in_utf16).sum(),
        }
    }

    pub(super) fn in_file(self, transcoder: &Transcoder) -> u64 {
        match transcoder.encoding.is_none_or(|encoding| encoding == UTF_8) {
            true => self.utf8,
            false => self.utf16,
        }
    }
}

impl std::ops::Add for Length {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            utf8: self.utf8 + other.utf8,
            utf16: self.utf16 + other.utf16,
        }
    }
}
