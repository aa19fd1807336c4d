//! Splits a file at its line breaks, from the end.

use std::fs::File;
use std::{io, mem};

const BLOCK: usize = 8 << 10;

pub struct Backwards<'a> {
    file: &'a File,
    /// Where in the file `buffer` starts.
    start: u64,
    buffer: Vec<u8>,
}

impl<'a> Backwards<'a> {
    pub fn new(file: &'a File, end: u64) -> Self {
        Self {
            file,
            start: end,
            buffer: Vec::new(),
        }
    }

    /// Takes what follows the last line break that is left, and the break.
    pub fn pop(&mut self) -> io::Result<Option<Vec<u8>>> {
        loop {
            if let Some(at) = memchr::memrchr(b'\n', &self.buffer) {
                let line = self.buffer.split_off(at + 1);
                self.buffer.pop();
                return Ok(Some(line));
            }
            if self.start == 0 {
                return Ok((!self.buffer.is_empty()).then(|| mem::take(&mut self.buffer)));
            }
            // Doubling, so that a long line is not copied again for each of its blocks.
            let size = self.start.min(BLOCK.max(self.buffer.len()) as u64);
            self.start -= size;
            let mut block = vec![0; size as usize];
            cubby_platform::fs::read_exact_at(self.file, &mut block, self.start)?;
            block.append(&mut self.buffer);
            self.buffer = block;
        }
    }
}
