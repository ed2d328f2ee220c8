//! The overview as the page at `/`: one document, with no script and nothing to fetch.

use super::card::Card;
use super::{Note, Overview};
use crate::advice::Step;
use crate::report::screen::Tone;

const STYLE: &str = include_str!("page.css");
const NAME: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&#39;")
}

fn badge(tone: Tone, text: &str) -> String {
    let class = match tone {
        Tone::Good => "good",
        Tone::Warning => "warning",
        Tone::Bad => "bad",
        _ => "neutral",
    };
    format!("<span class=\"badge {class}\">{text}</span>")
}

impl Overview {
    /// The log's own words appear only with `shows_messages`.
    pub(crate) fn page(&self, metrics_path: &str, shows_messages: bool) -> String {
        let cards: String = self
            .cards
            .iter()
            .map(|each| card(each, shows_messages))
            .collect();
        // The link is relative, so that it also works behind a proxy's path prefix.
        format!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{NAME}</title>
<style>
{STYLE}</style>
</head>
<body>
<header><h1>{NAME} <small>{VERSION}</small></h1><a href=".{path}">Metrics</a></header>
<main>
{notes}{cards}</main>
<footer>A state is what the log last said. A hang or a SIGKILL logs nothing.</footer>
</body>
</html>
"#,
            path = escape(metrics_path),
            notes = notes(&self.notes),
        )
    }
}

fn notes(notes: &[Note]) -> String {
    let item = |note: &Note| {
        let step = |step: &Step| {
            let (flag, explanation) = (step.flag, step.explanation());
            format!("<br>kube-apiserver <code>{flag}</code> {explanation}")
        };
        let advice: String = note.advice.iter().map(step).collect();
        let (badge, text) = (badge(note.tone, note.word()), escape(&note.text));
        format!("<li>{badge}<span>{text}{advice}</span></li>\n")
    };
    match notes {
        [] => String::new(),
        _ => format!(
            "<ul>\n{}</ul>\n",
            notes.iter().map(item).collect::<String>()
        ),
    }
}

fn card(card: &Card, shows_messages: bool) -> String {
    let (name, state) = (escape(&card.name), badge(card.state.0, card.state.1));
    let mut html = format!("<section>\n<h2>{name} {state}</h2>\n<dl>\n");
    for (title, lines) in &card.facts {
        let lines: Vec<_> = lines.iter().map(|line| escape(line)).collect();
        html += &format!("<dt>{title}</dt><dd>{}</dd>\n", lines.join("<br>"));
    }
    html += "</dl>\n";
    html += &notes(&card.notes);
    if !card.deaths.is_empty() {
        html += "<h3>Recent deaths</h3>\n<ol>\n";
        for death in &card.deaths {
            html += &format!("<li><b>{}</b> {}", death.reason, escape(&death.time));
            if shows_messages {
                html += &format!("<samp>{}</samp>", escape(&death.message));
            }
            html += "</li>\n";
        }
        html += "</ol>\n";
        if !shows_messages {
            html += "<p>For the log's own words, run <code>report</code> or set <code>--web.show-messages</code>.</p>\n";
        }
    }
    html + "</section>\n"
}
