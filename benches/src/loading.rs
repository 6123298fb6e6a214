//! How every loading workload is checked and timed.

use crate::Outcome;
use crate::rules::rules;
use crc32fast::Hasher;
use patchframe::Result;
use patchframe::array::Element;
use patchframe::loader::{Batches, ChunkCache, Unstack};
use patchframe::ndarray::{Array, Dimension};
use std::hint::black_box;
use std::time::{Duration, Instant};

/// How the items' CRCs are summed.
#[derive(Clone, Copy)]
pub enum Check {
    /// Each times its position, counted from 1.
    InOrder,
    AnyOrder,
}

/// A batch whose items have CRCs.
pub trait Batch: Unstack + Send + 'static {
    fn hashers(&self) -> Vec<Hasher>;
}

impl<T: Element, D: Dimension + 'static> Batch for Array<T, D>
where
    Self: Unstack,
{
    fn hashers(&self) -> Vec<Hasher> {
        let bytes: &[u8] = bytemuck::cast_slice(self.as_slice().expect("a batch is contiguous"));
        let hasher = |item| {
            let mut hasher = Hasher::new();
            hasher.update(item);
            hasher
        };
        bytes.chunks(bytes.len() / self.shape()[0]).map(hasher).collect()
    }
}

impl<A: Batch, B: Batch> Batch for (A, B) {
    fn hashers(&self) -> Vec<Hasher> {
        let mut hashers = self.0.hashers();
        hashers.iter_mut().zip(self.1.hashers()).for_each(|(first, next)| first.combine(&next));
        hashers
    }
}

/// One pass for the checksum, and a timed one. Each has its own loader from `open`, which is
/// timed too, so it starts with no open file, no parsed header and an empty cache.
pub fn measure<B: Batch>(check: Check, open: impl Fn() -> Result<Batches<B>>) -> Result<Outcome> {
    let open = || open().map(limited);
    let cold = rules().cold.then(|| time(open)).transpose()?;
    let check = checksum(&open()?, check)?;
    Ok(Outcome::new(cold.map_or_else(|| time(open), Ok)?, check))
}

pub fn time<B: Unstack + Send + 'static>(
    open: impl Fn() -> Result<Batches<B>>,
) -> Result<Duration> {
    let began = Instant::now();
    let loader = open()?;
    for batch in loader.epoch(0) {
        loader.recycle(black_box(batch?));
    }
    let time = began.elapsed();
    eprintln!("{}", loader.counters());
    Ok(time)
}

/// With the threads and the memory that everyone has.
pub fn limited<B: Send + 'static>(loader: Batches<B>) -> Batches<B> {
    loader.workers(rules().workers).cache(&ChunkCache::new(rules().cache_bytes))
}

pub fn checksum<B: Batch>(loader: &Batches<B>, check: Check) -> Result<i128> {
    let (mut sum, mut position) = (0, 0);
    for batch in loader.epoch(0) {
        for item in batch?.hashers() {
            position += 1;
            sum += i128::from(item.finalize())
                * match check {
                    Check::InOrder => position,
                    Check::AnyOrder => 1,
                };
        }
    }
    Ok(sum)
}
