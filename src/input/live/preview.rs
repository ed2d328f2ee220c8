//! Shows the end of a log ahead of its backlog, because klog's clock has no zone and the last write can tell it.

use super::log::LiveLog;
use super::tracked::Tracked;
use crate::input::Piece;

const PREVIEW_BYTES: u64 = 64 * 1024;

impl LiveLog {
    /// Gives `sink` the last lines of the newest file, once for each time that unread bytes are found on disk.
    pub(super) fn preview(&mut self, sink: &mut dyn FnMut(Piece)) -> Option<()> {
        let files = || self.lineages.iter().flat_map(|lineage| &lineage.files);
        files().find(|file| file.has_unread() && file.position.offset < file.found.0)?;
        let is_plain = |file: &&Tracked| !file.position.is_zipped && !file.is_empty();
        let newest = files().rfind(is_plain)?;
        let found = Some((newest.position.identity, newest.found.0));
        if self.previewed == found {
            return None;
        }
        self.previewed = found;
        let handle = newest.handle.as_ref()?;
        let (size, last_write) = handle.size_and_last_write()?;
        let start = size.saturating_sub(PREVIEW_BYTES);
        let mut bytes = vec![0; (size - start) as usize];
        let length = handle.read_plain(start, &mut bytes).ok()?;
        // The middle of a line may be a client's text.
        let first_line = match start {
            0 => 0,
            _ => memchr::memchr(b'\n', &bytes[..length])? + 1,
        };
        sink(Piece::Preview(&bytes[first_line..length], last_write));
        Some(())
    }
}
