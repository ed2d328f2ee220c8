//! Any failure ends the benchmark with its message.

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
