//! The temporary files of a run, and the log that several rows share.

use std::path::{Path, PathBuf};

use once_cell::unsync::OnceCell;
use tempfile::TempDir;

use crate::counts::Counts;
use crate::error::Result;
use crate::log::Log;
use crate::options::Options;
use crate::record::Format;

pub const MEGABYTE: usize = 1_000_000;
pub const STANDARD_BYTES: usize = 200 * MEGABYTE;

/// A klog text log on disk, which the rows on throughput share.
pub struct Sample {
    pub path: PathBuf,
    pub bytes: usize,
    pub counts: Counts,
}

/// Removes its files when dropped.
pub struct Workspace {
    pub options: Options,
    directory: TempDir,
    pub standard_log: OnceCell<Sample>,
}

impl Workspace {
    pub fn new(options: Options) -> Result<Self> {
        Ok(Self {
            options,
            directory: tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?,
            standard_log: OnceCell::new(),
        })
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn scratch_directory(&self) -> Result<TempDir> {
        Ok(tempfile::tempdir_in(&self.directory)?)
    }

    /// A log in a directory of its own.
    pub fn generate(&self, format: Format, bytes: usize) -> Result<Log> {
        Log::generate(
            self.scratch_directory()?.keep().join("apiserver.log"),
            format,
            1,
            bytes,
        )
    }
}
