//! Bytes of an archive or of the temporary file, which any number of readers can read at once.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use chacha20::ChaCha20Legacy;
use chacha20::cipher::{KeyIvInit, StreamCipher, StreamCipherSeek};
use ring::rand::{SystemRandom, generate};

use crate::input::extent::Extent;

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
        let key = generate(&SystemRandom::new()).map_err(failure)?;
        Ok(Self(key.expose()))
    }

    /// Encrypts or decrypts the `bytes` at a `position` of the file.
    pub(super) fn apply(self, position: u64, bytes: &mut [u8]) -> io::Result<()> {
        // This form counts blocks in 64 bits. A key is random and used once, so it needs no nonce.
        let mut cipher = ChaCha20Legacy::new(&self.0.into(), &Default::default());
        cipher.try_seek(position).map_err(failure)?;
        cipher.try_apply_keystream(bytes).map_err(failure)
    }
}

fn failure<E>(_: E) -> io::Error {
    io::Error::other("its temporary copy cannot be encrypted or decrypted")
}
