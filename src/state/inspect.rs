//! Judges or reads a state directory without changing it.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use rustix::fs::{Access, AtFlags, CWD, accessat};
use rustix::io::Errno;

use super::files::{self, STATE, Unusable, Why};
use super::restored::Restored;
use crate::config::Config;
use crate::input::ReadFault;

/// What an exporter would find at `path`, or why it could not keep its state there.
pub(crate) fn inspect(path: &Path) -> Result<String, String> {
    let absolute = std::path::absolute(path).map_err(|error| error.to_string())?;
    // The exporter makes what is missing.
    let nearest = absolute
        .ancestors()
        .find(|step| step.symlink_metadata().is_ok());
    let nearest = nearest.unwrap_or(&absolute);
    if !nearest.is_dir() {
        return Err(format!("{} is not a directory", nearest.display()));
    }
    let mut needs = Access::WRITE_OK | Access::EXEC_OK;
    needs.set(Access::READ_OK, nearest == absolute);
    accessat(CWD, nearest, needs, AtFlags::EACCESS).map_err(|errno| refusal(nearest, errno))?;
    if nearest != absolute {
        return Ok("will be created".to_owned());
    }
    let content = match read(path) {
        Ok(Some(_)) => "holds a saved state",
        Ok(None) => "holds no state yet",
        Err((why, true)) => return Err(format!("{why}; a start would set it aside")),
        Err((why, false)) => return Err(why),
    };
    // An exporter that starts at this moment waits for the lock.
    let lock = File::open(path).map(|directory| directory.try_lock_shared());
    Ok(match lock {
        Ok(Err(TryLockError::WouldBlock)) => format!("{content}, and an exporter is using it"),
        _ => content.to_owned(),
    })
}

/// The state as of the last save. An exporter may be running on it.
pub(crate) fn peek(path: &Path) -> Result<Restored, String> {
    let restored = read(path).map_err(|(why, _)| why)?;
    restored.ok_or_else(|| format!("--state.dir {}: it holds no saved state", path.display()))
}

/// An error comes with whether the fault is in the file's content.
fn read(path: &Path) -> Result<Option<Restored>, (String, bool)> {
    files::read_state(&path.join(STATE), &Config::default()).map_err(|unusable| match unusable {
        Unusable {
            path,
            why: Why::Unreadable(error),
        } => (ReadFault::of_io(&path, &error).to_string(), false),
        unusable => (unusable.to_string(), true),
    })
}

fn refusal(directory: &Path, errno: Errno) -> String {
    let cause = match fs::metadata(directory) {
        Ok(metadata) if errno == Errno::ACCESS => format!(
            "it has mode {:04o} and owner {}:{}; give it to user {} with mode 0700, or run as its owner",
            metadata.mode() & 0o7777,
            metadata.uid(),
            metadata.gid(),
            rustix::process::geteuid().as_raw()
        ),
        _ => io::Error::from(errno).to_string(),
    };
    format!("cannot write in {}: {cause}", directory.display())
}
