//! Follows standard input. It has no cursor, so what is piped in again is counted again.

use std::io;

use super::compression::decompressed;
use super::piece::Piece;
use super::stream::{StreamFinder, pump};
use super::wake::Doorbell;

pub(super) fn finder(name: &str, doorbell: &Doorbell) -> StreamFinder {
    StreamFinder {
        name: name.to_owned(),
        kind: "stdin",
        description: "standard input".to_owned(),
        doorbell: doorbell.clone(),
        produce: Some(Box::new(|_, sender| {
            // What an earlier exporter read came from another pipe.
            sender.mark(Piece::NextFile);
            pump(decompressed(io::stdin())?, |bytes| {
                sender.bytes(bytes, false, None)
            })
        })),
    }
}
