//! Lists a home's files in the order in which they were written.

use std::collections::HashSet;
use std::fs::{self, DirEntry, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::io::Errno;

use super::layout::{Age, FileName, Home, Located, links};
use crate::input::ReadFault;
use crate::time::{Micros, since_epoch};

/// Tells files apart, as far as the file system can. Device numbers change at a reboot.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub inode: u64,
    pub born: Option<Micros>,
}

impl Identity {
    pub(in crate::input) fn of(metadata: &Metadata) -> Self {
        Self {
            inode: metadata.ino(),
            born: metadata.created().ok().map(since_epoch),
        }
    }
}

/// Changes when a file is written.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Stamp {
    pub size: u64,
    pub modified: Micros,
}

impl Stamp {
    pub(in crate::input) fn of(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            modified: metadata.modified().map_or(0, since_epoch),
        }
    }

    pub(in crate::input) fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }
}

#[derive(Debug)]
pub(in crate::input) struct Listed {
    pub path: PathBuf,
    /// kubelet's restart count, or 0.
    pub container: u32,
    pub name: FileName,
    pub identity: Identity,
    pub stamp: Stamp,
}

impl Listed {
    /// Whether a writer would open it by this name.
    pub(in crate::input) fn is_live(&self) -> bool {
        self.name.age == Age::Live && self.name.compression.is_none()
    }
}

#[derive(Debug, Default)]
pub(in crate::input) struct Listing {
    /// Oldest first.
    pub files: Vec<Listed>,
    /// The directories that were read, each as it was just before.
    pub directories: Vec<(PathBuf, Option<Stamp>)>,
    /// A link that can lead to no file, and was passed over.
    pub bad_link: Option<ReadFault>,
}

impl Listing {
    pub(in crate::input) fn of(home: &Home) -> Result<Self, ReadFault> {
        let mut listing = Self::default();
        listing.add(home, None)?;
        let files = &mut listing.files;
        files.sort_by(|a, b| {
            (a.container, &a.name.age, a.name.compression).cmp(&(
                b.container,
                &b.name.age,
                b.name.compression,
            ))
        });
        // Of a file's names, the newest is the one that its writer knows.
        let mut identities = HashSet::new();
        files.reverse();
        files.retain(|file| identities.insert(file.identity));
        files.reverse();
        Ok(listing)
    }

    /// Whether no file is at `home`. One that cannot be listed may have some.
    pub(super) fn is_empty_at(home: &Home) -> bool {
        Self::of(home).is_ok_and(|listing| listing.files.is_empty())
    }

    /// Whether no file came, went or was renamed between the two.
    pub(in crate::input) fn agrees_with(&self, other: &Self) -> bool {
        let names = |file: &Listed| (file.path.clone(), file.identity);
        self.files
            .iter()
            .map(names)
            .eq(other.files.iter().map(names))
    }

    /// `linked_from` is the container whose `N.log` led to this home.
    fn add(&mut self, home: &Home, linked_from: Option<u32>) -> Result<(), ReadFault> {
        let directory = &home.directory;
        self.directories
            .push((directory.clone(), Stamp::at(directory)));
        let entries =
            fs::read_dir(directory).and_then(|entries| entries.collect::<io::Result<Vec<_>>>());
        let entries = match (entries, &home.base) {
            (Ok(entries), _) => entries,
            (Err(error), _) if error.kind() == ErrorKind::NotFound => return Ok(()),
            // Without the right to list a directory, its live file may still be read.
            (Err(_), Some(base)) if directory.join(base).is_file() => {
                return self.add_file(
                    directory.join(base),
                    linked_from.unwrap_or(0),
                    FileName::parse(base),
                );
            }
            (Err(error), _) => return Err(ReadFault::of_io(directory, &error)),
        };
        entries
            .iter()
            .try_for_each(|entry| self.add_entry(entry, home, linked_from))
    }

    fn add_entry(
        &mut self,
        entry: &DirEntry,
        home: &Home,
        linked_from: Option<u32>,
    ) -> Result<(), ReadFault> {
        let text = entry.file_name();
        let text = text.to_string_lossy();
        // Every rotation begins as its base does, and most files in /var/log do not.
        if home
            .base
            .as_ref()
            .is_some_and(|base| !text.starts_with(base.split('.').next().unwrap_or(base)))
        {
            return Ok(());
        }
        let name = FileName::parse(&text);
        let container = match &home.base {
            Some(base) => (*base == name.base).then(|| linked_from.unwrap_or(0)),
            None => name.restart(),
        };
        let Some(container) = container else {
            return Ok(());
        };
        let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
        if is_link
            && let Err(error) = fs::metadata(entry.path())
            && matches!(
                Errno::from_io_error(&error),
                Some(Errno::LOOP | Errno::NOTDIR)
            )
        {
            self.bad_link = Some(ReadFault::of_io(&entry.path(), &error));
            return Ok(());
        }
        if is_link
            && home.base.is_none()
            && let Some(target) = links(&entry.path()).last()
        {
            let Located { home, name, .. } = Located::without_following(&target);
            return self.add(
                &Home {
                    base: Some(name.base),
                    ..home
                },
                Some(container),
            );
        }
        self.add_file(entry.path(), container, name)
    }

    fn add_file(&mut self, path: PathBuf, container: u32, name: FileName) -> Result<(), ReadFault> {
        match fs::metadata(&path) {
            Ok(metadata) if metadata.is_file() => {
                let (identity, stamp) = (Identity::of(&metadata), Stamp::of(&metadata));
                self.files.push(Listed {
                    path,
                    container,
                    name,
                    identity,
                    stamp,
                });
            }
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(ReadFault::of_io(&path, &error));
            }
            _ => {}
        }
        Ok(())
    }
}
