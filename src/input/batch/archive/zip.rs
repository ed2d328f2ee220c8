//! Lists a zip archive's members, without holding its directory in memory.

use std::fmt::Display;
use std::io::{self, Read};

use flate2::read::DeflateDecoder;
use rawzip::time::ZipDateTimeKind;
use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipFileHeaderRecord, ZipLocator};

use super::member::{Body, LONGEST_NAME, Visit};
use crate::input::batch::stretch::Stretch;
use crate::input::compression::{Compression, read_start};
use crate::input::decoder_input::DecoderInput;
use crate::time::Micros;

const SUBJECT: &str = "the zip archive";
/// Holds an entry's name, extra fields and comment, each of which has at most 64 KiB.
const BUFFER_BYTES: usize = 256 * 1024;

impl ReaderAt for Stretch {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        Stretch::read_at(self, buffer, offset)
    }
}

pub(super) fn list(zip: &Stretch, visit: Visit) -> io::Result<()> {
    let cut_short = || io::Error::other(format!("{SUBJECT} is cut short"));
    let buffer = &mut vec![0; BUFFER_BYTES];
    let locator = ZipLocator::new().max_search_space(BUFFER_BYTES as u64);
    let located = locator.locate_in_reader(zip, buffer, zip.length());
    let archive = located.map_err(|(_, error)| match error.kind() {
        rawzip::ErrorKind::MissingEndOfCentralDirectory | rawzip::ErrorKind::Eof => cut_short(),
        _ => damaged(error),
    })?;
    let mut entries = archive.entries(buffer);
    let (mut count, mut start) = (0, archive.directory_offset());
    while let Some(record) = entries.next_entry().map_err(damaged)? {
        (count, start) = (count + 1, start.min(record.local_header_offset()));
        visit_record(&archive, &record, visit)?;
    }
    // In a zip that is cut, the last directory may be that of a zip among its members.
    if start > 0 {
        return Err(cut_short());
    }
    if count < archive.entries_hint() {
        return Err(damaged("its directory lacks entries"));
    }
    Ok(())
}

fn visit_record(
    archive: &ZipArchive<&Stretch>,
    record: &ZipFileHeaderRecord,
    visit: Visit,
) -> io::Result<()> {
    // Some programs on Windows write its separator.
    let slash = |&byte: &u8| if byte == b'\\' { b'/' } else { byte };
    let name: Vec<u8> = record.file_path().as_ref().iter().map(slash).collect();
    let mut give = |body: Body| visit(&name, body);
    if name.ends_with(b"/") {
        return give(Body::Other);
    }
    if record.flags().is_encrypted() {
        return give(Body::Closed(
            "it is encrypted; unpack the zip archive with its password".to_owned(),
        ));
    }
    let entry = archive.get_entry(record.wayfinder()).map_err(damaged)?;
    let stored = entry.reader();
    let plain: Box<dyn Read> = match record.compression_method() {
        CompressionMethod::STORE => Box::new(stored),
        CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(stored)),
        CompressionMethod::BZIP2 => Box::new(Compression::Bzip2.decoder(stored)),
        CompressionMethod::XZ => Box::new(Compression::Xz.decoder(stored)),
        CompressionMethod::ZSTD => Box::new(Compression::Zstd.decoder(stored)),
        other => {
            let why = format!("zip's method {other} cannot be read; unpack the archive first");
            return give(Body::Closed(why));
        }
    };
    let mut bytes = DecoderInput::default().explaining(SUBJECT, entry.verifying_reader(plain));
    if record.mode().is_symlink() {
        return give(Body::SymbolicLink(&read_start(
            bytes,
            LONGEST_NAME as u64 + 1,
        )?));
    }
    give(Body::File {
        bytes: &mut bytes,
        size: record.uncompressed_size_hint(),
        modified: modified(&record.last_modified()).unwrap_or(0),
    })
}

/// A time without a zone is taken as local, as `unzip` takes it.
fn modified(time: &ZipDateTimeKind) -> Option<Micros> {
    let zone = match time {
        ZipDateTimeKind::Utc(_) => jiff::tz::TimeZone::UTC,
        ZipDateTimeKind::Local(_) => jiff::tz::TimeZone::system(),
    };
    let [month, day, hour, minute, second] = [
        time.month(),
        time.day(),
        time.hour(),
        time.minute(),
        time.second(),
    ]
    .map(u8::cast_signed);
    let clock = jiff::civil::DateTime::new(
        time.year().cast_signed(),
        month,
        day,
        hour,
        minute,
        second,
        0,
    );
    Some(zone.to_timestamp(clock.ok()?).ok()?.as_microsecond().max(0))
}

fn damaged(complaint: impl Display) -> io::Error {
    DecoderInput::default().explain(SUBJECT, &complaint)
}
