//! Bytes of an archive or of the temporary file, which any number of readers can read at once.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use ring::rand::{SystemRandom, generate};

use crate::input::extent::Extent;

/// Each has a nonce of its own.
const PAGE_BYTES: usize = 16 << 10;

#[derive(Clone, Debug)]
pub(super) struct Stretch {
    pub extent: Extent,
    /// That of the temporary file.
    pub key: Option<Key>,
}

impl Stretch {
    pub(super) fn whole(file: File) -> io::Result<Self> {
        let (range, file) = (0..file.metadata()?.len(), Arc::new(file));
        let extent = Extent { file, range };
        Ok(Self { extent, key: None })
    }

    pub(super) fn range(&self) -> Range<u64> {
        self.extent.range.clone()
    }

    pub(super) fn length(&self) -> u64 {
        self.extent.length()
    }

    pub(super) fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let length = self.extent.read_at(buffer, offset)?;
        if let Some(key) = self.key {
            key.apply(self.extent.range.start + offset, &mut buffer[..length])?;
        }
        Ok(length)
    }
}

impl Read for Stretch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.read_at(buffer, 0)?;
        self.extent.range.start += length as u64;
        Ok(length)
    }
}

/// Of a stream cipher, so that bytes keep their places and can be read from anywhere.
#[derive(Clone, Copy, Debug)]
pub(super) struct Key([u8; 32]);

impl Key {
    pub(super) fn random() -> io::Result<Self> {
        Ok(Self(
            generate(&SystemRandom::new()).map_err(failure)?.expose(),
        ))
    }

    /// Encrypts or decrypts the `bytes` at a `position` of the file. Without its tag, sealing is its own inverse.
    pub(super) fn apply(self, mut position: u64, mut bytes: &mut [u8]) -> io::Result<()> {
        let key = LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &self.0).map_err(failure)?);
        let page = &mut [0; PAGE_BYTES];
        while !bytes.is_empty() {
            let start = (position % PAGE_BYTES as u64) as usize;
            let end = PAGE_BYTES.min(start + bytes.len());
            let (part, rest) = bytes.split_at_mut(end - start);
            let mut nonce = [0; 12];
            nonce[..8].copy_from_slice(&(position / PAGE_BYTES as u64).to_le_bytes());
            let nonce = Nonce::assume_unique_for_key(nonce);
            page[start..end].copy_from_slice(part);
            let tag = key.seal_in_place_separate_tag(nonce, Aad::empty(), &mut page[..end]);
            _ = tag.map_err(failure)?;
            part.copy_from_slice(&page[start..end]);
            (position, bytes) = (position + part.len() as u64, rest);
        }
        Ok(())
    }
}

fn failure(_: ring::error::Unspecified) -> io::Error {
    io::Error::other("its temporary copy cannot be encrypted or decrypted")
}
