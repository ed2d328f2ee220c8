//! The overview as the page at `/`.

use maud::{Markup, html};

use super::card::Card;
use super::note::Note;
use super::overview::Overview;
use crate::report::html::{badge, document};
use crate::report::post_mortem::PostMortem;
use crate::report::screen::Screen;

const MOST_INCIDENTS: usize = 3;
const MOST_ROWS: usize = 50;
const NAME: &str = env!("CARGO_PKG_NAME");
const VERSION: &str = env!("CARGO_PKG_VERSION");

impl Overview {
    /// The log's own words appear only with `shows_messages`.
    pub(crate) fn page(
        &self,
        past: &PostMortem,
        screen: &Screen,
        metrics_path: &str,
        shows_messages: bool,
    ) -> String {
        let body = html! {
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
                (past.sections(MOST_INCIDENTS, MOST_ROWS, screen))
                @for each in &self.cards { (card(each, shows_messages)) }
            }
            footer { "Without a probe, a state is what the log last said, and a hang or a SIGKILL logs nothing." }
        };
        document(NAME, body)
    }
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
