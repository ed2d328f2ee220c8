//! The lines of one instance that a late line may need beside it, in the order of their times.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::input::{Edges, PushedLine, Rank};
use crate::pipeline::Pipeline;
use crate::time::{MINUTE, Micros};

/// A line that is dated further ahead is from a wrong clock, and must not make all that follow it late.
const MOST_LEAD: Micros = MINUTE;
/// The lines of one record, and the records of one incident, are less than this many nanoseconds apart.
const PASSAGE_GAP: u64 = 1_000_000;
/// A storm has no such gaps.
const PASSAGE_BYTES: usize = 8 << 10;

/// Like the saved state, it may gain fields, but none may be renamed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Line {
    /// In the order of their arrival.
    pub number: u64,
    rank: Rank,
    edges: Edges,
    /// Empty for a gap.
    entry: Box<str>,
}

impl Line {
    fn place(&self) -> (Rank, u64) {
        (self.rank, self.number)
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + 4 * size_of::<usize>() + self.entry.len()
    }

    /// Whether it only stands for a turning point that was dropped. The run after it may be another one.
    pub(super) fn is_gap(&self) -> bool {
        self.entry.is_empty()
    }

    pub(crate) fn as_pushed(&self) -> PushedLine<'_> {
        PushedLine {
            entry: self.entry.as_bytes(),
            rank: self.rank,
            edges: self.edges,
        }
    }
}

/// What a reading has shown of the lines, by their numbers.
#[derive(Default)]
pub(crate) struct Marks {
    turning_points: Vec<u64>,
    not_understood: BTreeSet<u64>,
}

impl Marks {
    /// The `pipeline` has just read `line`, which `has_turned` a run or the state, or not.
    pub(crate) fn note(&mut self, line: &Line, has_turned: bool, pipeline: &Pipeline) {
        if !pipeline.decoder.has_understood() {
            self.not_understood.insert(line.number);
        } else if has_turned {
            self.turning_points.push(line.number);
        }
    }
}

/// Its names are saved too.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct History {
    /// The journal saves each line once, apart from the rest.
    #[serde(skip)]
    read: Vec<Arc<Line>>,
    #[serde(skip)]
    unread: Vec<Arc<Line>>,
    next_number: u64,
    first_unread: u64,
    /// Of the last line that was read, and of the last of all.
    read_until: Rank,
    newest: Rank,
    /// The time of the latest line that was dropped.
    whole_after: u64,
    /// The numbers of the lines that have changed a run or the state.
    turning_points: BTreeSet<u64>,
}

impl History {
    /// For a log that was read until this time before it had a history.
    pub(crate) fn after(time: Option<Micros>) -> Self {
        let time = time
            .unwrap_or(0)
            .max(0)
            .cast_unsigned()
            .saturating_mul(1000);
        let read_until = Rank {
            time,
            ..Rank::default()
        };
        Self {
            read_until,
            newest: read_until,
            ..Self::default()
        }
    }

    /// Returns true if the line is late.
    pub(crate) fn add(&mut self, line: PushedLine, now: Micros) -> bool {
        let is_ahead = |rank: Rank| (rank.time / 1000).cast_signed() > now + MOST_LEAD;
        // Our own clock was ahead too, and has been set right.
        if is_ahead(self.newest) {
            self.read.retain(|line| !is_ahead(line.rank));
            self.read_until = self.read.last().map(|line| line.rank).unwrap_or_default();
            self.newest = self.read_until;
        }
        let rank = match is_ahead(line.rank) {
            true => self.newest,
            false => line.rank,
        };
        self.unread.push(Arc::new(Line {
            number: self.next_number,
            rank,
            edges: line.edges,
            entry: String::from_utf8_lossy(line.entry).into(),
        }));
        self.next_number = self.next_number.saturating_add(1);
        self.newest = self.newest.max(rank);
        rank < self.newest
    }

    /// Whether no line was ever added.
    pub(crate) fn is_blank(&self) -> bool {
        self.next_number == 0
    }

    pub(crate) fn unread_bytes(&self) -> usize {
        self.unread.iter().map(|line| line.bytes()).sum()
    }

    /// Takes out the unread lines: those that belong among the read ones, and those that follow them.
    pub(crate) fn take_unread(&mut self) -> (Vec<Arc<Line>>, Vec<Arc<Line>>) {
        let mut late = std::mem::take(&mut self.unread);
        late.sort_by_key(|line| line.place());
        let timely = late.split_off(late.partition_point(|line| line.rank < self.read_until));
        self.first_unread = self.next_number;
        (late, timely)
    }

