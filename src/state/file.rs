//! The state file's outer layer, which stays the same in every version:
//! `{"version":1,"crc32":N,"state":{...}}`. The checksum is that of the text of `state`.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::form::Form;
use super::version1::{Apiserver, Metric, State};
use super::{ApiserverSnapshot, Snapshot};
use crate::bytes::checksum;
use crate::metrics::Exported;

const VERSION: u64 = 1;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("it has version {0}, which a newer release wrote; this one reads version {VERSION}")]
    Newer(u64),
    #[error("it is damaged ({0})")]
    Damaged(String),
}

fn damaged(cause: impl ToString) -> Unusable {
    Unusable::Damaged(crate::metrics::label_text(cause.to_string().as_bytes(), 200).0)
}

/// A [`Snapshot`] on its way to the file. Its text takes a fraction of the memory that it would,
/// so each apiserver is encoded before the next is taken.
pub(crate) struct Encoded(serde_json::Result<EncodedState>);

/// Is written as [`State`] is.
#[derive(Serialize)]
struct EncodedState {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    apiservers: Vec<Box<RawValue>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    metrics: Vec<Metric>,
}

impl Encoded {
    pub(crate) fn new(
        apiservers: impl IntoIterator<Item = ApiserverSnapshot>,
        metrics: Vec<Exported>,
    ) -> Self {
        let encode = |apiserver| to_raw_value(&Apiserver::save(apiserver));
        let apiservers: Result<_, _> = apiservers.into_iter().map(encode).collect();
        let metrics = Form::save(metrics);
        Self(apiservers.map(|apiservers| EncodedState {
            apiservers,
            metrics,
        }))
    }

    pub(super) fn write_to(self, mut out: impl Write) -> io::Result<()> {
        let state = self.0?;
        let mut summed = flate2::CrcWriter::new(io::sink());
        serde_json::to_writer(&mut summed, &state)?;
        let crc = summed.crc().sum();
        write!(out, "{{\"version\":{VERSION},\"crc32\":{crc},\"state\":")?;
        serde_json::to_writer(&mut out, &state)?;
        out.write_all(b"}\n")?;
        out.flush()
    }
}

#[cfg(any(test, fuzzing))]
pub(crate) fn encode(snapshot: Snapshot) -> io::Result<String> {
    let mut bytes = Vec::new();
    Encoded::new(snapshot.apiservers, snapshot.metrics).write_to(&mut bytes)?;
    String::from_utf8(bytes).map_err(io::Error::other)
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Snapshot, Unusable> {
    #[derive(Deserialize)]
    struct Outer<'a> {
        version: u64,
        crc32: Option<u32>,
        #[serde(borrow)]
        state: Option<&'a RawValue>,
    }
    let outer: Outer = serde_json::from_slice(bytes).map_err(damaged)?;
    if outer.version > VERSION {
        return Err(Unusable::Newer(outer.version));
    }
    let is_intact = |state: &&RawValue| {
        outer.version == VERSION && outer.crc32 == Some(checksum(state.get().as_bytes()))
    };
    decode_state(
        outer
            .state
            .filter(is_intact)
            .ok_or_else(|| damaged("its checksum is wrong"))?
            .get(),
    )
}

/// The text under the checksum.
pub(crate) fn decode_state(text: &str) -> Result<Snapshot, Unusable> {
    let state: State = serde_json::from_str(text).map_err(damaged)?;
    state
        .load()
        .ok_or_else(|| damaged("a value is out of range"))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    /// A field's name in the code is its key on disk, so this fails if one is renamed.
    const EVERY_FIELD: &str = include_str!("../../tests/fixtures/state/version-1-every-field.json");

    fn saved_again(state: &str) -> Value {
        let file = encode(decode_state(state).unwrap()).unwrap();
        serde_json::from_str::<Value>(&file).unwrap()["state"].take()
    }

    fn parsed(state: &str) -> Value {
        serde_json::from_str(state).unwrap()
    }

    #[test]
    fn every_field_of_version_1_survives() {
        assert_eq!(saved_again(EVERY_FIELD), parsed(EVERY_FIELD));
    }

    #[test]
    fn the_fields_that_version_1_has_gained_survive() {
        let mut state = EVERY_FIELD.to_owned();
        for (neighbour, gained) in [
            ("has_line_feeds", r#""is_json": false"#),
            ("serving", r#""minor_version": 36, "is_verbose": true"#),
            ("is_first_boot", r#""is_bootstrapped": true"#),
            ("latest", r#""awaits_storage": false, "failed_list": 7"#),
            ("wordings", r#""key": 9"#),
        ] {
            let key = format!("\"{neighbour}\"");
            assert_eq!(state.matches(&key).count(), 1);
            state = state.replace(&key, &format!("{gained}, {key}"));
        }
        assert_eq!(saved_again(&state), parsed(&state));
    }

    #[test]
    fn what_a_later_release_added_does_not_cost_the_rest() {
        let later = EVERY_FIELD
            .replace("\"serving\"", "\"added_later\": [1], \"serving\"")
            .replace("etcd_full", "added_later");
        assert_eq!(later.matches("added_later").count(), 2);
        let expected = EVERY_FIELD.replace("etcd_full", "other");
        assert_eq!(saved_again(&later), parsed(&expected));
    }
}
