//! Fits a Go error into a few lines. The middle goes, because the cause is at the end.

use console::measure_text_width as width_of;

use crate::report::screen::wrap;

/// A cut may fall within anything longer.
const LONGEST_WORD: usize = 24;

/// `text` in at most `most` lines of `width` columns. If it is cut, its beginning gets at most `head` columns.
pub(in crate::report) fn excerpt(
    text: &str,
    width: usize,
    most: usize,
    head: usize,
) -> Vec<String> {
    let text = text.trim();
    let mut whole = [fill(&links(text, width), width), wrap(text, width)].into_iter();
    if let Some(lines) = whole.find(|lines| lines.len() <= most) {
        return lines;
    }
    let start = beginning(text, head);
    let (front, rest) = (format!("{start} …"), text[start.len()..].trim_start());
    let front = front.trim_start();
    if most > 1 {
        let links = links(rest, width);
        let mut tries = (0..links.len())
            .map(|first| fill(&[&[front.to_owned()], &links[first..]].concat(), width));
        if let Some(lines) = tries.find(|lines| lines.len() <= most) {
            return lines;
        }
    }
    let end = ending(rest, width - width_of(front) - 1);
    vec![format!("{front} {end}")]
}

/// The parts of an error chain, none wider than `width`. A lone word such as `x509:` stays with the next.
fn links(text: &str, width: usize) -> Vec<String> {
    let (mut links, mut start, mut end) = (Vec::new(), 0, 0);
    for word in text.split_inclusive(' ') {
        let is_first = start == end;
        end += word.len();
        let is_prefix = is_first && word.len() < LONGEST_WORD / 2;
        if end == text.len() || !is_prefix && (word.ends_with(": ") || word.ends_with(", ")) {
            links.extend(wrap(&text[start..end], width));
            start = end;
        }
    }
    links
}

fn fill(links: &[String], width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for link in links {
        match lines.last_mut() {
            Some(line) if width_of(line) + 1 + width_of(link) <= width => {
                line.extend([" ", link]);
            }
            _ => lines.push(link.clone()),
        }
    }
    lines
}

/// As many whole words from the start of `text` as fit in `width` columns.
fn beginning(text: &str, width: usize) -> &str {
    let starts = text.match_indices(' ').map(|(at, _)| &text[..at]);
    let fitting = starts.take_while(|start| width_of(start) <= width);
    fitting.last().unwrap_or_default()
}

/// As much of the end of `text` as fits in `width` columns, from a space or a slash if one is near.
fn ending(text: &str, width: usize) -> &str {
    let mut starts = text.char_indices().rev().map(|(at, _)| at);
    let Some(too_early) = starts.find(|at| width_of(&text[*at..]) > width) else {
        return text;
    };
    match text[too_early..].split_once([' ', '/']) {
        Some((broken, words)) if broken.len() < LONGEST_WORD => words.trim_start(),
        _ => &text[text.ceil_char_boundary(too_early + 1)..],
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn the_cause_stays_in_one_piece() {
        let error = "the call failed: Post https://a.example/b: x509: unknown authority";
        let lines = |width, most, head| excerpt(error, width, most, head).join("|");
        assert_eq!(
            lines(60, 2, 10),
            "the call failed: Post https://a.example/b:|x509: unknown authority"
        );
        assert_eq!(lines(26, 2, 10), "the call …|x509: unknown authority");
        assert_eq!(lines(34, 1, 0), "… b: x509: unknown authority");
        assert_eq!(lines(30, 1, 10), "the call … unknown authority");
    }

    proptest! {
        #[test]
        fn it_fits_and_keeps_the_end(text in "[a-c :,/é界😀]{0,300}", width in 10..60usize, most in 1..4usize) {
            let lines = excerpt(&(text + "z"), width, most, width / 2);
            prop_assert!(lines.len() <= most);
            prop_assert!(lines.iter().all(|line| width_of(line) <= width));
            prop_assert!(lines.concat().ends_with('z'));
        }
    }
}
