//! The single values that a saved state is made of.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::detect::Saved;
use crate::labels::{LabelValue, UNKNOWN};
use crate::time::Micros;

/// Microseconds.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) struct Time(pub i64);

impl Time {
    pub(super) fn get(self) -> Micros {
        Saved::load(self.0)
    }
}

/// Log text, which need not be UTF-8. It is saved in base64.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(super) struct Bytes(pub Vec<u8>);

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

/// Reads a label value. One that a later release added becomes its list's catch-all, if there is one.
pub(super) fn word<T: LabelValue>(text: &str) -> Option<T> {
    [text, "other", UNKNOWN].into_iter().find_map(T::parse)
}
