//! The post-mortem as a page of its own, and as a part of the status page.

use maud::{Markup, html};

use super::story::PostMortem;
use super::timeline::Row;
use super::words::{self, Teller};
use crate::labels::LabelValue;
use crate::report::html::{badge, document};
use crate::report::screen::{Screen, Tone};
use crate::report::words::{counted, number};
use crate::time::{Period, SECOND};

const MOST_INCIDENTS: usize = 20;
const MOST_ROWS: usize = 500;

impl PostMortem {
    /// `details` are the rest of the report, as text.
    pub(crate) fn page(&self, details: &str, top: Option<usize>, screen: &Screen) -> String {
        let count = match self.incidents.len() {
            0 if self.period.is_none() => String::new(),
            0 => "no incident".to_owned(),
            count => counted(count as u64, "incident"),
        };
        let body = html! {
            header { h1 { "Post-mortem " small { (count) (self.logs_in_words()) } } }
            main {
                (self.sections(top.unwrap_or(MOST_INCIDENTS), MOST_ROWS, screen))
                @if !details.is_empty() {
                    section { details { summary { "Each apiserver in detail" } pre { (details) } } }
                }
            }
            footer { "Made by " (env!("CARGO_PKG_NAME")) " " (env!("CARGO_PKG_VERSION")) "." }
        };
        document("Post-mortem", body)
    }

    /// With at most so many `incidents`, and so many `rows` of the timeline.
    pub(in crate::report) fn sections(
        &self,
        incidents: usize,
        rows: usize,
        screen: &Screen,
    ) -> Markup {
        let (teller, shown) = (Teller::new(self), self.gravest(incidents));
        let (rows, total) = self.telling_rows(rows);
        let whole = self.period.filter(|_| total > 0);
        html! {
            @for remark in self.clock_remarks() { p.warning { (remark) } }
            @for incident in &shown {
                section {
                    h2 {
                        (words::title(incident))
                        @if incident.is_open { " " (badge(Tone::Bad, "no end seen")) }
                    }
                    p { (words::when(incident, screen)) }
                    p.story { (words::summary(incident)) }
                    @if let Some(whole) = self.period.filter(|_| incident.period.first > 0) {
                        @let near = incident.period.widened((incident.period.length() / 8).max(10 * SECOND));
                        (self.picture(Period { last: near.last.min(whole.last), ..near }, screen))
                    }
                    (events(&words::evidence(incident), Some(incident.period), &teller, screen))
                }
            }
            @if self.incidents.len() > shown.len() {
                p { "Not shown: " (counted((self.incidents.len() - shown.len()) as u64, "milder incident")) "." }
            }
            @if let Some(whole) = whole {
                section {
                    h2 { "Timeline" }
                    p { (screen.time(whole.first, "%F %T")) " to " (screen.time(whole.last, "%F %T %Z")) }
                    (self.picture(whole, screen))
                    details {
                        summary { "Events" @if total > rows.len() { ", " (rows.len()) " of " (number(total as u64)) } }
                        (events(&rows, Some(whole), &teller, screen))
                    }
                }
            }
        }
    }
}

fn events(rows: &[Row], period: Option<Period>, teller: &Teller, screen: &Screen) -> Markup {
    let format = PostMortem::time_format(period, screen);
    html! {
        ol.events {
            @for row @ Row { nodes, entry } in rows {
                li {
                    time { (words::time(entry.period.first, format, screen)) }
                    span { strong { (words::listed(nodes)) } " " (entry.program.as_str()) }
                    span.bad[entry.is_trouble()] { (teller.line(row)) }
                    @if let Some(message) = teller.message(entry).filter(|_| entry.is_trouble()) { samp { (message) } }
                }
            }
        }
    }
}
