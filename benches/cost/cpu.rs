//! Reads a process's CPU time from `/proc`.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use parking_lot::Mutex;

use crate::error::Result;

/// User plus system time. It works on a process that has ended, until that is waited for.
pub struct CpuClock {
    directory: PathBuf,
    /// Each thread's nanoseconds when it was last seen.
    threads: Mutex<HashMap<PathBuf, u64>>,
}

impl CpuClock {
    pub fn of(pid: u32) -> Self {
        Self {
            directory: format!("/proc/{pid}").into(),
            threads: Mutex::default(),
        }
    }

    /// The threads' figures miss those that have ended, and the process's is rounded down to ticks
    /// of 10 ms. So the larger is the better.
    pub fn seconds(&self) -> Result<f64> {
        Ok(self.seconds_of_threads()?.max(self.seconds_in_ticks()?))
    }

    fn seconds_of_threads(&self) -> Result<f64> {
        let mut threads = self.threads.lock();
        for entry in fs::read_dir(self.directory.join("task"))? {
            let path = entry?.path().join("schedstat");
            // It may have ended since the listing.
            if let Ok(text) = fs::read_to_string(&path) {
                threads.insert(path, text.split(' ').next().unwrap_or_default().parse()?);
            }
        }
        match threads.values().sum::<u64>() {
            0 => Err("this kernel has no /proc/PID/schedstat".into()),
            nanoseconds => Ok(nanoseconds as f64 / 1e9),
        }
    }

    fn seconds_in_ticks(&self) -> Result<f64> {
        const FIELDS_BEFORE_UTIME: usize = 11;
        let stat = fs::read_to_string(self.directory.join("stat"))?;
        let (_, after_name) = stat.rsplit_once(") ").ok_or("/proc/PID/stat has no name")?;
        let mut ticks = 0;
        for field in after_name.split(' ').skip(FIELDS_BEFORE_UTIME).take(2) {
            ticks += field.parse::<u64>()?;
        }
        Ok(ticks as f64 / rustix::param::clock_ticks_per_second() as f64)
    }
}
