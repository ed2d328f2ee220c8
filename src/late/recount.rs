//! Reads a history without its late lines and with them.

use std::mem::discriminant;
use std::sync::Arc;

use super::difference::{Difference, Print};
use super::history::{History, Line, Marks};
use super::ledger::Conclusion;
use crate::detect::{Event, Observer, Phase, Rules};
use crate::input::Piece;
use crate::pipeline::{Pass, Pipeline};
use crate::time::{DAY, Micros};

/// What late lines have changed, apart from the events that they added.
pub(crate) struct Recount {
    /// Each conclusion that no longer holds, with the one in its place.
    pub amendments: Vec<(Conclusion, Option<Conclusion>)>,
    pub has_changed_runs: bool,
}

/// Puts the `late` lines into the `history` that the `live` pipeline has read. The observer gets the events
/// that they add, and the pipeline becomes what it would have been had they been in time.
pub(crate) fn recount(
    history: &mut History,
    late: Vec<Arc<Line>>,
    live: &mut Pipeline,
    pass: &mut Pass<impl Observer>,
) -> Recount {
    if live.decoder.is_holding_lines() {
        live.release_held_lines(pass);
    }
    let mut reader = Reader {
        live,
        now: pass.now,
        rules: pass.rules,
        lead: None,
    };
    let (mut old, mut new) = (Vec::new(), Vec::new());
    let (before, _) = reader.read(history, &mut |at, event| old.extend(Print::of(at, event)));
    history.keep(late);
    let (after, marks) = reader.read(history, &mut |at, event| new.extend(Print::of(at, event)));

    let Difference { is_new, amendments } = Difference::between(old, &new);
    let (mut is_new, mut has_changed_runs) = (is_new.into_iter(), !amendments.is_empty());
    reader.read(history, &mut |at, event| {
        if Print::of(at, event).is_some() && is_new.next() == Some(true) {
            has_changed_runs |= matches!(event, Event::Run(..));
            pass.observer.observe(at, event);
        }
    });
    history.mark(marks);
    // The lines that showed a late start to be ready meant nothing without it, and may be gone.
    let is_starting = |it: &Pipeline| it.runs().current.phase == Phase::Starting;
    let may_be_ready = is_starting(&after)
        && !is_starting(live)
        && !history.is_whole_since(after.runs().current.start);
    if !may_be_ready && knows_better(&before, &after, live) {
        has_changed_runs |= live.runs().current.version != after.runs().current.version;
        live.go_on_as(after);
    }
    Recount {
        amendments,
        has_changed_runs,
    }
}

/// A history can lack what the `live` pipeline knows: lines that were dropped from it, or a probe's answers.
fn knows_better(before: &Pipeline, after: &Pipeline, live: &Pipeline) -> bool {
    let standing = |pipeline: &Pipeline| {
        let run = pipeline.runs().latest();
        let is_open = pipeline.decoder.has_open_record();
        (run.has_start, discriminant(&run.phase), is_open)
    };
    let last_change = |it: &Pipeline| it.runs().latest().start.max(it.runs().latest().end);
    let has_newer_evidence = last_change(after) > last_change(live).max(last_change(before));
    !live.lifecycle().outside.has_reached
        && (standing(before) == standing(live) || has_newer_evidence)
}

/// What waits for the log to go quiet: whether a pipeline does, and how its wait ends.
type Wait = (
    fn(&Pipeline) -> bool,
    fn(&mut Pipeline, &mut Pass<Listener>),
);

const WAITS: [Wait; 3] = [
    (|it| it.decoder.has_unfinished(), |it, pass| it.flush(pass)),
    (
        |it| it.lifecycle().process.doubted.is_some(),
        |it, pass| it.confirm_by_silence(DAY, pass),
    ),
    (
        |it| it.lifecycle().awaits_tick(),
        |it, pass| _ = it.tick(DAY, pass),
    ),
];

struct Reader<'a> {
    live: &'a Pipeline,
    now: Micros,
    rules: &'a Rules,
    /// Which of the [`WAITS`] have ended for the live pipeline, but not for the first reading.
    lead: Option<[bool; WAITS.len()]>,
}

struct Listener<'a> {
    take: &'a mut dyn FnMut(Option<Micros>, Event),
    has_turned: bool,
}

impl Observer for Listener<'_> {
    fn observe(&mut self, at: Option<Micros>, event: Event) {
        self.has_turned |= event.is_turning_point();
        (self.take)(at, event);
    }
}

impl Reader<'_> {
    /// Returns the pipeline at the end of the `history`.
    fn read(
        &mut self,
        history: &History,
        take: &mut dyn FnMut(Option<Micros>, Event),
    ) -> (Pipeline, Marks) {
        let (mut pipeline, mut marks) = (self.live.blank(), Marks::default());
        let pass = &mut Pass {
            now: self.now,
            rules: self.rules,
            observer: &mut Listener {
                take,
                has_turned: false,
            },
        };
        let mut lines = history.read().iter().peekable();
        while let Some(line) = lines.next() {
            if line.is_gap() {
                pipeline.take(Piece::Gap, pass);
                pass.observer.has_turned = false;
                continue;
            }
            let mut pushed = line.as_pushed();
            let is_next =
                |next: &&Arc<Line>| next.number.wrapping_sub(line.number) == 1 && !next.is_gap();
            pushed.edges.is_last |= !lines.peek().is_none_or(is_next);
            pipeline.take(Piece::Pushed(pushed), pass);
            marks.note(
                line,
                std::mem::take(&mut pass.observer.has_turned),
                &pipeline,
            );
        }
        if pipeline.decoder.is_holding_lines() {
            pipeline.release_held_lines(pass);
        }
        let mut lead = [false; WAITS.len()];
        for (step, (is_waiting, end)) in WAITS.iter().enumerate() {
            let has_ended = is_waiting(&pipeline) && !is_waiting(self.live);
            lead[step] = self.lead.map_or(has_ended, |lead| lead[step]);
            if lead[step] {
                end(&mut pipeline, pass);
            }
        }
        self.lead = Some(lead);
        (pipeline, marks)
    }
}
