//! Turns round a file whose newest entry comes first.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use super::opening::{Opening, Stream, uncovered};
use crate::decode::{Link, Order};
use crate::input::Stack;
use crate::repair::without_bodies;

/// A file that is no longer than this stays in memory.
const BLOCK_BYTES: usize = 1 << 20;
/// Of the lines that keep their order among themselves.
const LONGEST_GROUP: usize = 8 << 20;
const LINKS: [Link; 3] = [Link::None, Link::SameTime, Link::Continuation];

/// The file with its oldest entry first, and why it may have been misread on the way.
pub(super) fn oldest_first(
    file: Stream<'_>,
    line_limit: usize,
) -> io::Result<(Stream<'_>, Vec<&'static str>)> {
    let mut order = Order::new(line_limit);
    let opening = Opening::of(uncovered(file), |bytes| {
        order.feed(bytes, &mut |_, _| {});
        order.is_clear()
    });
    if !order.runs_backwards() {
        return Ok((opening.rewound(), Vec::new()));
    }
    let reversal = Reversal::of(opening.rewound(), line_limit)?;
    let warnings = reversal.order.warnings().collect();
    Ok((Box::new(reversal), warnings))
}

/// The file's entries, one a line and the oldest first.
struct Reversal {
    order: Order,
    /// Each line stands behind the number of its link.
    last_block: Option<Vec<u8>>,
    earlier_blocks: Stack,
    /// With its last byte first.
    group: Vec<u8>,
    ready: VecDeque<u8>,
}

impl Reversal {
    /// Reads all of `file`.
    fn of(file: impl Read, line_limit: usize) -> io::Result<Self> {
        let (mut order, mut earlier_blocks) = (Order::new(line_limit), Stack::default());
        let (mut file, mut block) = (BufReader::with_capacity(BLOCK_BYTES / 8, file), Vec::new());
        loop {
            let bytes = file.fill_buf()?;
            let is_rest_of_document = bytes.is_empty() && order.is_json_document();
            order.feed(bytes, &mut |line, link| {
                block.push(link as u8);
                block.extend(without_bodies(line).iter().filter(|&&byte| byte != b'\n'));
                // A document that was cut short ends in half an entry, which must not swallow the next.
                block.extend(is_rest_of_document.then_some(b';'));
                block.push(b'\n');
            });
            match bytes.len() {
                0 => break,
                length => file.consume(length),
            }
            if block.len() >= BLOCK_BYTES {
                earlier_blocks.push(std::mem::take(&mut block))?;
            }
        }
        Ok(Self {
            // As a document again, its broken entries are counted.
            ready: (order.is_json_document().then_some(b'[').into_iter()).collect(),
            order,
            last_block: Some(block),
            earlier_blocks,
            group: Vec::new(),
        })
    }

    fn turn(&mut self, block: &[u8]) {
        let keeps_order = LINKS.map(|link| self.order.keeps_order(link));
        for line in block.split_inclusive(|&byte| byte == b'\n').rev() {
            self.group.extend(line[1..].iter().rev());
            let is_joined = keeps_order.get(usize::from(line[0])) == Some(&true);
            if !is_joined || self.group.len() > LONGEST_GROUP {
                self.end_group();
            }
        }
    }

    fn end_group(&mut self) {
        self.ready.extend(self.group.drain(..).rev());
    }
}

impl Read for Reversal {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() {
            let block = match self.last_block.take() {
                None => self.earlier_blocks.pop()?,
                last => last,
            };
            let Some(block) = block else {
                self.end_group();
                break;
            };
            self.turn(&block);
        }
        self.ready.read(buffer)
    }
}
