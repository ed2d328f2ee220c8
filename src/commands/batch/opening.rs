//! Looks at the beginning of a stream, and gives the stream back whole.

use std::io::{self, Cursor, Read};

use crate::repair::{has_rows_ending_in_returns, may_be_run_together_json, uncovered_json};

/// The most that is kept in memory.
const LONGEST_OPENING: usize = 4 << 20;
const STEP_BYTES: u64 = 16 * 1024;

pub(super) type Stream<'a> = Box<dyn Read + 'a>;

pub(super) struct Opening<'a> {
    pub bytes: Vec<u8>,
    rest: Stream<'a>,
    /// More was wanted than can be kept.
    pub is_too_short: bool,
}

impl<'a> Opening<'a> {
    /// Shows `look` the bytes until it has seen enough, and then no bytes if the stream has ended.
    pub(super) fn of(mut rest: Stream<'a>, mut look: impl FnMut(&[u8]) -> bool) -> Self {
        let (mut bytes, mut is_done) = (Vec::new(), false);
        while !is_done && bytes.len() < LONGEST_OPENING {
            let start = bytes.len();
            let read = rest.by_ref().take(STEP_BYTES).read_to_end(&mut bytes);
            is_done = bytes.len() > start && look(&bytes[start..]);
            if !read.as_ref().is_ok_and(|&count| count as u64 == STEP_BYTES) {
                look(b"");
                (rest, is_done) = (Box::new(Ending(read.err())), true);
            }
        }
        Self {
            bytes,
            rest,
            is_too_short: !is_done,
        }
    }

    pub(super) fn rewound(self) -> Stream<'a> {
        Box::new(Cursor::new(self.bytes).chain(self.rest))
    }
}

/// Without what a terminal or a paste has done to the start of a JSON file, or a Mac to the rows of a table.
pub(super) fn uncovered(stream: Stream) -> Stream {
    let mut is_one_line = None;
    let mut opening = Opening::of(stream, |bytes| {
        !*is_one_line.get_or_insert_with(|| may_be_run_together_json(bytes))
            || bytes.contains(&b'\n')
    });
    opening.bytes = uncovered_json(&opening.bytes).unwrap_or(opening.bytes);
    match has_rows_ending_in_returns(&opening.bytes) {
        true => Box::new(WithLineFeeds(opening.rewound())),
        false => opening.rewound(),
    }
}

struct WithLineFeeds<'a>(Stream<'a>);

impl Read for WithLineFeeds<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        let returns = buffer[..length].iter_mut().filter(|byte| **byte == b'\r');
        returns.for_each(|byte| *byte = b'\n');
        Ok(length)
    }
}

/// The error that ended a stream, if one did.
struct Ending(Option<io::Error>);

impl Read for Ending {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
