//! Looks at the beginning of a stream, and gives the stream back whole.

use std::io::{self, Cursor, Read};

/// The most that is kept in memory.
const LONGEST_OPENING: usize = 4 << 20;
const STEP_BYTES: u64 = 16 * 1024;

/// Shows `look` the bytes until it has seen enough, and then no bytes if the stream has ended.
///
/// Also returns false if it wanted more than can be kept.
pub(super) fn look_ahead(
    mut stream: Box<dyn Read>,
    mut look: impl FnMut(&[u8]) -> bool,
) -> (Box<dyn Read>, bool) {
    let (mut opening, mut is_done) = (Vec::new(), false);
    while !is_done && opening.len() < LONGEST_OPENING {
        let start = opening.len();
        let read = stream.by_ref().take(STEP_BYTES).read_to_end(&mut opening);
        is_done = opening.len() > start && look(&opening[start..]);
        if !read.as_ref().is_ok_and(|&count| count as u64 == STEP_BYTES) {
            look(b"");
            (stream, is_done) = (Box::new(Ending(read.err())), true);
        }
    }
    (Box::new(Cursor::new(opening).chain(stream)), is_done)
}

/// The error that ended a stream, if one did.
struct Ending(Option<io::Error>);

impl Read for Ending {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
