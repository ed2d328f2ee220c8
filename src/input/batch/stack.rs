//! Blocks of a log in a temporary file, of which the last to go in is the first to come out.
//!
//! They are encrypted with a key that never leaves memory. An audit event that a runtime has split
//! cannot be told from other text piece by piece, and its body must not reach the disk.

use std::io::{self, Read};

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use ring::rand::{SystemRandom, generate};

use super::archive::Spool;
use crate::input::extent::Extent;

#[derive(Default)]
pub(crate) struct Stack {
    spool: Spool,
    /// Each has a key of its own, so that one nonce serves for all.
    blocks: Vec<(Extent, [u8; 32])>,
}

impl Stack {
    pub(crate) fn push(&mut self, mut block: Vec<u8>) -> io::Result<()> {
        let key: [u8; 32] = generate(&SystemRandom::new()).map_err(failure)?.expose();
        let (cipher, nonce) = cipher(&key)?;
        (cipher.seal_in_place_append_tag(nonce, Aad::empty(), &mut block)).map_err(failure)?;
        let stored = self.spool.finish(self.spool.length(), &block[..])?;
        self.blocks.push((stored, key));
        Ok(())
    }

    pub(crate) fn pop(&mut self) -> io::Result<Option<Vec<u8>>> {
        let Some((mut stored, key)) = self.blocks.pop() else {
            return Ok(None);
        };
        let (mut block, (cipher, nonce)) = (Vec::new(), cipher(&key)?);
        stored.read_to_end(&mut block)?;
        let plain = cipher.open_in_place(nonce, Aad::empty(), &mut block);
        let length = plain.map_err(failure)?.len();
        block.truncate(length);
        Ok(Some(block))
    }
}

fn cipher(key: &[u8]) -> io::Result<(LessSafeKey, Nonce)> {
    let key = UnboundKey::new(&CHACHA20_POLY1305, key).map_err(failure)?;
    Ok((LessSafeKey::new(key), Nonce::assume_unique_for_key([0; 12])))
}

fn failure(_: ring::error::Unspecified) -> io::Error {
    io::Error::other("its temporary copy cannot be encrypted or decrypted")
}
