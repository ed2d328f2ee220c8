//! What there is to say of one `--probe.url`.

use super::note::Note;
use crate::detect::Answer;
use crate::follow::ProbeReport;
use crate::report::words::{duration, timestamp};
use crate::time::Micros;

pub(super) fn note(probe: &ProbeReport, now: Micros) -> Note {
    let status = &probe.status;
    let subject = format!("--probe.url {}", status.url);
    let answer = status.latest.as_ref().map(|latest| &latest.answer);
    let Some(owner) = &probe.owner else {
        return Note::warning(match &probe.given_name {
            Some(name) => format!("{subject} is not used, because no apiserver is named {name}"),
            None => format!(
                "{subject} is not used, because it could be any apiserver's; give it as NAME=URL"
            ),
        });
    };
    if !probe.has_reached {
        let why = match (&status.problem, answer) {
            (Some(problem), _) => problem,
            (None, None) => "it has not answered yet",
            (None, Some(_)) => "it has not answered as an apiserver does",
        };
        return Note::warning(format!(
            "{subject} has not reached {owner}, so the log alone decides its state: {why}"
        ));
    }
    let mut text = match (&status.problem, answer) {
        (Some(problem), _) => {
            return Note::warning(format!(
                "{subject} is where {owner} has served, but now {problem}"
            ));
        }
        (None, Some(Answer::Withheld)) => format!(
            "{subject} reaches {owner}, which does not tell it whether it is ready; --probe.token-file would let it ask"
        ),
        _ => format!("{subject} reaches {owner}"),
    };
    if let Some(expiry) = status.certificate_expiry {
        let day = timestamp(expiry).strftime("%F");
        if expiry <= now {
            return Note::warning(format!("{text}; its certificate expired on {day}"));
        }
        text += &format!(
            "; its certificate expires on {day}, in {}",
            duration(expiry - now)
        );
    }
    Note::good(text)
}
