//! How an exporter and its logs stand now: one [`Overview`], as text for `check` and as the page at `/`.

mod card;
mod control_plane;
mod note;
mod overview;
mod page;
mod probe;
mod text;

pub(crate) use note::Note;
pub(crate) use overview::Overview;
