//! Reads a file or a pipe whether or not it is compressed.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::path::Path;

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use lzma_rust2::XzReader;

use super::decoder_input::{DecoderInput, Watched};
use super::zstd::ZstdFrames;

/// How many first bytes tell a [`Compression`].
pub(super) const MAGIC_BYTES: usize = 6;
/// The most history that a stream may ask its decoder to keep. `xz -9` asks for this much.
const WINDOW_MIB: u32 = 64;
const BUFFER_BYTES: usize = 32 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Compression {
    Gzip,
    Xz,
    Zstd,
    Bzip2,
}

impl Compression {
    /// Goes by the first bytes, since a name can lie and a pipe has none.
    pub(super) fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            // pzstd begins with a frame that is to be skipped.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    pub(super) fn of_extension(extension: &str) -> Option<Self> {
        match extension {
            "gz" => Some(Self::Gzip),
            "xz" => Some(Self::Xz),
            "zst" => Some(Self::Zstd),
            "bz2" => Some(Self::Bzip2),
            _ => None,
        }
    }

    /// Streams that follow each other are read as one.
    pub(super) fn decoder<R: Read>(self, stored: R) -> Decoder<R> {
        let input = DecoderInput::default();
        let stored = BufReader::with_capacity(BUFFER_BYTES, input.watch(stored));
        let codec = match self {
            Self::Gzip => Codec::Gzip(Box::new(MultiGzDecoder::new(stored))),
            Self::Xz => {
                // The limit also covers the decoder's own tables.
                let kib = (WINDOW_MIB + 1) * 1024;
                Codec::Xz(Box::new(XzReader::new_mem_limit(stored, true, kib)))
            }
            Self::Zstd => {
                let window = u64::from(WINDOW_MIB) << 20;
                Codec::Zstd(Box::new(ZstdFrames::new(stored, window)))
            }
            Self::Bzip2 => Codec::Bzip2(Box::new(MultiBzDecoder::new(stored))),
        };
        Decoder { codec, input }
    }
}

/// Its errors name the format and the cause.
pub(super) struct Decoder<R: Read> {
    codec: Codec<BufReader<Watched<R>>>,
    input: DecoderInput,
}

enum Codec<R: BufRead> {
    Gzip(Box<MultiGzDecoder<R>>),
    Xz(Box<XzReader<R>>),
    Zstd(Box<ZstdFrames<R>>),
    Bzip2(Box<MultiBzDecoder<R>>),
}

impl<R: Read> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // A codec would take it for the end of a block.
        if buffer.is_empty() {
            return Ok(0);
        }
        let (subject, outcome) = match &mut self.codec {
            Codec::Gzip(codec) => ("the gzip stream", codec.read(buffer)),
            Codec::Xz(codec) => ("the xz stream", codec.read(buffer)),
            Codec::Zstd(codec) => ("the zstd stream", codec.read(buffer)),
            Codec::Bzip2(codec) => ("the bzip2 stream", codec.read(buffer)),
        };
        outcome.map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory => io::Error::other(format!(
                "{subject} needs a window of over {WINDOW_MIB} MiB; decompress it first"
            )),
            _ => self.input.explain(subject, &error),
        })
    }
}

/// The bytes of `stored`, decompressed if need be.
pub(super) fn decompressed<'a>(mut stored: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let magic = read_start(&mut stored, MAGIC_BYTES as u64)?;
    let compression = Compression::of(&magic);
    // Boxed, so that the four decoders are not compiled again for each kind of reader.
    let whole: Box<dyn Read + 'a> = Box::new(Cursor::new(magic).chain(stored));
    Ok(match compression {
        Some(compression) => Box::new(compression.decoder(whole)),
        None => whole,
    })
}

/// `count` bytes, unless it ends first.
pub(super) fn read_start(reader: impl Read, count: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    reader.take(count).read_to_end(&mut start)?;
    Ok(start)
}

pub(super) fn first_bytes(path: &Path, count: u64) -> Option<Vec<u8>> {
    read_start(decompressed(File::open(path).ok()?).ok()?, count).ok()
}
