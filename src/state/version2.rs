//! Version 2 of the saved state has today's schema, but kept text that was not known to be the apiserver's.
//!
//! A file's first bytes become a checksum as they are loaded, and the decoder leaves out the unfinished
//! text when it is next saved. That leaves the last lines.

use super::convert::Progress;
use crate::bytes::Text;
use crate::decode::{Decoder, opened};
use crate::detect::{Excerpt, is_known_message};

/// Drops the last lines that the decoder does not accept as the apiserver's own.
pub(super) fn keep_only_own_lines(progress: &mut Progress) {
    let mut state = progress.pipeline.decoder.clone();
    // They were saved as plain lines, without any JSON envelope.
    (state.framer, state.format.file.header_depth) = Default::default();
    let is_shared = state.instance.is_some();
    let decoder = Decoder::resume(state, usize::MAX, is_known_message);
    for run in progress.lifecycle_mut().runs.latest_first_mut() {
        run.last_lines = run.last_lines.take().and_then(|excerpt| {
            // In a log of several writers, only an envelope shows whose a line is.
            let may_be_own = |line: &&str| !is_shared || opened(line.as_bytes()).is_some();
            let lines = excerpt.text.lines().filter(may_be_own);
            let text: String = lines.flat_map(|line| [line, "\n"]).collect();
            let own = decoder.own_lines_among(text.as_bytes());
            Excerpt::of_latest_first(own.latest_first().map(|(_, line)| line.lossy().into()))
        });
    }
}
