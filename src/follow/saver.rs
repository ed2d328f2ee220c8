//! The thread that saves. It holds the follower's lock while it encodes, and never while it writes.

use std::fmt::Display;
use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::shared::Shared;
use crate::metrics::Extent;
use crate::push::Inbox;
use crate::state::{Encoder, StateDirectory, StateError};

/// What the state's files take beyond their bytes.
const ROOM_FOR_FILES: u64 = 16 << 10;

#[derive(Default)]
pub(super) struct Saver {
    /// The latest attempt failed, and a warning has said so.
    is_broken: AtomicBool,
    /// The last save writes the state whole, which leaves the next start the least to read.
    pub is_exiting: AtomicBool,
}

impl Saver {
    pub(super) fn run(&self, shared: &Shared, mut directory: StateDirectory) {
        let (mut encoder, mut written, mut synced) = (Encoder::default(), 0, 0);
        // If that was not enough, someone else is filling the disk, and more would only put more lines at risk.
        let mut has_made_room = false;
        let save = |wants_sync: bool| loop {
            let extent = match self.is_exiting.load(Ordering::SeqCst) {
                true => Extent::Whole,
                false => directory.next_extent(),
            };
            let (revision, syncs, save, pushed) = shared.change(|follower| {
                let pushed = follower.inbox.clone();
                let pushed = pushed.and_then(|inbox| Some((inbox.unsaved_until()?, inbox)));
                // The spool gives up the lines that this save has counted.
                let syncs = wants_sync || pushed.is_some();
                let is_due = follower.revision > if syncs { synced } else { written };
                let save = is_due.then(|| follower.encode(&mut encoder, extent));
                (follower.revision, syncs, save, pushed)
            })?;
            let bytes = save
                .iter()
                .flatten()
                .map(|save| save.bytes.len() as u64)
                .sum::<u64>();
            match save.map(|save| directory.write(save, syncs)) {
                None => {}
                Some(Ok(())) => {
                    (written, synced) = (revision, if syncs { revision } else { synced });
                    has_made_room = false;
                    tracing::debug!("saved {bytes} bytes of state");
                    if self.is_broken.swap(false, Ordering::SeqCst) {
                        tracing::info!("the state is being saved again");
                    }
                }
                // Only a whole save can follow one that failed.
                Some(Err(error)) if lacks_room(&error) && extent != Extent::Whole => continue,
                Some(Err(error)) => {
                    let make_room = |(position, inbox): (u64, Arc<Inbox>)| {
                        inbox.make_room_for_save(position, 2 * bytes + ROOM_FOR_FILES)
                    };
                    if lacks_room(&error) && !has_made_room && pushed.is_some_and(make_room) {
                        has_made_room = true;
                        continue;
                    }
                    self.note_failure(shared, error);
                    return Some(revision);
                }
            }
            if let Some((position, inbox)) = pushed {
                inbox.note_save(position);
            }
            return Some(revision);
        };
        if let Some(schedule) = &shared.schedule {
            schedule.run(save);
        }
    }

    fn note_failure(&self, shared: &Shared, why: impl Display) {
        shared.count_failed_save();
        if !self.is_broken.swap(true, Ordering::SeqCst) {
            tracing::warn!("{why}; metrics go on, but a restart may count lines again");
        }
    }
}

fn lacks_room(error: &StateError) -> bool {
    matches!(error, StateError::Unwritable { cause, .. }
        if matches!(cause.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
}
