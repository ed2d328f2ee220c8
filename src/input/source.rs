//! What every live source offers, and how sources come to be followed.

use std::any::Any;
use std::path::PathBuf;

use super::fault::ReadFault;
use super::live::Bookmark;
use super::paths::Home;
use super::piece::Piece;
use crate::time::Micros;

/// One apiserver's log, as it comes from one place. No method may wait for more of it.
pub(crate) trait Source: Any + Send {
    /// Gives `sink` what is new, or about `turn.budget` bytes of it.
    fn read(&mut self, turn: Turn, sink: &mut dyn FnMut(Piece)) -> Look;

    /// Stands for all that was given so far, so that a restart can go on after it.
    fn cursor(&self) -> Option<Cursor>;

    /// Adds to `status` what it reads, and what is wrong.
    fn describe(&self, status: &mut SourceStatus);

    /// An apiserver expires some time after all its sources have gone.
    fn is_gone(&self) -> bool;

    /// Whether more may be on its way, although a read has found no more.
    fn is_flowing(&self) -> bool {
        false
    }

    /// When the latest bytes were written, if it knows.
    fn written(&self) -> Option<Micros> {
        None
    }

    /// Where its latest files are or were.
    fn home(&self) -> Option<&Home> {
        None
    }

    /// Whether the envelopes of its lines may name several apiservers.
    fn may_be_shared(&self) -> bool {
        !self.is_single_instance()
    }

    /// Whether it holds what one instance wrote to a log of several. Only silence shows that such a one has gone.
    fn is_single_instance(&self) -> bool {
        false
    }

    /// The label of the apiserver whose sources read its lines, if it reads none itself.
    fn whole(&self) -> Option<&str> {
        None
    }

    /// `None` unless its lines are pushed.
    fn delivery(&self, _now: Micros) -> Option<Delivery<'_>> {
        None
    }

    /// The paths whose changes should wake the reader.
    fn paths_to_watch(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

/// How pushed lines reach us.
pub(crate) struct Delivery<'a> {
    pub provider: &'a str,
    /// Empty if the sender names no cluster.
    pub control_plane: &'a str,
    /// From being logged to being read: the most of late.
    pub longest_delay: Micros,
    /// A silence this long may be the sender's and not the log's.
    pub longest_pause: Micros,
    /// Several replicas may log under its name.
    pub may_be_several: bool,
    /// Some have come, and wait for their turn.
    pub has_more: bool,
}

/// Makes the sources of one kind appear. It is asked again every few seconds at most.
pub(crate) trait Finder: Send {
    /// Adds the sources that are new to their apiservers.
    fn search(&mut self, roster: &mut dyn Roster);

    /// Whether a search is still under way, so that it should be asked again soon.
    fn is_behind(&self) -> bool {
        false
    }

    /// What the last search was to find and did not, each with the `apiserver` label to show it under.
    fn missing(&mut self, _: &mut dyn Roster) -> Vec<(String, ReadFault)> {
        Vec::new()
    }
}

/// The apiservers that are being followed.
pub(crate) trait Roster {
    fn all(&mut self) -> Box<dyn Iterator<Item = &mut Sources> + '_>;
    /// For an apiserver that a flag names, which is added if need be.
    fn named(&mut self, name: &str) -> &mut Sources;
    /// The same for one that was found. `None` if `limits.apiservers` leaves it out.
    fn admit(&mut self, name: &str) -> Option<&mut Sources>;
    /// The same for one that shows only when it logs, so that the next search may not find it.
    fn admit_instance(&mut self, name: &str) -> Option<&mut Sources>;
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cursor {
    Files(Bookmark),
    /// `kind` says which source understands `position`.
    Stream {
        kind: String,
        position: String,
    },
}

impl Cursor {
    pub(crate) fn position_in(&self, stream: &str) -> Option<&str> {
        match self {
            Self::Stream { kind, position } if kind == stream => Some(position),
            _ => None,
        }
    }
}

/// One apiserver's share of a round.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub now: Micros,
    /// The same moment on the steady clock.
    pub steady: Micros,
    pub budget: usize,
}

/// What one read found.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Look {
    pub has_read: bool,
    /// Files came, went or were renamed.
    pub has_changes: bool,
    /// There is more to read at once.
    pub is_behind: bool,
    /// Its file system does not answer, so it is not known whether there is more.
    pub is_hung: bool,
    /// How many places were looked at, which is what a look costs when nothing is new.
    pub places: u32,
}

impl std::ops::BitOrAssign for Look {
    fn bitor_assign(&mut self, other: Self) {
        self.has_read |= other.has_read;
        self.has_changes |= other.has_changes;
        self.is_behind |= other.is_behind;
        self.is_hung |= other.is_hung;
        self.places += other.places;
    }
}

#[derive(Default)]
pub(crate) struct SourceStatus {
    /// The path and size of each file that exists now, oldest first.
    pub files: Vec<(PathBuf, u64)>,
    /// The other sources, in words.
    pub streams: Vec<String>,
    /// How many files and streams are open.
    pub open: usize,
    pub unread_bytes: u64,
    pub faults: Vec<ReadFault>,
}

/// The sources of one apiserver.
pub(crate) struct Sources {
    pub open: Vec<Box<dyn Source>>,
    /// Saved cursors that no source has taken. They are kept, since the flags may ask for them again.
    pub unclaimed: Vec<Cursor>,
}

impl Sources {
    pub(crate) fn of_type<S: Source>(&mut self) -> Option<&mut S> {
        let mut open = self.open.iter_mut();
        open.find_map(|source| (&mut **source as &mut dyn Any).downcast_mut())
    }

    /// Takes the saved cursor that `recognise` knows.
    pub(crate) fn claim<T>(&mut self, recognise: impl Fn(&Cursor) -> Option<T>) -> Option<T> {
        let at = self
            .unclaimed
            .iter()
            .position(|cursor| recognise(cursor).is_some())?;
        recognise(&self.unclaimed.remove(at))
    }

    pub(crate) fn cursors(&self) -> Vec<Cursor> {
        let open = self.open.iter().filter_map(|source| source.cursor());
        open.chain(self.unclaimed.clone()).collect()
    }

    pub(crate) fn home(&self) -> Option<&Home> {
        self.open.iter().find_map(|source| source.home())
    }

    /// The UID of the latest pod that has written the log, if kubelet keeps it.
    pub(crate) fn pod_uid(&self) -> Option<&str> {
        self.home()?.pod_uid()
    }

    pub(crate) fn is_single_instance(&self) -> bool {
        self.open.iter().any(|source| source.is_single_instance())
    }

    pub(crate) fn whole(&self) -> Option<&str> {
        self.open.iter().find_map(|source| source.whole())
    }

    pub(crate) fn is_share_of(&self, label: &str) -> bool {
        self.open.iter().any(|source| source.whole() == Some(label))
    }

    pub(crate) fn delivery(&self, now: Micros) -> Option<Delivery<'_>> {
        self.open.iter().find_map(|source| source.delivery(now))
    }

    pub(crate) fn status(&self) -> SourceStatus {
        let mut status = SourceStatus::default();
        (self.open.iter()).for_each(|source| source.describe(&mut status));
        status
    }
}
