//! Tells an archive by its first bytes.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use crate::input::compression::{decompressed, first_bytes, read_start};

pub(super) const TAR_BLOCK: u64 = 512;
/// A decoder may need a whole window of input before it gives its first byte.
const MOST_SAMPLED_BYTES: u64 = 65 << 20;

/// Either may be compressed as a whole.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::input::batch) enum Format {
    Tar,
    Zip,
}

impl Format {
    pub(in crate::input::batch) fn of(stored: impl Read) -> io::Result<Option<Self>> {
        let start = read_start(decompressed(stored.take(MOST_SAMPLED_BYTES))?, TAR_BLOCK)?;
        Ok(match start[..] {
            // The second is a zip without members.
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            _ => is_tar_header(&start).then_some(Self::Tar),
        })
    }

    pub(in crate::input::batch) fn of_file(path: &Path) -> io::Result<Option<Self>> {
        // Only its name tells a tar without members from a log that begins with a hole.
        let start = || first_bytes(path, TAR_BLOCK);
        if is_named_like_archive(path)
            && start().is_some_and(|start| start == [0; TAR_BLOCK as usize])
        {
            return Ok(Some(Self::Tar));
        }
        Self::of(File::open(path)?)
    }

    /// For what can be read only once. All that is taken from `stored` is written to `taken`.
    /// The outer error is that of either of these two, and the inner one is the decoder's.
    pub(in crate::input::batch) fn of_stream(
        stored: impl Read,
        taken: impl Write,
    ) -> io::Result<io::Result<Option<Self>>> {
        copying(stored, taken, |stored| Self::of(stored))
    }
}

/// Lets `look` read from `stored`, and writes what it takes to `taken`. Fails if either of these two does.
pub(super) fn copying<T>(
    stored: impl Read,
    taken: impl Write,
    look: impl FnOnce(&mut dyn Read) -> T,
) -> io::Result<T> {
    let mut tee = Tee {
        from: stored,
        to: taken,
        failure: None,
    };
    let outcome = look(&mut tee);
    tee.failure.map_or(Ok(outcome), Err)
}

/// By its checksum, since the oldest kind has no magic word and a log can have that word anywhere.
fn is_tar_header(start: &[u8]) -> bool {
    let mut header = tar::Header::new_old();
    let Ok(block) = start.try_into() else {
        return false;
    };
    *header.as_mut_bytes() = block;
    let stated = header.cksum().ok();
    header.set_cksum();
    stated.is_some() && stated == header.cksum().ok() && start.contains(&0)
}

/// For a file whose first bytes say nothing, or cannot be read.
pub(in crate::input::batch) fn is_named_like_archive(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut extensions = name.split('.').skip(1);
    extensions.any(|extension| matches!(extension, "tar" | "tgz" | "txz" | "tzst" | "tbz2" | "zip"))
}

struct Tee<R, W> {
    from: R,
    to: W,
    failure: Option<io::Error>,
}

impl<R: Read, W: Write> Read for Tee<R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let outcome = (self.from.read(buffer))
            .and_then(|length| self.to.write_all(&buffer[..length]).map(|()| length));
        outcome.map_err(|error| {
            let kind = error.kind();
            if kind != io::ErrorKind::Interrupted {
                self.failure.get_or_insert(error);
            }
            kind.into()
        })
    }
}
