//! Which flags to recommend for a kube-apiserver that hides a signal. Every output takes its
//! advice from here, and a test holds the shipped files to it.
//!
//! With any `--vmodule`, each of klog's verbosity checks takes the lock that a blocked write holds.
//! So that flag is only ever a second step, and is never named without its risk.

use std::fmt;

use crate::detect::{GatedSignal, Visibility};

/// A kube-apiserver flag, what it reveals, and how it can do harm.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    pub flag: &'static str,
    purpose: &'static str,
    pub risk: Option<&'static str>,
}

pub(crate) const FIRST_STEP: Step = Step {
    flag: "-v=2",
    purpose: "shows everything but TLS errors",
    risk: None,
};

const TLS_IN_TEXT: Step = Step {
    flag: "--vmodule=secure_serving=5",
    purpose: "also shows TLS errors",
    risk: Some("With any --vmodule, a stalled log reader hangs every request."),
};

const TLS_IN_JSON: Step = Step {
    flag: "-v=5",
    purpose: "also shows TLS errors in a JSON log",
    risk: Some("It logs every request, so a stalled log reader hangs them all."),
};

impl Step {
    /// What follows the flag in a sentence.
    pub(crate) fn explanation(&self) -> String {
        match self.risk {
            Some(risk) => format!("{}, at a risk. {risk}", self.purpose),
            None => format!("{}.", self.purpose),
        }
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "kube-apiserver {} {}", self.flag, self.explanation())
    }
}

/// The advice for one apiserver, as its log shows it now.
#[derive(Clone, Debug)]
pub(crate) struct Advice {
    pub visibility: Visibility,
    pub is_verbose: bool,
    pub is_json: Option<bool>,
}

impl Advice {
    /// For an apiserver of which nothing is known.
    pub(crate) fn general() -> String {
        format!("{FIRST_STEP} {TLS_IN_TEXT}")
    }

    /// In the order in which to take them. There are none if every signal is logged.
    pub(crate) fn steps(&self) -> Vec<Step> {
        let lacks = |signal| self.visibility.of(signal) != Some(true);
        let mut steps = Vec::new();
        if lacks(GatedSignal::Trace) || lacks(GatedSignal::TlsHandshake) && !self.is_verbose {
            steps.push(FIRST_STEP);
        }
        if lacks(GatedSignal::TlsHandshake) {
            // JSON logging refuses to start with `--vmodule`.
            steps.extend((self.is_json != Some(true)).then_some(TLS_IN_TEXT));
            steps.extend((self.is_json != Some(false)).then_some(TLS_IN_JSON));
        }
        steps
    }

    /// Says what is known to be hidden. An earlier run may have logged it, so its metrics need not be empty.
    pub(crate) fn hidden(&self) -> Option<String> {
        let names = GatedSignal::names(|signal| self.visibility.of(signal) == Some(false))?;
        Some(format!(
            "the latest run does not log {names}, so it adds nothing to their metrics"
        ))
    }

    /// One line for the exporter's own log, if a signal is known to be hidden.
    pub(crate) fn warning(&self) -> Option<String> {
        let steps: Vec<_> = self.steps().iter().map(Step::to_string).collect();
        Some(format!("{}. {}", self.hidden()?, steps.join(" ")))
    }
}

#[cfg(test)]
mod tests {
    use walkdir::WalkDir;

    use super::*;

    /// Each paragraph of the files that reach users, on one line and without its markup.
    fn shipped_paragraphs() -> Vec<(String, String)> {
        let places = ["README.md", "alerts", "dashboards", "deploy", "docs"];
        let entries = places
            .iter()
            .flat_map(|place| WalkDir::new(format!("{}/{place}", env!("CARGO_MANIFEST_DIR"))));
        let files = entries
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.is_file() && !path.with_file_name("").ends_with("alerts/scenes"));
        let mut paragraphs = Vec::new();
        for path in files {
            let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
            for paragraph in text.replace(['`', '#', '*'], "").split("\n\n") {
                let words: Vec<_> = paragraph.split_whitespace().collect();
                paragraphs.push((path.display().to_string(), words.join(" ")));
            }
        }
        paragraphs
    }

    #[test]
    fn no_shipped_file_names_the_risky_flag_without_its_risk() {
        let (_, setting) = TLS_IN_TEXT.flag.split_once('=').unwrap();
        let risk = TLS_IN_TEXT.risk.unwrap();
        let mut paragraphs = shipped_paragraphs();
        paragraphs.retain(|(_, text)| text.contains(setting));
        assert!(paragraphs.len() > 5);
        for (path, text) in paragraphs {
            let counts = [setting, risk].map(|phrase| text.matches(phrase).count());
            assert!(counts[0] <= counts[1], "{path}: {text:.600}");
        }
    }
}
