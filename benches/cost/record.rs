//! Writes a record as a container runtime stores it, in either of Kubernetes's log formats.

use std::io::{self, Write};

use jiff::Timestamp;
use jiff::tz::Offset;
use serde_json::Value;

#[derive(Clone, Copy)]
pub enum Format {
    Text,
    Json,
}

pub struct Record {
    pub time: Timestamp,
    /// klog's letter.
    pub severity: char,
    /// As JSON gives it, with its directory.
    pub caller: &'static str,
    /// May have several lines.
    pub message: String,
    /// Makes it a structured record.
    pub fields: Vec<(&'static str, String)>,
}

impl Record {
    pub fn write(&self, format: Format, out: &mut impl Write) -> io::Result<()> {
        let text = match format {
            Format::Text => self.as_text(),
            Format::Json => self.as_json(),
        };
        text.lines()
            .try_for_each(|line| writeln!(out, "{:.9} stderr F {line}", self.time))
    }

    pub fn as_text(&self) -> String {
        let clock = Offset::UTC.to_datetime(self.time);
        let file = self
            .caller
            .split_once('/')
            .map_or(self.caller, |(_, file)| file);
        let (severity, month, day) = (self.severity, clock.month(), clock.day());
        let header = format!(
            "{severity}{month:02}{day:02} {:.6}       1 {file}]",
            clock.time()
        );
        if self.fields.is_empty() {
            return format!("{header} {}", self.message);
        }
        let fields: Vec<_> = self
            .fields
            .iter()
            .map(|(key, value)| format!("{key}={value:?}"))
            .collect();
        format!("{header} {:?} {}", self.message, fields.join(" "))
    }

    fn as_json(&self) -> String {
        let quote = |text: &str| Value::from(text).to_string();
        let milliseconds = self.time.as_microsecond() as f64 / 1000.0;
        let (caller, message) = (self.caller, quote(&self.message));
        // Only errors stand out in JSON, by having no verbosity.
        let verbosity = if self.severity == 'E' {
            ""
        } else {
            r#","v":0"#
        };
        let fields: Vec<_> = self
            .fields
            .iter()
            .map(|(key, value)| format!(r#","{key}":{}"#, quote(value)))
            .collect();
        format!(
            r#"{{"ts":{milliseconds},"caller":"{caller}","msg":{message}{verbosity}{}}}"#,
            fields.concat()
        )
    }
}
