//! Working memory that a thread keeps from one chunk to the next.

use crate::error::{Result, ensure, error};
use crate::limits;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// A larger buffer is freed after use, so that one big chunk does not stay with its thread.
const KEPT_BYTES: usize = 16 << 20;
const KEPT_BUFFERS: usize = 16;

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

/// A vector of arbitrary length and contents, which goes back to its thread when it is dropped.
pub struct Spare(Vec<u8>);

impl Spare {
    pub fn take() -> Self {
        Self(SPARE.try_with(|spare| spare.borrow_mut().pop()).ok().flatten().unwrap_or_default())
    }
}

impl Deref for Spare {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Spare {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}

impl Drop for Spare {
    fn drop(&mut self) {
        if (1..=KEPT_BYTES).contains(&self.0.len()) {
            _ = SPARE.try_with(|spare| {
                let mut spare = spare.borrow_mut();
                if spare.len() < KEPT_BUFFERS {
                    spare.push(std::mem::take(&mut self.0));
                }
            });
        }
    }
}

/// Bytes of arbitrary value, to be overwritten.
pub struct Scratch {
    buffer: Spare,
    len: usize,
}

impl Scratch {
    pub fn new(len: usize) -> Result<Self> {
        ensure!(len as u64 <= limits::CHUNK_BYTES, Limit, "a chunk of {len} bytes is too large");
        let mut buffer = Spare::take();
        if buffer.len() < len {
            // Zeroed pages cost nothing until they are written, so a false length wastes no memory.
            *buffer = bytemuck::try_zeroed_vec(len)
                .map_err(|()| error!(Limit, "there is no memory for {len} bytes"))?;
        }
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

impl AsRef<[u8]> for Scratch {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.buffer[..self.len]
    }
}
