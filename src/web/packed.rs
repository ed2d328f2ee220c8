//! A document that is compressed while it is written, so that its text is never in memory whole.
//!
//! The writing does not wait for any client. A client that takes gzip is sent the compressed bytes,
//! and for any other they are unpacked a piece at a time, at that client's pace.

use std::io::{self, BufWriter, Cursor, Read, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::{Body, Bytes, HttpBody};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
use hyper::body::{Frame, SizeHint};

use super::negotiate;

const PIECE_BYTES: usize = 32 * 1024;

pub(super) struct Packed<Gzip = Bytes> {
    pub gzip: Gzip,
    pub text_bytes: u64,
}

impl Packed<Vec<u8>> {
    pub(super) fn of(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Self> {
        let packer = Packer {
            encoder: GzEncoder::new(Vec::new(), Compression::fast()),
            text_bytes: 0,
        };
        let mut out = BufWriter::with_capacity(PIECE_BYTES, packer);
        write(&mut out)?;
        let packer = out.into_inner()?;
        Ok(Self {
            gzip: packer.encoder.finish()?,
            text_bytes: packer.text_bytes,
        })
    }
}

impl Packed {
    /// The answer to a request with these `headers`. It states its length, so a client can tell if it is cut.
    pub(super) fn answer(self, headers: &HeaderMap) -> Response {
        let takes_gzip = negotiate::takes_gzip(headers);
        let mut response = Response::new(match takes_gzip {
            true => Body::from(self.gzip),
            false => Body::new(Unpacker {
                decoder: GzDecoder::new(Cursor::new(self.gzip)),
                bytes_left: self.text_bytes,
            }),
        });
        let headers = response.headers_mut();
        headers.insert(header::VARY, header::ACCEPT_ENCODING.into());
        if takes_gzip {
            headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        }
        response
    }
}

struct Packer {
    encoder: GzEncoder<Vec<u8>>,
    text_bytes: u64,
}

impl Write for Packer {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        let written = self.encoder.write(text)?;
        self.text_bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.encoder.flush()
    }
}

struct Unpacker {
    decoder: GzDecoder<Cursor<Bytes>>,
    bytes_left: u64,
}

impl HttpBody for Unpacker {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        _: &mut Context,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        let mut piece = vec![0; self.bytes_left.min(PIECE_BYTES as u64) as usize];
        self.bytes_left -= piece.len() as u64;
        Poll::Ready((!piece.is_empty()).then(|| {
            self.decoder.read_exact(&mut piece)?;
            Ok(Frame::data(piece.into()))
        }))
    }

    fn is_end_stream(&self) -> bool {
        self.bytes_left == 0
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.bytes_left)
    }
}
