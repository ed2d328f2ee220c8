//! Where text for a person goes: its size, its colours and its time zone.

use std::borrow::Cow;
use std::env;
use std::io::{self, IsTerminal};

use console::{Alignment, Style, Term};
use jiff::tz::TimeZone;
use textwrap::WordSplitter;

use super::words::timestamp;
use crate::time::Micros;

/// The size that a file or a pipe is taken to have, as lines and columns.
const PAGE: (u16, u16) = (48, 100);
const WIDTHS: (usize, usize) = (79, 140);

pub(crate) struct Screen {
    pub(super) width: usize,
    pub(super) height: usize,
    is_coloured: bool,
    zone: TimeZone,
}

/// What a piece of text means to the reader. Its words say the same without colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tone {
    Plain,
    Title,
    Faint,
    Good,
    Warning,
    Bad,
}

impl Screen {
    pub(crate) fn of_stdout(zone: TimeZone) -> Self {
        let is_terminal = io::stdout().is_terminal();
        let size = Term::stdout().size_checked().filter(|_| is_terminal);
        let (height, width) = size.unwrap_or(PAGE);
        Self {
            width: usize::from(width).clamp(WIDTHS.0, WIDTHS.1),
            // The prompt takes a line.
            height: usize::from(height).saturating_sub(1),
            is_coloured: is_terminal
                && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
                && env::var_os("TERM").is_none_or(|name| name != "dumb"),
            zone,
        }
    }

    /// For text that leaves over HTTP.
    pub(crate) fn plain(zone: TimeZone) -> Self {
        Self {
            width: PAGE.1.into(),
            height: PAGE.0.into(),
            is_coloured: false,
            zone,
        }
    }

    pub(super) fn paint(&self, tone: Tone, text: &str) -> String {
        let style = Style::new().force_styling(self.is_coloured);
        let style = match tone {
            Tone::Plain => style,
            Tone::Title => style.bold(),
            Tone::Faint => style.dim(),
            Tone::Good => style.green(),
            Tone::Warning => style.yellow(),
            Tone::Bad => style.red().bold(),
        };
        style.apply_to(text).to_string()
    }

    /// `format` is strftime's.
    pub(super) fn time(&self, time: Micros, format: &str) -> String {
        let zoned = timestamp(time).to_zoned_datetime(self.zone.clone());
        zoned.strftime(format).to_string()
    }
}

/// `text`, cut to at most `width` columns.
pub(super) fn cut(text: &str, width: usize) -> Cow<'_, str> {
    console::truncate_str(text, width, "…")
}

/// `text`, cut or padded to `width` columns.
pub(super) fn fit(text: &str, width: usize) -> String {
    console::pad_str(&cut(text, width), width, Alignment::Left, None).into_owned()
}

/// Breaks `text` into lines of at most `width` columns, at spaces where it can.
pub(super) fn wrap(text: &str, width: usize) -> Vec<String> {
    let options = textwrap::Options::new(width).word_splitter(WordSplitter::NoHyphenation);
    let lines = textwrap::wrap(text.trim(), options).into_iter();
    lines
        .filter(|line| !line.is_empty())
        .map(Cow::into_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use console::measure_text_width as width_of;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn wrapping_keeps_the_text_within_the_width(text in "[a-c é界😀]{0,300}", width in 10..60usize) {
            let lines = wrap(&text, width);
            prop_assert_eq!(lines.concat().replace(' ', ""), text.replace(' ', ""));
            prop_assert!(lines.iter().all(|line| width_of(line) <= width));
        }
    }
}
