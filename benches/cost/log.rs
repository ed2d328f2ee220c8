//! Puts the generator's records in a file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use crate::error::Result;
use crate::generator::Generator;
use crate::record::Format;
use crate::writing;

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
        let (file, mut generator) = (File::create(&path)?, Generator::new(seed));
        let bytes = writing::fill(&file, bytes, |text| {
            write_event(&mut generator, format, text)
        })?;
        Ok(Self {
            path,
            bytes,
            generator,
            file,
        })
    }

    /// Appends events at a steady pace, and returns the number of their lines.
    pub fn write_steadily(&mut self, lines_per_second: u32, seconds: u32) -> Result<u32> {
        writing::steadily(&self.file, lines_per_second, seconds, |text| {
            write_event(&mut self.generator, Format::Text, text)
        })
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

fn write_event(generator: &mut Generator, format: Format, text: &mut Vec<u8>) -> io::Result<()> {
    let records = generator.next_event();
    (records.iter()).try_for_each(|record| record.write(format, text))
}
