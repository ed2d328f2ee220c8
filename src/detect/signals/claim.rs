//! What a signal's `detect` says of a record that is about it.

/// A label value that comes from the log. It is empty where the line gave none.
pub(crate) type Name<'a> = &'a [u8];

/// `L` is a tuple of the label values, as the signal's catalog entry lists them.
pub(in crate::detect) enum Claim<L> {
    /// Each such line is one event.
    Event(L),
    /// One incident can be logged in several wordings, and counts once. The text names this line's
    /// wording. It is saved with the state, so it must not change.
    Wording(&'static str, L),
    /// The line is no event, and no unrecognised error either.
    Explained,
}

impl<L> Claim<L> {
    #[inline(always)]
    pub(super) fn map<M>(self, convert: impl FnOnce(L) -> M) -> Claim<M> {
        match self {
            Self::Event(labels) => Claim::Event(convert(labels)),
            Self::Wording(wording, labels) => Claim::Wording(wording, convert(labels)),
            Self::Explained => Claim::Explained,
        }
    }
}
