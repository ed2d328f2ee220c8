//! Works out which signals an apiserver logs.

use crate::bytes::Text;
use crate::detect::event::{Emit, Event, Signal};
use crate::labels::LabelValue;

impl Signal {
    /// The first minor version that hides it.
    pub(super) fn hidden_from(self) -> u32 {
        match self {
            Self::TlsHandshake => 19,
            Self::Trace => 31,
        }
    }

    /// The Go file that logs it, and the verbosity that it needs.
    fn condition(self) -> (&'static str, i64) {
        match self {
            Self::TlsHandshake => ("secure_serving", 5),
            Self::Trace => ("trace", 2),
        }
    }

    /// The chosen signals in words, joined by "or".
    pub(crate) fn names(is_chosen: impl Fn(Self) -> bool) -> Option<String> {
        let chosen = Self::ALL.iter().filter(|signal| is_chosen(**signal));
        let names: Vec<_> = chosen.map(|signal| signal.description()).collect();
        (!names.is_empty()).then(|| names.join(" or "))
    }

    fn description(self) -> &'static str {
        match self {
            Self::TlsHandshake => "TLS handshake errors",
            Self::Trace => "traces",
        }
    }
}

/// For each signal: logged, hidden, or not known.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Visibility(pub [Option<bool>; Signal::ALL.len()]);

impl Visibility {
    pub(crate) fn of(&self, signal: Signal) -> Option<bool> {
        self.0[signal as usize]
    }

    #[inline]
    pub(super) fn set(&mut self, signal: Signal, visible: Option<bool>, emit: &mut Emit) {
        if std::mem::replace(&mut self.0[signal as usize], visible) != visible {
            emit(Event::Visibility { signal, visible });
        }
    }

    pub(super) fn forget(&mut self, emit: &mut Emit) {
        Signal::ALL
            .iter()
            .for_each(|signal| self.set(*signal, None, emit));
    }

    pub(super) fn observe_version(&mut self, minor: u32, emit: &mut Emit) {
        for &signal in Signal::ALL {
            let visible = self.of(signal) == Some(true) || minor < signal.hidden_from();
            self.set(signal, Some(visible), emit);
        }
    }

    /// Reads a line of the flag dump, such as `--v="2"`.
    pub(super) fn observe_flag(&mut self, flag: &[u8], emit: &mut Emit) {
        for &signal in Signal::ALL {
            let (file, needed) = signal.condition();
            let verbosity = match flag.skip("--vmodule=\"") {
                Some(settings) => verbosity_of_file(settings.until(b'"'), file),
                None => verbosity(flag),
            };
            if verbosity.is_some_and(|verbosity| verbosity >= needed) {
                self.set(signal, Some(true), emit);
            }
        }
    }
}

/// The level in the flag dump's `--v="2"`.
pub(super) fn verbosity(flag: &[u8]) -> Option<i64> {
    flag.skip("--v=\"")?.until(b'"').number()
}

/// klog takes the first `pattern=level` that matches.
fn verbosity_of_file(settings: &[u8], file: &str) -> Option<i64> {
    let mut pairs = settings
        .split(|&byte| byte == b',')
        .filter_map(|setting| setting.cut("="));
    let matches =
        |pattern: &[u8]| glob::Pattern::new(&pattern.lossy()).is_ok_and(|glob| glob.matches(file));
    pairs
        .find(|(pattern, _)| pattern.len() < 100 && matches(pattern))?
        .1
        .number()
}
