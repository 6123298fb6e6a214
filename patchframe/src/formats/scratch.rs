//! Working memory that a thread keeps from one chunk to the next.

use crate::error::{Result, ensure, error};
use crate::limits;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// A larger buffer is freed after use, so that one big chunk does not stay with its thread.
const KEPT_BYTES: usize = 16 << 20;

thread_local! {
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// The bytes in a chunk with these lengths, or an error if they pass the limit.
pub fn chunk_bytes(lengths: &[usize], element_size: usize) -> Result<usize> {
    let size = lengths.iter().try_fold(element_size, |size, &len| size.checked_mul(len));
    size.filter(|&size| size as u64 <= limits::CHUNK_BYTES).ok_or_else(|| {
        let (shape, limit) = (crate::array::describe_shape(lengths), limits::CHUNK_BYTES >> 30);
        error!(
            Limit,
            "a block of {shape} must be decoded whole, and passes the limit of {limit} GiB"
        )
    })
}

/// Bytes of arbitrary value, to be overwritten.
pub struct Scratch {
    buffer: Vec<u8>,
    len: usize,
}

impl Scratch {
    pub fn new(len: usize) -> Result<Self> {
        ensure!(len as u64 <= limits::CHUNK_BYTES, Limit, "a chunk of {len} bytes is too large");
        let spare = SPARE.with_borrow_mut(Vec::pop).filter(|buffer| buffer.len() >= len);
        // Zeroed pages cost nothing until they are written, so a false length wastes no memory.
        let buffer = spare.map_or_else(|| bytemuck::try_zeroed_vec(len), Ok);
        let buffer = buffer.map_err(|()| error!(Limit, "there is no memory for {len} bytes"))?;
        Ok(Self { buffer, len })
    }

    /// Keeps only the first `len` bytes.
    pub fn truncated(mut self, len: usize) -> Self {
        self.len = self.len.min(len);
        self
    }
}

impl Deref for Scratch {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.buffer[..self.len]
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.buffer[..self.len]
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.buffer.len() <= KEPT_BYTES {
            SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.buffer)));
        }
    }
}
