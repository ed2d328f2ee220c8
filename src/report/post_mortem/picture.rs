//! A lane for each node and program on one time axis. Places are percentages, so it fits any width.

use std::collections::HashSet;

use maud::{Markup, html};

use super::story::PostMortem;
use super::words::Teller;
use crate::bytes::printable;
use crate::detect::Happening;
use crate::labels::LabelValue;
use crate::problems::past::{Entry, Lane};
use crate::report::screen::Screen;
use crate::report::words::counted;
use crate::time::{DAY, Micros, Period, SECOND};

const MOST_LANES: usize = 45;
/// In percent. Of the shapes that look alike and begin within one such step, only the first is drawn.
const NARROWEST: f64 = 0.5;
const LEGEND: [(&str, &str); 7] = [
    ("logging", "up, by its log"),
    ("planned", "stopped or starting"),
    ("unready", "not ready, or no quorum"),
    ("down", "down"),
    ("failing", "errors or slowness"),
    ("mark", "election or edit"),
    ("blank", "nothing logged"),
];

struct Shape {
    class: &'static str,
    period: Period,
    title: String,
}

impl PostMortem {
    /// Of the lanes that have anything in `axis`.
    pub(super) fn picture(&self, axis: Period, screen: &Screen) -> Markup {
        let axis = Period {
            last: axis.last.max(axis.first + SECOND),
            ..axis
        };
        let teller = Teller::new(self);
        let lanes = self
            .lanes
            .iter()
            .map(|lane| (lane, shapes(lane, axis, &teller, screen)));
        let mut lanes = Vec::from_iter(lanes.filter(|(_, shapes)| !shapes.is_empty()).enumerate());
        let left_out = lanes.len().saturating_sub(MOST_LANES);
        lanes.sort_by_key(|(_, (_, shapes))| {
            ["down", "unready", "failing"].map(|class| shapes.iter().all(|it| it.class != class))
        });
        lanes.truncate(MOST_LANES);
        lanes.sort_by_key(|(place, _)| *place);
        let format = if axis.length() < DAY {
            "%T"
        } else {
            "%m-%d %H:%M"
        };
        let tick =
            |quarters: Micros| screen.time(axis.first + axis.length() / 4 * quarters, format);
        html! {
            div.lanes {
                @for (at, (_, (lane, shapes))) in lanes.iter().enumerate() {
                    @let is_first = at == 0 || lanes[at - 1].1.0.node != lane.node;
                    span.first[is_first] { b { (printable(&lane.node)) } " " (lane.program.as_str()) }
                    svg.track.first[is_first] role="img" { (drawn(shapes, axis)) }
                }
                span {}
                svg {
                    @for (quarters, anchor) in [(0, "start"), (2, "middle"), (4, "end")] {
                        text x={ (quarters * 25) "%" } y="13" text-anchor=(anchor) { (tick(quarters)) }
                    }
                }
            }
            p.legend {
                @for (class, meaning) in LEGEND {
                    span { svg { rect class=(class) width="14" height="11" {} } (meaning) } " "
                }
                @if left_out > 0 { "Not shown: " (counted(left_out as u64, "quieter lane")) "." }
            }
        }
    }
}

fn drawn(shapes: &[Shape], axis: Period) -> Markup {
    let place = |at: Micros| {
        (at.clamp(axis.first, axis.last) - axis.first) as f64 * 100.0 / axis.length() as f64
    };
    let mut taken = HashSet::new();
    html! {
        @for Shape { class, period, title } in shapes {
            @let (x, end) = (place(period.first).min(100.0 - NARROWEST), place(period.last));
            @let (y, height) = if *class == "failing" { (13, 7) } else { (0, 20) };
            @if taken.insert((class, (x / NARROWEST) as i32, (end / NARROWEST) as i32)) {
                rect class=(class) x=(format!("{x:.2}%")) width=(format!("{:.2}%", (end - x).max(NARROWEST))) y=(y) height=(height) {
                    title { (title) }
                }
            }
        }
    }
}

/// The hindmost first.
fn shapes(lane: &Lane, axis: Period, teller: &Teller, screen: &Screen) -> Vec<Shape> {
    let shape = |class, period: Period, entry: &Entry| Shape {
        class,
        period,
        title: format!(
            "{} {}",
            screen.time(period.first, "%T"),
            teller.detail(entry)
        ),
    };
    let log = lane.period.filter(|log| log.meets(axis));
    let mut all = Vec::from_iter(log.map(|period| Shape {
        class: "logging",
        period,
        title: "its log".to_owned(),
    }));
    for spell in lane.spells_in(axis) {
        let (whole, mut has_failed, mut drawn) = (spell.period(axis.last), false, "");
        for (first, place) in spell.turns.iter().filter(|(at, _)| Some(*at) != spell.end) {
            let entry = &lane.entries[*place];
            has_failed |= entry.is_trouble() || entry.happening == Happening::Unready;
            let class = match entry.happening {
                Happening::Unready if drawn != "down" => "unready",
                _ if has_failed => "down",
                _ => "planned",
            };
            if std::mem::replace(&mut drawn, class) != class {
                all.push(shape(
                    class,
                    Period {
                        first: *first,
                        ..whole
                    },
                    entry,
                ));
            }
        }
    }
    let entries = lane
        .entries
        .iter()
        .filter(|it| !it.is_turn() && it.period.meets(axis));
    let mut marks = Vec::from_iter(entries.filter_map(|entry| {
        let class = match entry.happening {
            Happening::Missed => "down",
            Happening::Fault if entry.reason == "no_leader" => "unready",
            Happening::Elected | Happening::ManifestEdited | Happening::Disarmed => "mark",
            Happening::Timeouts | Happening::Slow | Happening::Problem => "failing",
            _ if entry.is_trouble() => "failing",
            _ => return None,
        };
        Some(shape(class, entry.period, entry))
    }));
    marks.sort_by_key(|shape| ["failing", "mark"].iter().position(|it| *it == shape.class));
    all.extend(marks);
    all
}
