//! Watches that the watch cache ended.

use super::echo::{Echoes, Incident};
use super::event::{Emit, Event};
use super::message::Message;
use super::resource;
use crate::bytes::Text;

pub(super) fn detect(message: &Message, echoes: &mut Echoes, emit: &mut Emit) -> Option<()> {
    let (name, wording) = match message.text.skip("Terminating all watchers from cacher ") {
        Some(name) => (name, None),
        None => {
            let (name, details) = message
                .text
                .skip("Forcing ")?
                .cut("watcher close due to unresponsiveness")?;
            // Some versions log a forced close twice, the second time saying how.
            let says_how =
                details.ends_with(b"graceful = true") || details.ends_with(b"graceful = false");
            let name = match name {
                b"" => details.skip(": ").unwrap_or_default(),
                _ => name,
            };
            (name, Some(usize::from(says_how)))
        }
    };
    let mut buffer = Vec::new();
    let resource = resource::normalize(name.until(b' '), &mut buffer);
    if wording.is_none_or(|at| echoes.is_new(Incident::ForcedClose, resource, at, message.clock)) {
        emit(Event::WatchTermination { resource });
    }
    Some(())
}
