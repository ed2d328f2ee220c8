//! Writes a log at once, or at a steady pace. `next` appends some whole lines to the buffer that it is given.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::error::Result;

/// Writes at least `bytes`, and returns how many.
pub fn fill(
    file: &File,
    bytes: usize,
    mut next: impl FnMut(&mut Vec<u8>) -> io::Result<()>,
) -> Result<usize> {
    let mut out = BufWriter::with_capacity(1 << 20, file);
    let (mut text, mut written) = (Vec::new(), 0);
    while written < bytes {
        text.clear();
        next(&mut text)?;
        out.write_all(&text)?;
        written += text.len();
    }
    out.flush()?;
    // Writing back must not compete with a measurement.
    file.sync_all()?;
    Ok(written)
}

/// Writes each line with its own system call, and returns their number.
pub fn steadily(
    mut file: &File,
    lines_per_second: u32,
    seconds: u32,
    mut next: impl FnMut(&mut Vec<u8>) -> io::Result<()>,
) -> Result<u32> {
    let began = Instant::now();
    let mut lines = 0;
    while lines < lines_per_second * seconds {
        let mut text = Vec::new();
        next(&mut text)?;
        for line in text.split_inclusive(|&byte| byte == b'\n') {
            let due = Duration::from_secs(1) * lines / lines_per_second;
            sleep(due.saturating_sub(began.elapsed()));
            file.write_all(line)?;
            lines += 1;
        }
    }
    Ok(lines)
}
