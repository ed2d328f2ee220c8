//! Tells why a decoder failed. Each has its own words for input that ends early, and some hide the
//! error of the reader beneath them.

use std::fmt::Display;
use std::io::{self, ErrorKind, Read};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

const RETRY_PAUSE: Duration = Duration::from_millis(10);

/// What has become of the bytes that a decoder is reading.
#[derive(Clone, Default)]
pub(super) struct DecoderInput(Arc<Mutex<Option<Stop>>>);

enum Stop {
    Ended,
    Failed(io::Error),
}

impl DecoderInput {
    pub(super) fn watch<R>(&self, reader: R) -> Watched<R> {
        Watched {
            reader,
            input: self.clone(),
        }
    }

    /// `decoder`, with each of its errors explained.
    pub(super) fn explaining<R>(&self, subject: &'static str, decoder: R) -> Explained<R> {
        Explained {
            decoder,
            subject,
            input: self.clone(),
        }
    }

    /// The error to show for the `complaint` of the decoder of `subject`.
    pub(super) fn explain(&self, subject: &str, complaint: &dyn Display) -> io::Error {
        match self.0.lock().take() {
            Some(Stop::Failed(error)) => error,
            Some(Stop::Ended) => io::Error::other(format!("{subject} is cut short")),
            None => io::Error::other(format!("{subject} is damaged ({complaint})")),
        }
    }
}

pub(super) struct Explained<R> {
    decoder: R,
    subject: &'static str,
    input: DecoderInput,
}

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let outcome = self.decoder.read(buffer);
        outcome.map_err(|error| self.input.explain(self.subject, &error))
    }
}

pub(super) struct Watched<R> {
    reader: R,
    input: DecoderInput,
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.reader.read(buffer) {
                Ok(0) if !buffer.is_empty() => {
                    self.input.0.lock().get_or_insert(Stop::Ended);
                    return Ok(0);
                }
                Ok(length) => return Ok(length),
                // Not every decoder can go on after an error.
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(RETRY_PAUSE),
                Err(error) => {
                    *self.input.0.lock() = Some(Stop::Failed(error));
                    return Err(ErrorKind::Other.into());
                }
            }
        }
    }
}
