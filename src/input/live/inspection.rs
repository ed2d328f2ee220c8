//! Opens the listed files that need a look, and tells which known file each of them still is.
//!
//! A file is the same while its inode, its first bytes and the bytes before our offset are.

use std::collections::HashMap;
use std::io::{self, ErrorKind};

use super::handle::{FINGERPRINT_BYTES, Handle};
use super::tracked::Tracked;
use crate::input::paths::listing::{Listed, Listing};
use crate::input::{Arrival, ReadFault};
use crate::time::Micros;

/// The circumstances of a scan.
#[derive(Clone, Copy)]
pub(super) struct ScanContext {
    pub now: Micros,
    /// How the bytes of files that are new to us arrived.
    pub arrival: Arrival,
    pub mutes: bool,
    /// The files are a container runtime's, which never truncates one.
    pub is_append_only: bool,
    /// No later lineage has files, so the last file was the one being written.
    pub is_latest: bool,
}

/// A listed file, and what is known of it.
pub(super) struct Inspection<'a> {
    pub listed: &'a Listed,
    /// Its place among the known files.
    pub known: Option<usize>,
    /// The open file and its first bytes, if it needed a look and could be opened.
    pub opened: Option<(Handle, Vec<u8>)>,
    pub fault: Option<ReadFault>,
    /// How much of it may have been counted already, if it is taken as a new file.
    pub counted: u64,
    /// Its length and the seam there, if it is a new file that holds nothing but a copy of another.
    pub copied: Option<(u64, u32)>,
}

/// Opens what is new or has changed. `None` if a file moved in the meantime.
pub(super) fn inspect<'a>(
    listing: &'a Listing,
    files: &[Tracked],
    context: ScanContext,
) -> Option<Vec<Inspection<'a>>> {
    let identities = files.iter().map(|file| file.position.identity);
    let places: HashMap<_, _> = identities.zip(0..).collect();
    let inspect_one = |(at, listed): (usize, &'a Listed)| {
        let known = places.get(&listed.identity).copied();
        let is_newest = at + 1 == listing.files.len();
        let mut inspection = Inspection {
            listed,
            known,
            opened: None,
            fault: None,
            counted: 0,
            copied: None,
        };
        if known.is_some_and(|known| !needs_a_look(&files[known], listed, is_newest)) {
            return Some(inspection);
        }
        match open(listed, known.map(|known| &files[known]), context) {
            Ok((handle, head, is_same)) => {
                if let Some(known) = known.filter(|_| !is_same) {
                    inspection.counted = counted_before_a_cut(&files[known], &head, context);
                }
                (inspection.opened, inspection.known) =
                    (Some((handle, head)), known.filter(|_| is_same))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => inspection.fault = Some(ReadFault::of_io(&listed.path, &error)),
        }
        Some(inspection)
    };
    listing.files.iter().enumerate().map(inspect_one).collect()
}

fn needs_a_look(file: &Tracked, listed: &Listed, is_newest: bool) -> bool {
    let position = &file.position;
    position.stamp != listed.stamp
        || position.is_gone
        || is_newest && !position.is_zipped
        || file.handle.is_none() && !position.is_drained
}

fn open(
    listed: &Listed,
    known: Option<&Tracked>,
    context: ScanContext,
) -> io::Result<(Handle, Vec<u8>, bool)> {
    let handle = Handle::open(listed)?;
    let head = handle.head()?;
    let is_same = match known {
        // Nothing shows that the inode was not reused, and nothing was read that could be read twice.
        Some(file) if file.is_blank() => head.is_empty(),
        Some(file @ Tracked { position, .. }) if position.head.begins(&head) => {
            // A power loss can take a file's end, which we had read from the page cache.
            let was_not_rewritten =
                context.is_append_only || handle.stamp.modified <= position.stamp.modified;
            handle.is_zipped()
                || file.handle.is_none() && was_not_rewritten
                || handle.seam(position.offset)? == Some(position.seam)
        }
        _ => false,
    };
    Ok((handle, head, is_same))
}

/// A power loss can take a file's end, and the next process appends to what is left. Nothing shows
/// where its lines begin, so the file is read anew, and up to the old offset sets only gauges.
/// That counts no line twice and misses no page.
fn counted_before_a_cut(file: &Tracked, head: &[u8], context: ScanContext) -> u64 {
    let is_telling = head.len() == FINGERPRINT_BYTES && !head.contains(&0);
    let is_same = file.position.head.length == head.len() && file.position.head.begins(head);
    let was_cut = context.arrival == Arrival::Backlog && is_telling && is_same;
    if was_cut { file.position.offset } else { 0 }
}
