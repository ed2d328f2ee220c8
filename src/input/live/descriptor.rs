//! A way to a file's bytes that takes a descriptor only while there are enough of them.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use once_cell::sync::Lazy;
use rustix::fs::{Mode, OFlags};
use rustix::process::{Resource, getrlimit};

use crate::input::paths::listing::{Identity, Listed};

static LIMIT: Lazy<u64> = Lazy::new(|| getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX));
static HELD: AtomicU64 = AtomicU64::new(0);

pub(super) enum Descriptor {
    /// It stays readable when it is renamed or deleted.
    Held(Arc<File>),
    /// It is opened by its name for each use.
    ByName(PathBuf, Identity),
}

impl Descriptor {
    /// `NotFound` also when another file has taken the name.
    pub(super) fn open(listed: &Listed) -> io::Result<(Self, Metadata)> {
        let (file, metadata) = open(&listed.path, listed.identity)?;
        // Half are left to the web server and the state. Rotations leave half of the rest to live files.
        let most = *LIMIT / if listed.is_live() { 2 } else { 4 };
        if HELD.load(Ordering::Relaxed) >= most {
            let by_name = Self::ByName(listed.path.clone(), Identity::of(&metadata));
            return Ok((by_name, metadata));
        }
        HELD.fetch_add(1, Ordering::Relaxed);
        Ok((Self::Held(Arc::new(file)), metadata))
    }

    /// `NotFound` if it [is lost](Self::is_lost).
    pub(super) fn file(&self) -> io::Result<Arc<File>> {
        match self {
            Self::Held(file) => Ok(Arc::clone(file)),
            Self::ByName(path, identity) => Ok(Arc::new(open(path, *identity)?.0)),
        }
    }

    pub(super) fn metadata(&self) -> Option<Metadata> {
        match self {
            Self::Held(file) => file.metadata().ok(),
            Self::ByName(path, identity) => {
                (fs::metadata(path).ok()).filter(|found| Identity::of(found) == *identity)
            }
        }
    }

    /// Whether its name no longer leads to it.
    pub(super) fn is_lost(&self) -> bool {
        matches!(self, Self::ByName(..)) && self.metadata().is_none()
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        if let Self::Held(_) = self {
            HELD.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

fn open(path: &Path, identity: Identity) -> io::Result<(File, Metadata)> {
    // Should a pipe have taken the name, a blocking open would never return.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let metadata = file.metadata()?;
    match Identity::of(&metadata).inode == identity.inode {
        true => Ok((file, metadata)),
        false => Err(ErrorKind::NotFound.into()),
    }
}
