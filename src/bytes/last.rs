//! Spares parsing what the line before had too. In a busy log, neighbours share their second and their process.

use super::scan::begins_with_word;

/// The bytes that were parsed last, with what they mean.
pub(crate) struct Last<const N: usize, T>(Option<([u8; N], T)>);

impl<const N: usize, T> Default for Last<N, T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<const N: usize, T: Copy> Last<N, T> {
    /// `parse` must be the same at every call.
    #[inline(always)]
    pub(crate) fn parse(&mut self, bytes: &[u8; N], parse: fn(&[u8; N]) -> Option<T>) -> Option<T> {
        match &self.0 {
            Some((last, meaning)) if begins_with_word(bytes, last) => Some(*meaning),
            _ => Some(self.0.insert((*bytes, parse(bytes)?)).1),
        }
    }
}
