//! The memory of batches that have been used, kept for those to come.
//!
//! A batch is a plain array, so nothing tells the loader when it is dropped. But a user has usually
//! just dropped one when they ask for the next. Vectors of its sizes that are allocated at that
//! moment, on that thread, get its memory back before the allocator returns it to the system.

use crate::array::{Element, byte_size, prefault};
use crate::error::{Result, error};
use crate::util::process::PerProcess;
use ndarray::ArrayD;
use parking_lot::Mutex;
use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::VecDeque;

/// The allocator reuses smaller blocks well enough.
const SMALLEST_BYTES: usize = 16 << 10;
/// The most vectors of one batch that are renewed, since each is searched for among all spares.
const MOST_RENEWED: usize = 16;

type Spare = Box<dyn Any + Send>;

/// Spare vectors of any element type.
#[derive(Default)]
pub struct Buffers(PerProcess<Mutex<Spares>>);

#[derive(Default)]
struct Spares {
    /// The latest last.
    vectors: VecDeque<Spare>,
    /// What the user has handed back since the last renewal, and so has not freed.
    recycled: Vec<Size>,
}

#[derive(Clone, Copy)]
struct Size {
    element: TypeId,
    capacity: usize,
    allocate: fn(usize) -> Option<Spare>,
}

/// The vectors that one batch is made of.
#[derive(Default)]
pub struct Footprint {
    rows: usize,
    sizes: Vec<Size>,
}

thread_local! {
    /// Of the batch that this thread is making for a loader.
    static MAKING: RefCell<Option<Footprint>> = const { RefCell::new(None) };
}

fn allocate<T>(capacity: usize) -> Option<Vec<T>> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(capacity).ok().map(|()| vector)
}

impl Size {
    /// `None` if it is too small to be worth keeping.
    fn of<T: Send + 'static>(vector: &Vec<T>) -> Option<Self> {
        (vector.capacity() * size_of::<T>() >= SMALLEST_BYTES).then(|| Self {
            element: TypeId::of::<T>(),
            capacity: vector.capacity(),
            allocate: |capacity| Some(Box::new(allocate::<T>(capacity)?)),
        })
    }

    fn serves(self, other: Self) -> bool {
        self.element == other.element && fits(self.capacity, other.capacity)
    }
}

fn fits(capacity: usize, len: usize) -> bool {
    (len..=2 * len).contains(&capacity)
}

impl Footprint {
    /// What `make` gives, and the vectors that it stacked rows in.
    pub fn of<T>(make: impl FnOnce() -> T) -> (T, Self) {
        MAKING.set(Some(Self::default()));
        (make(), MAKING.take().unwrap_or_default())
    }

    /// Single rows that are stacked beside whole batches are a transform's, and never leave the
    /// worker.
    fn note(&mut self, rows: usize, size: Size) {
        if rows > self.rows {
            *self = Self { rows, sizes: Vec::new() };
        }
        if rows == self.rows && self.sizes.len() < MOST_RENEWED {
            self.sizes.push(size);
        }
    }
}

impl Spares {
    /// Gives the oldest if that makes more than `most`, to be freed outside the lock.
    fn push(&mut self, spare: Spare, most: usize) -> Option<Spare> {
        self.vectors.push_back(spare);
        if self.vectors.len() > most { self.vectors.pop_front() } else { None }
    }
}

impl Buffers {
    /// Keeps `spare`, and frees the oldest if that makes more than `most`.
    pub fn keep<T: Send + 'static>(&self, spare: Vec<T>, most: usize) {
        let Some(size) = Size::of(&spare) else { return };
        let mut spares = self.0.lock();
        if spares.recycled.len() < most {
            spares.recycled.push(size);
        }
        let _oldest = spares.push(Box::new(spare), most);
        drop(spares);
    }

    /// Allocates the vectors of a batch that has been delivered, and keeps those of up to `batches`
    /// such. If the user still holds that batch, they are never touched until a worker needs them.
    pub fn renew(&self, Footprint { sizes, .. }: Footprint, batches: usize) {
        if sizes.is_empty() {
            return;
        }
        let mut recycled = std::mem::take(&mut self.0.lock().recycled);
        for &size in &sizes {
            if let Some(at) = recycled.iter().position(|own| own.serves(size)) {
                recycled.swap_remove(at);
            } else if let Some(spare) = (size.allocate)(size.capacity) {
                let _oldest = self.0.lock().push(spare, batches.saturating_mul(sizes.len()));
            }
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
        if let Some(size) = Size::of(&elements) {
            MAKING.with_borrow_mut(|making| making.iter_mut().for_each(|it| it.note(rows, size)));
        }
        for row in 0..rows {
            // New memory is first touched one slot at a time, so it is still in the processor's
            // cache when it is written. Reused memory is not touched at all.
            if let Some(lacking @ 1..) = ((row + 1) * slot).checked_sub(elements.len()) {
                prefault(&mut elements.spare_capacity_mut()[..lacking]);
                elements.resize((row + 1) * slot, T::default());
            }
            write(row, &mut elements[row * slot..][..slot])?;
        }
        elements.truncate(len);
        Ok(ArrayD::from_shape_vec(whole, elements)?)
    }

    fn take<T: Element>(&self, len: usize) -> Result<Vec<T>> {
        let serves = |spare: &Vec<T>| fits(spare.capacity(), len);
        let mut spares = self.0.lock();
        let latest = spares.vectors.iter().rposition(|it| it.downcast_ref().is_some_and(serves));
        if let Some(spare) = latest.and_then(|at| spares.vectors.remove(at)?.downcast().ok()) {
            return Ok(*spare);
        }
        drop(spares);
        allocate(len)
            .ok_or_else(|| error!(Limit, "there is no memory for {} bytes", len * size_of::<T>()))
    }
}
