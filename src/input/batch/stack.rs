//! Blocks of a log in a temporary file, of which the last to go in is the first to come out.

use std::io::{self, Read};

use super::archive::Spool;
use super::stretch::Stretch;

#[derive(Default)]
pub(crate) struct Stack {
    spool: Spool,
    blocks: Vec<Stretch>,
}

impl Stack {
    pub(crate) fn push(&mut self, block: Vec<u8>) -> io::Result<()> {
        let stored = self.spool.finish(self.spool.length(), &block[..])?;
        self.blocks.push(stored);
        Ok(())
    }

    pub(crate) fn pop(&mut self) -> io::Result<Option<Vec<u8>>> {
        let Some(mut stored) = self.blocks.pop() else {
            return Ok(None);
        };
        let mut block = Vec::new();
        stored.read_to_end(&mut block)?;
        Ok(Some(block))
    }
}
