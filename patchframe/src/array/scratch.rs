//! Arrays whose memory a thread keeps from one read to the next.

use super::{AnyArray, DType, byte_size};
use crate::error::Result;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// What one thread keeps at most, in all.
const KEPT_BYTES: usize = 32 << 20;
const KEPT_ARRAYS: usize = 16;

thread_local! {
    static SPARE: RefCell<Vec<AnyArray>> = const { RefCell::new(Vec::new()) };
}

/// An array of arbitrary contents, to be overwritten.
pub struct ScratchArray(Option<AnyArray>);

impl ScratchArray {
    pub fn new(shape: &[usize], dtype: DType) -> Result<Self> {
        let bytes = byte_size(shape, dtype)?;
        let take = |spare: &RefCell<Vec<AnyArray>>| {
            let mut spare = spare.borrow_mut();
            let fits = (0..spare.len()).filter(|&at| spare[at].capacity() >= bytes);
            // Where none fits, the smallest makes way, so that few are kept.
            let smallest = |at: &usize| spare[*at].capacity();
            let at = fits.min_by_key(smallest).or_else(|| (0..spare.len()).min_by_key(smallest))?;
            Some(spare.swap_remove(at))
        };
        let spare = SPARE.try_with(take).ok().flatten();
        Ok(Self(Some(AnyArray::reusing(spare, shape, dtype)?)))
    }

    /// An array of `bool`.
    pub fn flags(shape: &[usize], value: bool) -> Result<Self> {
        let mut flags = Self::new(shape, DType::Bool)?;
        flags.bytes_mut().fill(value.into());
        Ok(flags)
    }

    pub fn copy_of(array: &AnyArray) -> Result<Self> {
        let mut copy = Self::new(array.shape(), array.dtype())?;
        copy.bytes_mut().copy_from_slice(array.bytes());
        Ok(copy)
    }
}

impl Deref for ScratchArray {
    type Target = AnyArray;

    fn deref(&self) -> &AnyArray {
        self.0.as_ref().expect("it is taken only when dropped")
    }
}

impl DerefMut for ScratchArray {
    fn deref_mut(&mut self) -> &mut AnyArray {
        self.0.as_mut().expect("it is taken only when dropped")
    }
}

impl Drop for ScratchArray {
    fn drop(&mut self) {
        let Some(array) = self.0.take() else { return };
        _ = SPARE.try_with(|spare| {
            let mut spare = spare.borrow_mut();
            let bytes: usize = spare.iter().chain([&array]).map(AnyArray::capacity).sum();
            if bytes <= KEPT_BYTES && spare.len() < KEPT_ARRAYS {
                spare.push(array);
            }
        });
    }
}
