//! An audit log's rankings as lines of the report's tables, and what they leave out.

use super::audit::{AuditSummary, TABLES, Table};
use super::sheet::Sheet;
use super::tables::{Line, extent, name};
use super::top_k::{Ranking, Row};
use crate::report::run_words::{LATENCY_HIDDEN, client};
use crate::report::screen::Tone;
use crate::report::words::duration;

const REMOVALS: &str = "Calls to APIs that will be removed";

/// With at most `most` rows of each table.
pub(super) fn lines(audit: &AuditSummary, most: usize) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for (table, ranking) in TABLES.iter().zip(&audit.rankings) {
        // An API that is deprecated and stays, as Endpoints does, asks nothing of anyone.
        let (title, ranking) = match table.labels.last() {
            Some(&"removed_release") => (REMOVALS, &audit.removals),
            _ => (table.title, ranking),
        };
        lines.extend(title_line(title, ranking, most));
        lines.extend(
            ranking
                .rows
                .iter()
                .take(most)
                .map(|row| row_line(table, row)),
        );
    }
    lines
}

fn title_line<'a>(title: &str, ranking: &'a Ranking, most: usize) -> Option<Line<'a>> {
    let worst = ranking.rows.first()?;
    Some(Line {
        tone: Tone::Title,
        name: format!("{title}{}", extent(ranking, None, most)),
        detail: String::new(),
        figures: (worst.figures.count < ranking.total.count).then_some(&ranking.total),
        samples: Vec::new(),
    })
}

fn row_line<'a>(table: &Table, row: &'a Row) -> Line<'a> {
    let (who, what) = match (table.labels, &row.labels[..]) {
        ([.., "removed_release"], [user, agent, resource, release]) => (
            client(user, agent),
            format!("{resource}, removed in {release}"),
        ),
        (["user", ..], [user, agent]) => (client(user, agent), String::new()),
        (["user", ..], [user, agent, call @ ..]) => (client(user, agent), name(call)),
        (_, labels) => (name(labels), String::new()),
    };
    let figures = &row.figures;
    let time = (figures.longest).map(|_| duration(figures.total_duration) + " in all");
    let mut details = vec![what, figures.reasons_in_words(), time.unwrap_or_default()];
    details.retain(|detail| !detail.is_empty());
    Line {
        tone: Tone::Plain,
        name: format!("  {who}"),
        detail: details.join(", "),
        figures: Some(figures),
        samples: Vec::new(),
    }
}

/// Says where finding nothing means nothing.
pub(super) fn blind_spots(sheet: &mut Sheet, audit: &AuditSummary) {
    sheet.gap();
    sheet.paragraph(
        Tone::Faint,
        "Totals are those of the audit policy. Creates, updates and patches have no etcd time.",
    );
    match (audit.annotated.not_all, audit.annotated.some) {
        (false, _) => {}
        (true, false) => sheet.paragraph(Tone::Warning, &format!("Hidden: {LATENCY_HIDDEN}.")),
        (true, true) => sheet.paragraph(
            Tone::Warning,
            "Hidden in part: some slow requests have no latency annotations, and so no cause.",
        ),
    }
}
