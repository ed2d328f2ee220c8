//! Open problems as the status page, `check` and `report` show them.

use serde::Serialize;

use super::words::duration;
use crate::bytes::printable;
use crate::labels::LabelValue;
use crate::problems::Problem;
use crate::time::{SECOND, seconds};

/// In the words of the metrics' labels, so that it can be found there.
pub(super) fn line(problem: &Problem) -> String {
    let mut text = problem.kind.as_str().to_owned();
    let part =
        |before, word: &str, after| (!word.is_empty()).then(|| format!("{before}{word}{after}"));
    let is_repeated = problem.detail == problem.reason;
    text.extend(part(" (", &problem.reason, ")"));
    let [lasted, age] = [problem.duration, problem.age].map(|it| it.filter(|it| *it >= SECOND));
    let when = match (age, lasted) {
        (Some(age), Some(lasted)) if age < lasted => Some(format!(", for {}", duration(lasted))),
        (Some(age), _) => Some(format!(", {} ago", duration(age))),
        (None, lasted) => lasted.map(|lasted| format!(", for {}", duration(lasted))),
    };
    // What is wrong with a member or a manifest is told in sentences, so nothing follows it.
    if problem.detail.ends_with('.') {
        let member = part("etcd member ", &problem.subject, " ").unwrap_or_default();
        text.extend(when);
        return printable(&format!("{text}: {member}{}", problem.detail));
    }
    text.extend(part(": ", &problem.subject, ""));
    let before_detail = if problem.subject.is_empty() {
        ": "
    } else {
        ", "
    };
    text.extend(part(before_detail, &problem.detail, "").filter(|_| !is_repeated));
    text.extend(when);
    printable(&text)
}

#[derive(Serialize)]
pub(super) struct Json<'a> {
    problem: &'a str,
    reason: Option<&'a str>,
    subject: Option<&'a str>,
    detail: Option<&'a str>,
    age_seconds: Option<f64>,
    duration_seconds: Option<f64>,
}

pub(super) fn json<'a>(problems: &'a [Problem]) -> Vec<Json<'a>> {
    let word = |word: &'a str| Some(word).filter(|word| !word.is_empty());
    let entries = problems.iter().map(|problem| Json {
        problem: problem.kind.as_str(),
        reason: word(&problem.reason),
        subject: word(&problem.subject),
        detail: word(&problem.detail),
        age_seconds: problem.age.map(seconds),
        duration_seconds: problem.duration.map(seconds),
    });
    entries.collect()
}
