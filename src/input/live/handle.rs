//! An open log file, plain or compressed, and what its content says about who it is.

use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::FileExt;

use super::descriptor::Descriptor;
use crate::bytes::checksum;
use crate::input::LastWrite;
use crate::input::compression::{Compression, Decoder, MAGIC_BYTES};
use crate::input::extent::Extent;
use crate::input::paths::listing::{Listed, Stamp};

/// How many of a file's first bytes are remembered, and how many before its offset.
pub(super) const FINGERPRINT_BYTES: usize = 256;

pub(super) struct Handle {
    descriptor: Descriptor,
    pub stamp: Stamp,
    compression: Option<Compression>,
    /// Left where the last read ended.
    unzipper: Option<Decoder<Extent>>,
}

impl Handle {
    /// `NotFound` also when another file has taken the name.
    pub(super) fn open(listed: &Listed) -> io::Result<Self> {
        let (descriptor, metadata) = Descriptor::open(listed)?;
        let mut handle = Self {
            descriptor,
            stamp: Stamp::of(&metadata),
            compression: None,
            unzipper: None,
        };
        handle.compression = Compression::of(&handle.excerpt(0, MAGIC_BYTES)?);
        Ok(handle)
    }

    /// Whether the file has moved while there was no descriptor to hold on to it.
    pub(super) fn is_lost(&self) -> bool {
        self.descriptor.is_lost()
    }

    pub(super) fn is_zipped(&self) -> bool {
        self.compression.is_some()
    }

    /// Returns true if the file was written since the last call.
    pub(super) fn refresh(&mut self) -> bool {
        let metadata = self.descriptor.metadata();
        let stamp = metadata.as_ref().map_or(self.stamp, Stamp::of);
        std::mem::replace(&mut self.stamp, stamp) != stamp
    }

    pub(super) fn size_and_last_write(&self) -> Option<(u64, LastWrite)> {
        let metadata = self.descriptor.metadata()?;
        Some((metadata.len(), LastWrite::of(&metadata)?))
    }

    pub(super) fn head(&self) -> io::Result<Vec<u8>> {
        self.excerpt(0, FINGERPRINT_BYTES)
    }

    /// The checksum of what stands before `offset`, unless the file ends earlier.
    pub(super) fn seam(&self, offset: u64) -> io::Result<Option<u32>> {
        let length = offset.min(FINGERPRINT_BYTES as u64);
        let bytes = self.excerpt(offset - length, length as usize)?;
        Ok((bytes.len() as u64 == length).then(|| checksum(&bytes)))
    }

    /// In unzipped bytes. For a compressed file, it reads all of it.
    pub(super) fn length(&self) -> io::Result<u64> {
        match self.is_zipped() {
            true => io::copy(&mut self.unzip_from(0)?, &mut io::sink()),
            false => Ok(self.stamp.size),
        }
    }

    /// The [`Self::seam`] at `offset`, if `other` has the same one.
    pub(super) fn shared_seam(&self, other: &Self, offset: u64) -> Option<u32> {
        let seam = self.seam(offset).ok()??;
        (other.seam(offset).ok()? == Some(seam)).then_some(seam)
    }

    fn excerpt(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.is_zipped() {
            // Damage is reported when the file is read.
            _ = self
                .unzip_from(offset)
                .and_then(|unzipper| unzipper.take(length as u64).read_to_end(&mut bytes));
        } else {
            bytes.resize(length, 0);
            let filled = self.read_plain(offset, &mut bytes)?;
            bytes.truncate(filled);
        }
        Ok(bytes)
    }

    /// Fills `buffer`, unless the file ends first.
    pub(super) fn read_plain(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let (file, mut filled) = (self.descriptor.file()?, 0);
        while filled < buffer.len() {
            match file.read_at(&mut buffer[filled..], offset + filled as u64) {
                Ok(0) => break,
                Ok(length) => filled += length,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(filled)
    }

    /// `offset` must be where the previous call ended, if there was one.
    pub(super) fn read_zipped(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut unzipper = self
            .unzipper
            .take()
            .map_or_else(|| self.unzip_from(offset), Ok)?;
        let length = unzipper.read(buffer)?;
        self.unzipper = (length > 0).then_some(unzipper);
        Ok(length)
    }

    fn unzip_from(&self, offset: u64) -> io::Result<Decoder<Extent>> {
        let compression = self.compression.ok_or(ErrorKind::InvalidInput)?;
        let mut unzipper = compression.decoder(Extent {
            file: self.descriptor.file()?,
            range: 0..u64::MAX,
        });
        io::copy(&mut unzipper.by_ref().take(offset), &mut io::sink())?;
        Ok(unzipper)
    }
}