    pub(super) fn read(&self) -> &[Arc<Line>] {
        &self.read
    }

    /// Whether it still has all the lines that have come from this time on.
    pub(super) fn is_whole_since(&self, time: Option<Micros>) -> bool {
        time > Some((self.whole_after / 1000).cast_signed())
    }

    /// Takes back lines that are being read.
    pub(crate) fn keep(&mut self, lines: Vec<Arc<Line>>) {
        let is_in_order = lines.first().is_none_or(|it| it.rank >= self.read_until);
        let last = lines.last().map(|line| line.rank).unwrap_or_default();
        self.read_until = self.read_until.max(last);
        self.newest = self.newest.max(last);
        self.read.extend(lines);
        if !is_in_order {
            self.read.sort_by_key(|line| line.place());
        }
    }

    pub(crate) fn mark(&mut self, marks: Marks) {
        self.turning_points.extend(marks.turning_points);
        if !marks.not_understood.is_empty() {
            (self.read).retain(|line| !marks.not_understood.contains(&line.number));
        }
    }

    /// Past so many `bytes`, it keeps the latest lines whole. Of older ones it keeps the turning points, which
    /// tell the runs, and the edges of batches, where a missing batch may join on.
    pub(crate) fn limit_to(&mut self, bytes: usize) {
        if self.read.iter().map(|line| line.bytes()).sum::<usize>() <= bytes {
            return;
        }
        let mut rooms = [bytes / 4; 3];
        let (mut rest, mut kept) = (&self.read[..], Vec::new());
        while let Some((passage, size)) = split_off_passage(&mut rest) {
            let is_turn = |line: &Arc<Line>| self.turning_points.contains(&line.number);
            let is_edge = |line: &Arc<Line>| line.edges != Edges::default();
            let turn = passage.iter().rfind(|line| is_turn(line));
            let is_wanted = match passage.iter().all(|line| line.is_gap()) {
                true => [false; 3],
                false => [true, turn.is_some(), passage.iter().any(is_edge)],
            };
            let mut wanting = (0..rooms.len()).filter(|&room| is_wanted[room]);
            if let Some(room) = wanting.find(|&room| rooms[room] >= size) {
                rooms[room] -= size;
                kept.extend(passage.iter().rev().cloned());
            } else if let Some(last) = passage.last() {
                self.whole_after = self.whole_after.max(last.rank.time);
                turn.into_iter().for_each(|turn| leave_gap(&mut kept, turn));
            }
        }
        kept.reverse();
        let numbers = kept.iter().map(|line| line.number);
        self.turning_points = numbers
            .filter(|it| self.turning_points.contains(it))
            .collect();
        self.read = kept;
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = &Arc<Line>> {
        self.read.iter().chain(&self.unread)
    }

    /// Gives it the lines that were saved apart from it.
    pub(crate) fn restore(&mut self, lines: impl Iterator<Item = Line>) {
        let is_read = |line: &Arc<Line>| line.number < self.first_unread;
        (self.read, self.unread) = lines.map(Arc::new).partition(is_read);
        self.read.sort_by_key(|line| line.place());
    }
}

/// Adds a gap in the place of a `turn` that is dropped. A late batch can fall among gaps in a row, so the first
/// and the last of them stay.
fn leave_gap(kept: &mut Vec<Arc<Line>>, turn: &Line) {
    if matches!(&kept[..], [.., a, b] if a.is_gap() && b.is_gap()) {
        kept.pop();
    }
    kept.push(Arc::new(Line {
        number: turn.number,
        rank: turn.rank,
        ..Line::default()
    }));
}

/// The last lines that were logged together, with their size. They are kept or dropped as one.
fn split_off_passage<'a>(lines: &mut &'a [Arc<Line>]) -> Option<(&'a [Arc<Line>], usize)> {
    let (mut first, mut size) = (lines.len().checked_sub(1)?, lines.last()?.bytes());
    while first > 0
        && size < PASSAGE_BYTES
        && lines[first].rank.time.abs_diff(lines[first - 1].rank.time) < PASSAGE_GAP
    {
        first -= 1;
        size += lines[first].bytes();
    }
    Some((lines.split_off(first..)?, size))
}
