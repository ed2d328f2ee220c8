//! Reads the manifest and the files beside it, if any of them has changed.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use super::faults::{self, Fault, ManifestFault};
use super::outline::Outline;
use super::pod;
use super::tree::{self, NotParsed};
use crate::labels::one_line;
use crate::time::{Micros, SECOND};

/// kubeadm's has 4 KiB.
const MOST_BYTES: u64 = 256 * 1024;
const MOST_NEIGHBOURS: usize = 64;
const LONGEST_FILE_NAME: usize = 80;

#[derive(Default)]
pub(crate) struct Inspection {
    /// `None` if the manifest does not exist.
    pub(super) stamp: Option<Stamp>,
    neighbours: Vec<(PathBuf, Stamp)>,
    /// Why nothing can be said of it.
    pub(super) obstacle: Option<String>,
    /// The obstacle may go though the file stays the same.
    needs_retry: bool,
    pub(super) faults: Vec<Fault>,
    pub(super) outline: Option<Outline>,
}

/// Differs after any change to a file.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stamp {
    inode: u64,
    size: u64,
    pub written: Micros,
    /// Also by a rename, as when an old copy is put back.
    pub changed: Micros,
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let time =
            |whole: i64, nanos: i64| whole.saturating_mul(SECOND).saturating_add(nanos / 1000);
        Self {
            inode: file.ino(),
            size: file.len(),
            written: time(file.mtime(), file.mtime_nsec()),
            changed: time(file.ctime(), file.ctime_nsec()),
        }
    }
}

impl Inspection {
    /// It may block. While nothing changes, it opens no file.
    pub(super) fn renew(before: Option<Self>, path: &Path) -> Self {
        let file = fs::metadata(path);
        let (stamp, neighbours) = (file.as_ref().ok().map(Stamp::of), neighbours(path));
        let is_current = |it: &Self| it.stamp == stamp && it.neighbours == neighbours;
        if let Some(same) = before.filter(|it| file.is_ok() && !it.needs_retry && is_current(it)) {
            return same;
        }
        let mut new = Self {
            stamp,
            neighbours,
            ..Self::default()
        };
        match read(path) {
            Ok(bytes) => new.examine(&bytes),
            // A link may lead out of the exporter's mount, and still be whole on the node.
            Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {
                new.stamp = None;
                (new.faults).push((ManifestFault::Missing, "it is missing".to_owned()));
            }
            Err(error) => (new.obstacle, new.needs_retry) = (Some(error.to_string()), true),
        }
        if new.obstacle.is_none() && new.stamp.is_some() {
            new.find_copies();
        }
        new
    }

    fn examine(&mut self, bytes: &[u8]) {
        match tree::parse(bytes) {
            Ok(pod) => (self.faults, self.outline) = (faults::all_in(&pod), Outline::of(&pod)),
            Err(NotParsed::Broken { language, line }) => {
                let words = format!("line {line} is not valid {language}");
                self.faults.push((ManifestFault::Syntax, words));
            }
            Err(NotParsed::TooComplex) => self.obstacle = Some("it is too complex".to_owned()),
        }
    }

    fn find_copies(&mut self) {
        for (path, _) in &self.neighbours {
            let pod = read(path).ok().and_then(|bytes| tree::parse(&bytes).ok());
            if pod.is_some_and(|pod| pod::named_apiserver(&pod).is_some()) {
                let name = path.file_name().unwrap_or_default().as_encoded_bytes();
                let name = one_line(name, LONGEST_FILE_NAME);
                let words =
                    format!("kubelet also reads the copy {name} beside it, and may run that");
                self.faults.push((ManifestFault::Copy, words));
            }
        }
    }
}

/// The other files that kubelet reads: all without a leading dot, whatever their ending.
fn neighbours(manifest: &Path) -> Vec<(PathBuf, Stamp)> {
    let entries = fs::read_dir(Path::new(".").join(manifest).with_file_name(""));
    let entries = entries.into_iter().flatten().map_while(Result::ok);
    let files = entries.take(MOST_NEIGHBOURS).filter_map(|entry| {
        let (name, path) = (entry.file_name(), entry.path());
        if name.as_encoded_bytes().starts_with(b".") || Some(&*name) == manifest.file_name() {
            return None;
        }
        let stamp = Stamp::of(&fs::metadata(&path).ok().filter(Metadata::is_file)?);
        Some((path, stamp))
    });
    let mut files = Vec::from_iter(files);
    files.sort_by(|(one, _), (other, _)| one.cmp(other));
    files
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for its writer.
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let (metadata, mut bytes) = (file.metadata()?, Vec::new());
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MOST_BYTES {
        let limit = MOST_BYTES / 1024;
        return Err(io::Error::other(format!("it has over {limit} KiB")));
    }
    file.take(MOST_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
