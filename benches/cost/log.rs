//! Puts the generator's records in a file.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use crate::error::Result;
use crate::generator::Generator;
use crate::record::Format;

/// A generated log, on disk and growing on demand.
pub struct Log {
    pub path: PathBuf,
    pub bytes: usize,
    pub generator: Generator,
    pub file: File,
}

impl Log {
    /// Writes whole events until the log has at least `bytes`. A seed gives the same events in either format.
    pub fn generate(path: PathBuf, format: Format, seed: u64, bytes: usize) -> Result<Self> {
        fs::create_dir_all(path.parent().ok_or("a log needs a directory")?)?;
        let mut log = Self {
            file: File::create(&path)?,
            path,
            bytes: 0,
            generator: Generator::new(seed),
        };
        let mut out = BufWriter::with_capacity(1 << 20, &log.file);
        let mut text = Vec::new();
        while log.bytes < bytes {
            text.clear();
            for record in log.generator.next_event() {
                record.write(format, &mut text)?;
            }
            out.write_all(&text)?;
            log.bytes += text.len();
        }
        // Writing back must not compete with a measurement.
        out.into_inner()
            .map_err(|error| error.into_error())?
            .sync_all()?;
        Ok(log)
    }

    /// Appends one TLS error with one write.
    pub fn append_tls_error(&mut self) -> Result<()> {
        let mut line = Vec::new();
        for record in self.generator.next_tls_error() {
            record.write(Format::Text, &mut line)?;
        }
        Ok(self.file.write_all(&line)?)
    }
}
