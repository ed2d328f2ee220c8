//! Reads a file or a pipe whether or not it is gzipped.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

pub(super) const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// Goes by the first bytes, since a name can lie and a pipe has none.
pub(super) fn unzipped<'a>(mut stored: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    stored
        .by_ref()
        .take(GZIP_MAGIC.len() as u64)
        .read_to_end(&mut magic)?;
    let is_gzip = magic == GZIP_MAGIC;
    let whole = Cursor::new(magic).chain(stored);
    Ok(if is_gzip {
        Box::new(MultiGzDecoder::new(whole))
    } else {
        Box::new(whole)
    })
}

pub(super) fn first_bytes(path: &Path, count: u64) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    unzipped(File::open(path).ok()?)
        .ok()?
        .take(count)
        .read_to_end(&mut start)
        .ok()?;
    Some(start)
}
