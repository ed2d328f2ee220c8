//! Spares parsing what the line before had too. In a busy log, neighbours share their second and their process.

use super::scan::is_within;

/// The 16 to 32 bytes that were parsed last, with what they mean. `DIGITS` digits from place `FROM` may differ.
pub(crate) struct Last<T, const N: usize, const FROM: usize = 0, const DIGITS: usize = 0>(
    Option<([u8; N], T)>,
);

impl<T, const N: usize, const FROM: usize, const DIGITS: usize> Default
    for Last<T, N, FROM, DIGITS>
{
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Copy, const N: usize, const FROM: usize, const DIGITS: usize> Last<T, N, FROM, DIGITS> {
    /// How far each byte may be above the one that is kept.
    const SLACK: [u8; N] = {
        let (mut slack, mut place) = ([0; N], FROM);
        while place < FROM + DIGITS {
            slack[place] = 9;
            place += 1;
        }
        slack
    };

    /// `parse` must be the same at every call. The digits that may differ have been checked, and it must ignore them.
    #[inline(always)]
    pub(crate) fn parse(&mut self, bytes: &[u8; N], parse: fn(&[u8; N]) -> Option<T>) -> Option<T> {
        if !matches!(&self.0, Some((least, _)) if is_within(bytes, least, &Self::SLACK)) {
            self.learn(bytes, parse)?;
        }
        self.0.as_ref().map(|(_, meaning)| *meaning)
    }

    #[inline(never)]
    fn learn(&mut self, bytes: &[u8; N], parse: fn(&[u8; N]) -> Option<T>) -> Option<()> {
        let mut least = *bytes;
        least[FROM..FROM + DIGITS].fill(b'0');
        is_within(bytes, &least, &Self::SLACK).then_some(())?;
        self.0 = Some((least, parse(bytes)?));
        Some(())
    }
}
