//! What must hold for any input. The tests check it for the fixtures, and `fuzz/` for the rest.
//!
//! Each function panics if its input breaks the invariant.

mod pushed;
mod reading;
#[cfg(test)]
mod tests;

use crate::decode::{Decoder, DecoderState, Record};
use crate::detect::is_known_message;
use crate::repair::without_bodies;
use crate::state;
pub use pushed::{a_request_is_refused_or_read_once, any_spool_can_be_read};
use reading::{CONFIG, Reading};

/// Small, so that short inputs reach it.
const LINE_LIMIT: usize = 700;

/// The decoder gives the same records however its input is cut into reads.
pub fn decoding_ignores_chunk_size(log: &[u8]) {
    let whole = records(log, usize::MAX, LINE_LIMIT);
    for size in [1, 2 + log.len() % 97] {
        let found = records(log, size, LINE_LIMIT);
        assert!(
            found == whole || has_bodies(log),
            "in chunks of {size}: {found:?}, not {whole:?}"
        );
    }
}

fn records(log: &[u8], chunk_size: usize, line_limit: usize) -> Vec<String> {
    decoded(log, chunk_size, line_limit).0
}

/// The records, and what the decoder has noted by the end.
fn decoded(log: &[u8], chunk_size: usize, line_limit: usize) -> (Vec<String>, DecoderState) {
    let (mut decoder, mut records) = (
        Decoder::resume(Default::default(), line_limit, is_known_message),
        Vec::new(),
    );
    let mut sink = |record: &Record| {
        let (file, message) = (record.file.escape_ascii(), record.message.escape_ascii());
        records.push(format!("{:?} {file} {message}", record.head));
    };
    for chunk in log.chunks(chunk_size) {
        decoder.feed(chunk, &mut sink);
    }
    decoder.finish(&mut sink);
    (records, decoder.state())
}

/// The metrics are a valid exposition, and a restart in the middle of the log changes none.
pub fn metrics_survive_a_restart(log: &[u8]) {
    let whole = Reading::of(log, usize::MAX, false);
    let found = Reading::of(log, log.len() / 2 + 1, true);
    assert!(
        found == whole || has_bodies(log),
        "{found}\nand not\n{whole}"
    );
}

/// An audit event's bodies are emptied only where they would be cut or saved, which changes nothing
/// unless its JSON is broken. So the tests of valid events check those.
fn has_bodies(log: &[u8]) -> bool {
    *without_bodies(log) != *log
}

/// A state file is either refused, or reading can go on from it and save it again.
///
/// `state` is also tried as the text under either version's checksum, which a fuzzer would never get right.
pub fn state_is_refused_or_usable(state: &[u8]) {
    let text = str::from_utf8(state).unwrap_or_default();
    let readings = [
        state::read_journal(state, &CONFIG)
            .ok()
            .map(|(restored, _)| restored),
        state::read_journal_lines(state, &CONFIG).ok(),
        state::read_version_1(text, &CONFIG).ok(),
    ];
    for (_, saved) in readings
        .into_iter()
        .flatten()
        .flat_map(|restored| restored.apiservers)
    {
        let mut reading = Reading::resume(saved);
        reading.feed(include_bytes!("sequel.log"));
        reading.restart().finish();
    }
}
