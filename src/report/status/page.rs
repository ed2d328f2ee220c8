//! The overview as the page at `/`: one document, with no script and nothing to fetch.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::card::Card;
use super::note::Note;
use super::overview::Overview;
use crate::report::screen::Tone;

const STYLE: &str = include_str!("page.css");
const NAME: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");

impl Overview {
    /// The log's own words appear only with `shows_messages`.
    pub(crate) fn page(&self, metrics_path: &str, shows_messages: bool) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (NAME) }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    header {
                        h1 { (NAME) " " small { (VERSION) } }
                        // The links are relative, so that they also work behind a proxy's path prefix.
                        nav {
                            a href="./report" { "Report" } " "
                            a href={ "." (metrics_path) } { "Metrics" }
                        }
                    }
                    main {
                        @for plane in &self.control_planes {
                            section {
                                h2 { (plane.name) " " (badge(plane.serving.0, &plane.serving.1)) }
                                (facts(&plane.facts))
                            }
                        }
                        (notes(&self.notes))
                        @for each in &self.cards { (card(each, shows_messages)) }
                    }
                    footer { "Without a probe, a state is what the log last said, and a hang or a SIGKILL logs nothing." }
                }
            }
        };
        page.into_string()
    }
}

fn badge(tone: Tone, text: &str) -> Markup {
    let class = match tone {
        Tone::Good => "good",
        Tone::Warning => "warning",
        Tone::Bad => "bad",
        _ => "neutral",
    };
    html! { span class={ "badge " (class) } { (text) } }
}

fn notes(notes: &[Note]) -> Markup {
    html! {
        @if !notes.is_empty() {
            ul {
                @for note in notes {
                    li {
                        (badge(note.tone, note.word()))
                        span {
                            (note.text)
                            @for step in &note.advice {
                                br; "kube-apiserver " code { (step.flag) } " " (step.explanation())
                            }
                        }
                    }
                }
            }
        }
    }
}

fn facts(facts: &[(&str, Vec<String>)]) -> Markup {
    html! {
        dl {
            @for (title, lines) in facts {
                dt { (title) }
                dd { @for (at, line) in lines.iter().enumerate() { @if at > 0 { br; } (line) } }
            }
        }
    }
}

fn card(card: &Card, shows_messages: bool) -> Markup {
    html! {
        section {
            h2 { (card.name) " " (badge(card.state.0, card.state.1)) }
            (facts(&card.facts))
            (notes(&card.notes))
            @if !card.deaths.is_empty() {
                h3 { "Recent deaths" }
                ol {
                    @for death in &card.deaths {
                        li {
                            b { (death.reason) } " " (death.time)
                            @if !death.detail.is_empty() { ": " (death.detail) }
                            @if shows_messages { samp { (death.message) } }
                        }
                    }
                }
                @if !shows_messages {
                    p {
                        "For the log's own words, run " code { "report --state.dir" }
                        " or set " code { "--web.show-messages" } "."
                    }
                }
            }
            @if !card.runs.is_empty() {
                details {
                    summary { "Runs, the latest first" }
                    ol { @for run in &card.runs { li { (run) } } }
                }
            }
        }
    }
}
