//! The timeline of runs, as text.

use super::excerpt::excerpt;
use super::run_list::{RunList, most_telling};
use super::sample;
use super::sheet::Sheet;
use crate::detect::{Death, Heaviest, Milestone, Run};
use crate::report::run_words;
use crate::report::screen::{Tone, cut, fit};
use crate::report::words::counted;

const MESSAGE_LINES: usize = 3;
/// Of a death, however short the tables are.
const FEWEST_CLIENTS: usize = 3;
const WIDEST_VERSION: usize = 20;
/// From this many alike in a row, runs are shown as the first, a count and the last.
const SHORTEST_LOOP: usize = 4;

enum Entry<'a> {
    Run(&'a Run),
    /// Runs that are not shown, and whether they were like the ones around them.
    Skipped(u64, bool),
}

/// Draws at most `most` runs.
pub(super) fn draw(sheet: &mut Sheet, most: usize) {
    let (summary, screen) = (sheet.summary, sheet.screen);
    let totals = &summary.totals;
    let mut deaths = counted(totals.fatals.count, "death");
    if totals.fatals.count > 0 {
        deaths += &format!(" ({})", totals.fatals.reasons_in_words());
    }
    let mut title = vec![counted(totals.starts, "start"), deaths];
    for (count, noun) in [
        (totals.unclean_exits, "unclean exit"),
        (totals.shutdowns, "shutdown"),
    ] {
        title.extend((count > 0).then(|| counted(count, noun)));
    }
    sheet.gap();
    sheet.paragraph(Tone::Title, &format!("Runs: {}", title.join(", ")));

    let versions = summary.runs.kept.iter().flat_map(|run| &run.version);
    let widest = versions.map(|version| version.len()).max().unwrap_or(0);
    let version_width = widest.clamp("version".len(), WIDEST_VERSION);
    let start_width = sheet.time(None).len().max("not in log".len());
    let columns = |start: &str, version: &str, ready: &str| {
        format!(
            "  {start:start_width$}  {}  {ready:>8}  ",
            fit(version, version_width)
        )
    };
    sheet.line(screen.paint(
        Tone::Faint,
        &(columns("start", "version", "ready in") + "end"),
    ));
    let mut last_message = None;
    for entry in entries(&summary.runs, most) {
        let run = match entry {
            Entry::Run(run) => run,
            Entry::Skipped(count, are_alike) => {
                let likeness = if are_alike { " like these" } else { "" };
                let text = format!("  … {}{likeness}", counted(count, "more run"));
                sheet.line(screen.paint(Tone::Faint, &text));
                continue;
            }
        };
        let start = if run.has_start {
            sheet.time(run.start)
        } else {
            "not in log".to_owned()
        };
        let ready = run_words::time_to_ready(run);
        let front = columns(&start, run.version.as_deref().unwrap_or("-"), &ready);
        let (tone, ending) = ending(sheet, run);
        let room = screen.width - console::measure_text_width(&front);
        sheet.line(front + &screen.paint(tone, &cut(&ending, room)));
        if let Some(Death { message, .. }) = run.death()
            && last_message.replace(message) != Some(message)
        {
            let (words, room) = (sample::of(message.as_bytes()), screen.width - 4);
            for line in excerpt(&words, room, MESSAGE_LINES, room - 2) {
                sheet.line(format!("    {line}"));
            }
        }
        if let Some(heaviest) = &run.heaviest {
            draw_clients(sheet, heaviest);
        }
    }
}

fn draw_clients(sheet: &mut Sheet, heaviest: &Heaviest) {
    let title = run_words::clients_title(heaviest.period, |at| sheet.time(Some(at)));
    sheet.line(sheet.screen.paint(Tone::Faint, &format!("    {title}")));
    for client in heaviest
        .clients
        .iter()
        .take(sheet.layout.rows.max(FEWEST_CLIENTS))
    {
        let line = format!("      {}", run_words::load_of(client));
        sheet.line(cut(&line, sheet.screen.width));
    }
}

fn ending(sheet: &Sheet, run: &Run) -> (Tone, String) {
    let (tone, words) = run_words::ending(run);
    match run.end {
        Some(_) => (tone, format!("{} {words}", sheet.time(run.end))),
        None => (tone, words),
    }
}

/// Folds crash loops, then leaves out the runs that say the least.
fn entries<'a>(runs: &'a RunList, most: usize) -> Vec<Entry<'a>> {
    let kept: Vec<_> = runs.kept.iter().collect();
    let (before, after) = kept.split_at(runs.gap().unwrap_or(kept.len()));
    let mut entries = Vec::new();
    fold(before, kept.len() > most, &mut entries);
    entries.extend(runs.gap().map(|_| Entry::Skipped(runs.dropped, false)));
    fold(after, kept.len() > most, &mut entries);

    let as_run = |entry: &Entry<'a>| match entry {
        Entry::Run(run) => Some(*run),
        Entry::Skipped(..) => None,
    };
    let candidates: Vec<_> = entries.iter().filter_map(as_run).collect();
    let mut is_shown = most_telling(&candidates, most).into_iter();
    let mut shown = Vec::new();
    for entry in entries {
        let entry = match entry {
            Entry::Run(_) if is_shown.next() == Some(false) => Entry::Skipped(1, false),
            entry => entry,
        };
        match (shown.last_mut(), entry) {
            (Some(Entry::Skipped(count, are_alike)), Entry::Skipped(more, _)) => {
                (*count, *are_alike) = (*count + more, false);
            }
            (_, entry) => shown.push(entry),
        }
    }
    shown
}

fn fold<'a>(runs: &[&'a Run], is_crowded: bool, entries: &mut Vec<Entry<'a>>) {
    for alike in runs.chunk_by(|a, b| are_alike(a, b)) {
        match alike {
            [first, between @ .., last] if is_crowded && alike.len() >= SHORTEST_LOOP => {
                let skipped = Entry::Skipped(between.len() as u64, true);
                entries.extend([Entry::Run(first), skipped, Entry::Run(last)]);
            }
            _ => entries.extend(alike.iter().map(|run| Entry::Run(run))),
        }
    }
}

fn are_alike(a: &Run, b: &Run) -> bool {
    let likeness = |run: &Run| {
        (
            run.has_ended()
                .then_some(std::mem::discriminant(&run.phase)),
            run.death().map(|death| death.reason),
            run.time_to(Milestone::Ready).is_some(),
        )
    };
    likeness(a) == likeness(b) && a.version == b.version
}
