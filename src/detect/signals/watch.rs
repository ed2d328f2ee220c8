//! Watches that the watch cache ended.

use super::claim::{Claim, Name};
use crate::bytes::Text;
use crate::detect::text::message::Message;
use crate::detect::text::resource;

const ALL_WATCHERS: &str = "Terminating all watchers from cacher ";

pub(super) fn needs_no_header(message: &[u8]) -> bool {
    message.begins_any(&[ALL_WATCHERS, "Forcing watcher close due to "])
}

#[inline(always)]
pub(super) fn detect<'a>(message: &Message<'a>) -> Option<Claim<(Name<'a>,)>> {
    let labels = |name: &[u8]| {
        let resource = || resource::normalize(name.until(b' '), &mut Vec::new()).to_vec();
        (&message.made_label.get_or_init(resource)[..],)
    };
    if let Some(name) = message.text.skip(ALL_WATCHERS) {
        return Some(Claim::Event(labels(name)));
    }
    let forced = message.text.skip("Forcing ")?;
    let (name, details) = forced.cut("watcher close due to unresponsiveness")?;
    let name = match name {
        b"" => details.skip(": ").unwrap_or_default(),
        _ => name,
    };
    // Some versions log a forced close twice, the second time saying how.
    let says_how = details.ends_with(b"graceful = true") || details.ends_with(b"graceful = false");
    let wording = if says_how { "how" } else { "forced" };
    Some(Claim::Wording(wording, labels(name)))
}
