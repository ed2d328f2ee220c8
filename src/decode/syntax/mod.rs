//! The small grammars that envelopes, records and detectors share.

pub(super) mod json;
pub(super) mod logrus;
pub(super) mod month;
pub(super) mod quoted;
pub(super) mod stamp;
