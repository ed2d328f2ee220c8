//! One entry of an archive, whatever its format.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::time::Micros;

pub(super) const LONGEST_NAME: usize = 1024;

/// Is given each member in turn, with its name as the archive has it. An error ends the listing.
pub(super) type Visit<'a> = &'a mut dyn FnMut(&[u8], Body) -> io::Result<()>;

pub(super) enum Body<'a> {
    File {
        bytes: &'a mut dyn Read,
        /// As the archive claims.
        size: u64,
        modified: Micros,
    },
    /// With a path from the link's directory.
    SymbolicLink(&'a [u8]),
    /// With a path from the archive's root.
    HardLink(&'a [u8]),
    /// A file that cannot be read, and why.
    Closed(String),
    /// A directory, a device or the like.
    Other,
}

/// Where `name` leads from `directory`, without ever leaving the archive. `None` if it is too long.
pub(super) fn place(directory: &Path, name: &[u8]) -> Option<PathBuf> {
    if name.len() > LONGEST_NAME {
        return None;
    }
    let mut place = directory.to_owned();
    for step in Path::new(OsStr::from_bytes(name)).components() {
        match step {
            Component::Normal(step) => place.push(step),
            Component::ParentDir => _ = place.pop(),
            _ => {}
        }
    }
    Some(place)
}

/// Such as the `._NAME` that macOS packs beside each file.
pub(super) fn is_hidden(place: &Path) -> bool {
    (place.file_name()).is_none_or(|name| name.as_encoded_bytes().starts_with(b"."))
}
