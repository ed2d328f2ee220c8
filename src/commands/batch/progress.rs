//! Shows how far a long read has come.

use std::io::{self, Read};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::input::SavedLog;

/// A read that ends sooner shows no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

/// A hidden bar. It counts bytes as they are stored, so that it is right for compressed files too.
pub(super) fn bar(logs: &[SavedLog]) -> ProgressBar {
    let files = logs.iter().flat_map(|log| &log.files);
    let total: Option<u64> = files.map(|file| Some(file.size_and_time()?.0)).sum();
    let template = match total {
        Some(_) => "Reading {wide_bar} {bytes} of {total_bytes}, {eta} left",
        None => "Reading: {bytes} so far",
    };
    ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden())
        .with_style(ProgressStyle::with_template(template).expect("the templates are valid"))
        .with_finish(ProgressFinish::AndClear)
}

/// Moves the `bar`, if there is one, and reveals it once reading has taken long.
pub(super) struct Counted {
    pub stored: Box<dyn Read>,
    pub bar: Option<ProgressBar>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stored.read(buffer)?;
        if let Some(bar) = &self.bar {
            if bar.elapsed() > PATIENCE && bar.is_hidden() {
                // This target stays hidden unless standard error is a terminal.
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.inc(length as u64);
        }
        Ok(length)
    }
}
