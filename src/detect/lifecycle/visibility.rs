//! Works out which signals an apiserver logs.

use crate::bytes::Text;
use crate::labels::{LabelValue, label_enum};

label_enum! {
    /// A kind of line that an apiserver logs only at a certain verbosity.
    GatedSignal { TlsHandshake = "tls_handshake", Trace = "trace" }
}

impl GatedSignal {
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
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Visibility([Option<bool>; GatedSignal::ALL.len()]);

impl Visibility {
    pub(crate) fn from_fn(is_visible: impl Fn(GatedSignal) -> Option<bool>) -> Self {
        Self(std::array::from_fn(|at| is_visible(GatedSignal::ALL[at])))
    }

    pub(crate) fn of(self, signal: GatedSignal) -> Option<bool> {
        self.0[signal.place()]
    }

    /// With `signal` known to be logged.
    pub(super) fn showing(mut self, signal: GatedSignal) -> Self {
        self.0[signal.place()] = Some(true);
        self
    }

    pub(super) fn with_version(self, minor: u32) -> Self {
        Self::from_fn(|signal| Some(self.of(signal) == Some(true) || minor < signal.hidden_from()))
    }

    /// With a line of the flag dump, such as `--v="2"`.
    pub(super) fn with_flag(self, flag: &[u8]) -> Self {
        Self::from_fn(|signal| {
            let (file, needed) = signal.condition();
            let verbosity = match flag.skip("--vmodule=\"") {
                Some(settings) => verbosity_of_file(settings.until(b'"'), file),
                None => verbosity(flag),
            };
            (verbosity >= Some(needed))
                .then_some(true)
                .or(self.of(signal))
        })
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
