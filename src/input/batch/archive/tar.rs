//! Lists a tar archive's members.

use std::cell::Cell;
use std::io::{self, Read};

use tar::{Archive, Entry, EntryType};

use super::format::TAR_BLOCK;
use super::member::{Body, Visit};
use crate::input::decoder_input::DecoderInput;
use crate::time::{Micros, SECOND};

const SUBJECT: &str = "the tar archive";
/// The most that may stand between two members. The tar crate holds all their headers in memory.
const MOST_HEADER_BYTES: u64 = 4 << 20;

pub(super) fn list(plain: impl Read, visit: Visit) -> io::Result<()> {
    let (input, position, fence) = (
        DecoderInput::default(),
        Cell::new(0),
        Cell::new(MOST_HEADER_BYTES),
    );
    let fenced = Fenced {
        reader: input.watch(plain),
        position: &position,
        fence: &fence,
    };
    let mut archive = Archive::new(fenced);
    // Reading to the very end verifies the compression's checksum, and a zeroed header hides nothing.
    archive.set_ignore_zeros(true);
    let explain = |error: io::Error| input.explain(SUBJECT, &error);
    let mut members_end = 0;
    for entry in archive.entries().map_err(explain)? {
        let mut entry = entry.map_err(explain)?;
        let kind = entry.header().entry_type();
        let stored_size = match kind {
            EntryType::GNUSparse => entry.header().entry_size().map_err(explain)?,
            _ => entry.size(),
        };
        members_end = position.get().saturating_add(stored_size);
        fence.set(members_end.saturating_add(MOST_HEADER_BYTES));
        let name = entry.path_bytes().into_owned();
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        let mut bytes;
        let body = match kind {
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse
                if !name.ends_with(b"/") =>
            {
                let (size, modified) = (entry.size(), modified(&mut entry));
                bytes = input.explaining(SUBJECT, entry);
                Body::File {
                    bytes: &mut bytes,
                    size,
                    modified,
                }
            }
            EntryType::Symlink => Body::SymbolicLink(&target),
            EntryType::Link => Body::HardLink(&target),
            _ => Body::Other,
        };
        visit(&name, body)?;
    }
    // A whole archive ends in empty blocks.
    if position.get().saturating_sub(members_end) < TAR_BLOCK {
        return Err(input.explain(SUBJECT, &"it has no end"));
    }
    Ok(())
}

fn modified(entry: &mut Entry<impl Read>) -> Micros {
    let extensions = entry.pax_extensions().ok().flatten();
    let exact = extensions.and_then(|extensions| {
        let time = extensions
            .flatten()
            .find(|field| field.key() == Ok("mtime"))?;
        time.value().ok()?.parse::<f64>().ok()
    });
    let seconds = exact.unwrap_or_else(|| entry.header().mtime().unwrap_or(0) as f64);
    let time = jiff::Timestamp::from_microsecond((seconds * SECOND as f64) as Micros);
    time.map_or(0, |time| time.as_microsecond().max(0))
}

/// Fails at a position that moves on with each member.
struct Fenced<'a, R> {
    reader: R,
    position: &'a Cell<u64>,
    fence: &'a Cell<u64>,
}

impl<R: Read> Read for Fenced<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position.get() > self.fence.get() {
            let mib = MOST_HEADER_BYTES >> 20;
            return Err(io::Error::other(format!(
                "over {mib} MiB of headers or padding in one place"
            )));
        }
        let length = self.reader.read(buffer)?;
        self.position.set(self.position.get() + length as u64);
        Ok(length)
    }
}
