//! One finding of a check, and how grave it is.

use crate::advice::Step;
use crate::bytes::printable;
use crate::report::screen::Tone;

/// A finding. Its text is printable.
pub(crate) struct Note {
    pub(super) tone: Tone,
    pub(super) text: String,
    /// The kube-apiserver flags that answer it.
    pub(super) advice: Vec<Step>,
}

impl Note {
    pub(super) fn new(tone: Tone, text: &str) -> Self {
        Self {
            tone,
            text: printable(text),
            advice: Vec::new(),
        }
    }

    pub(crate) fn good(text: impl AsRef<str>) -> Self {
        Self::new(Tone::Good, text.as_ref())
    }

    pub(crate) fn warning(text: impl AsRef<str>) -> Self {
        Self::new(Tone::Warning, text.as_ref())
    }

    pub(crate) fn fault(text: impl AsRef<str>) -> Self {
        Self::new(Tone::Bad, text.as_ref())
    }

    pub(crate) fn no_state_directory() -> Self {
        Self::warning("no --state.dir, so a restart counts the lines on disk again")
    }

    pub(super) fn word(&self) -> &'static str {
        match self.tone {
            Tone::Bad => "fault",
            Tone::Warning => "warning",
            Tone::Faint => "info",
            _ => "ok",
        }
    }
}
