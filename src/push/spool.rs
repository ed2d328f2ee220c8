//! The files in which pushed lines wait until a saved state has counted them.
//!
//! A file is a series of records: a kind, a length, the content and its CRC-32. It is named for the
//! position of its first byte, and positions only rise. Nothing is synced, so it outlasts a kill, but
//! perhaps not a power cut.

use std::collections::VecDeque;
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::CrcWriter;

use crate::bytes::checksum;

/// A file is deleted as a whole, so it is kept short.
const FILE_BYTES: u64 = 16 << 20;
pub(super) const MOST_BYTES: u64 = 256 << 20;
const HEAD_BYTES: u64 = 5;
const CHECKSUM_BYTES: u64 = 4;
/// More than any request can make.
const LONGEST_RECORD: u64 = 32 << 20;

/// Where a record's content stands.
pub(super) struct Place {
    pub file: Arc<File>,
    pub offset: u64,
    /// In the spool as a whole.
    pub position: u64,
}

struct Segment {
    file: Arc<File>,
    start: u64,
    length: u64,
}

pub(super) struct Spool {
    /// Without one, its files have no names and go with the process.
    directory: Option<PathBuf>,
    /// Oldest first.
    segments: VecDeque<Segment>,
    /// The last segment is this process's, and ends with a whole record.
    may_append: bool,
}

impl Spool {
    /// Gives `take` each intact record that an earlier process left: its kind, its content and its place.
    pub(super) fn open(
        directory: Option<PathBuf>,
        mut take: impl FnMut(u8, &[u8], Place),
    ) -> io::Result<Self> {
        let mut segments = VecDeque::new();
        for (start, path) in directory.as_deref().map_or(Ok(Vec::new()), list)? {
            let file = Arc::new(File::open(path)?);
            let (mut reader, mut content, mut length) = (BufReader::new(&*file), Vec::new(), 0);
            while let Some(kind) = read_record(&mut reader, &mut content)? {
                let offset = length + HEAD_BYTES;
                let (file, position) = (Arc::clone(&file), start + offset);
                take(
                    kind,
                    &content,
                    Place {
                        file,
                        offset,
                        position,
                    },
                );
                length = offset + content.len() as u64 + CHECKSUM_BYTES;
            }
            segments.push_back(Segment {
                file,
                start,
                length,
            });
        }
        Ok(Self {
            directory,
            segments,
            may_append: false,
        })
    }

    pub(super) fn is_kept(&self) -> bool {
        self.directory.is_some()
    }

    pub(super) fn length(&self) -> u64 {
        self.segments.iter().map(|segment| segment.length).sum()
    }

    pub(super) fn may_append(&self) -> bool {
        self.may_append
    }

    pub(super) fn needs_new_file(&self) -> bool {
        let is_full = |last: &Segment| last.length >= FILE_BYTES;
        !self.may_append || self.segments.back().is_none_or(is_full)
    }

    /// Positions go on from `least` if that is more, so that they rise even after the spool was deleted.
    pub(super) fn begin_file(&mut self, least: u64) -> io::Result<()> {
        let end = self
            .segments
            .back()
            .map(|last| last.start + last.length + 1);
        let start = least.max(end.unwrap_or(0));
        let file = match &self.directory {
            None => tempfile::tempfile()?,
            Some(directory) => {
                // It holds the log, so it is as private as the log.
                (DirBuilder::new().recursive(true).mode(0o700)).create(directory)?;
                let mut options = OpenOptions::new();
                let options = options.read(true).write(true).create_new(true).mode(0o600);
                options.open(path_of(directory, start))?
            }
        };
        self.segments.push_back(Segment {
            file: Arc::new(file),
            start,
            length: 0,
        });
        self.may_append = true;
        Ok(())
    }

    /// Drops the file that was begun last, because its first records could not be written.
    pub(super) fn abandon_file(&mut self) {
        if let Some(segment) = self.segments.pop_back() {
            self.delete(&segment);
        }
        self.may_append = false;
    }

    /// `write` must give `length` bytes.
    pub(super) fn append(
        &mut self,
        kind: u8,
        length: u64,
        write: impl FnOnce(&mut BufWriter<CrcWriter<&File>>) -> io::Result<()>,
    ) -> io::Result<Place> {
        let last = self.segments.back_mut().filter(|_| self.may_append);
        let last = last.ok_or_else(|| io::Error::other("the spool has no open file"))?;
        let written = (|| {
            let mut file = &*last.file;
            file.seek(SeekFrom::Start(last.length))?;
            file.write_all(&[&[kind][..], &(length as u32).to_le_bytes()].concat())?;
            let mut out = BufWriter::with_capacity(64 << 10, CrcWriter::new(file));
            write(&mut out)?;
            file.write_all(&out.into_inner()?.crc().sum().to_le_bytes())
        })();
        // On a full disk, the half that was written is room that the state needs.
        written.inspect_err(|_| _ = last.file.set_len(last.length))?;
        let offset = last.length + HEAD_BYTES;
        last.length = offset + length + CHECKSUM_BYTES;
        Ok(Place {
            file: Arc::clone(&last.file),
            offset,
            position: last.start + offset,
        })
    }

    /// Deletes the files whose batches are all before `position`, apart from the one that is being written.
    pub(super) fn discard_before(&mut self, position: u64) {
        while self.may_append
            && (self.segments.get(1)).is_some_and(|next| next.start <= position)
            && let Some(segment) = self.segments.pop_front()
        {
            self.delete(&segment);
        }
    }

    fn delete(&self, segment: &Segment) {
        if let Some(directory) = &self.directory {
            _ = fs::remove_file(path_of(directory, segment.start));
        }
    }
}

fn path_of(directory: &Path, start: u64) -> PathBuf {
    directory.join(format!("{start:020}.spool"))
}

/// Each file with its start, oldest first.
fn list(directory: &Path) -> io::Result<Vec<(u64, PathBuf)>> {
    let entries = match fs::read_dir(directory) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let start_of = |path: &Path| {
        let start: i64 = path
            .file_name()?
            .to_str()?
            .strip_suffix(".spool")?
            .parse()
            .ok()?;
        u64::try_from(start).ok()
    };
    let paths = entries.flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths
        .filter_map(|path| Some((start_of(&path)?, path)))
        .collect();
    files.sort();
    Ok(files)
}

/// `None` at the end of the file, or at a record that a kill has cut short.
fn read_record(file: &mut impl Read, content: &mut Vec<u8>) -> io::Result<Option<u8>> {
    let mut read = |length: u64, into: &mut Vec<u8>| {
        into.clear();
        file.take(length.min(LONGEST_RECORD)).read_to_end(into)
    };
    let (mut head, mut sum) = (Vec::new(), Vec::new());
    read(HEAD_BYTES, &mut head)?;
    let &[kind @ 1..=u8::MAX, a, b, c, d] = &head[..] else {
        return Ok(None);
    };
    read(u32::from_le_bytes([a, b, c, d]).into(), content)?;
    read(CHECKSUM_BYTES, &mut sum)?;
    Ok((sum == checksum(content).to_le_bytes()).then_some(kind))
}
