//! The memory of batches that have been used, kept for those to come.

use crate::array::{Element, byte_size, ready_batch};
use crate::error::{Result, error};
use crate::util::process::PerProcess;
use ndarray::ArrayD;
use parking_lot::Mutex;
use std::any::Any;
use std::collections::VecDeque;

/// The allocator reuses smaller blocks well enough.
const SMALLEST_BYTES: usize = 16 << 10;

/// Spare vectors of any element type, the latest last.
#[derive(Default)]
pub struct Buffers(PerProcess<Mutex<VecDeque<Box<dyn Any + Send>>>>);

impl Buffers {
    /// Keeps `spare`, and frees the oldest if that makes more than `most`.
    pub fn keep<T: Send + 'static>(&self, spare: Vec<T>, most: usize) {
        if spare.capacity() * size_of::<T>() >= SMALLEST_BYTES {
            let mut spares = self.0.lock();
            spares.push_back(Box::new(spare));
            let oldest = if spares.len() > most { spares.pop_front() } else { None };
            drop(spares);
            drop(oldest);
        }
    }

    /// `rows` arrays of one shape along a new first axis. `write` must overwrite all of each.
    pub fn stack<T: Element>(
        &self,
        rows: usize,
        shape: &[usize],
        mut write: impl FnMut(usize, &mut [T]) -> Result,
    ) -> Result<ArrayD<T>> {
        let whole = [&[rows], shape].concat();
        let len = byte_size(&whole, T::DTYPE)? / size_of::<T>();
        let (mut elements, slot) = (self.take::<T>(len)?, len / rows.max(1));
        for row in 0..rows {
            // New memory is first touched one slot at a time, so it is still in the processor's
            // cache when it is written. Reused memory is not touched at all.
            if elements.len() < (row + 1) * slot {
                elements.resize((row + 1) * slot, T::default());
            }
            write(row, &mut elements[row * slot..][..slot])?;
        }
        elements.truncate(len);
        Ok(ArrayD::from_shape_vec(whole, elements)?)
    }

    fn take<T: Element>(&self, len: usize) -> Result<Vec<T>> {
        let fits = |spare: &Vec<T>| (len..=2 * len).contains(&spare.capacity());
        let mut spares = self.0.lock();
        let latest = spares.iter().rposition(|spare| spare.downcast_ref().is_some_and(fits));
        if let Some(spare) = latest.and_then(|at| spares.remove(at)?.downcast().ok()) {
            return Ok(*spare);
        }
        drop(spares);
        let mut fresh = Vec::new();
        let reserved = fresh.try_reserve_exact(len);
        reserved
            .map_err(|_| error!(Limit, "there is no memory for {} bytes", len * size_of::<T>()))?;
        ready_batch(&mut fresh);
        Ok(fresh)
    }
}
