//! Version 1 of the saved state, which is only read: `{"version":1,"crc32":N,"state":{...}}`.

mod migrate;
mod runs;
mod schema;
mod unfinished;

pub(crate) use migrate::read;
