//! The rules that all loading workloads share.

use crate::{Outcome, WORKERS};
use patchframe::Result;
use patchframe::array::Element;
use patchframe::loader::{Batches, ChunkCache, Unstack};
use patchframe::ndarray::{Array, Dimension};
use std::hint::black_box;
use std::time::Instant;

pub const BATCH: usize = 32;
pub const CACHE_BYTES: usize = 256 << 20;

/// How the items' CRCs are summed.
#[derive(Clone, Copy)]
pub enum Check {
    /// Each times its position, counted from 1.
    InOrder,
    AnyOrder,
}

/// One pass for the checksum, then a timed one. Each has its own loader from `open`, which is
/// timed too, so it starts with no open file, no parsed header and an empty cache.
pub fn measure<T: Element, D: Dimension + 'static>(
    check: Check,
    open: impl Fn() -> Result<Batches<Array<T, D>>>,
) -> Result<Outcome>
where
    Array<T, D>: Unstack,
{
    let open = || open().map(limited);
    let sum = checksum(&open()?, check)?;

    let began = Instant::now();
    let loader = open()?;
    for batch in loader.epoch(0) {
        loader.recycle(black_box(batch?));
    }
    let time = began.elapsed();
    eprintln!("{}", loader.stats());
    Ok(Outcome { time, check: sum })
}

/// With the threads and the memory that everyone has.
pub fn limited<B: Send + 'static>(loader: Batches<B>) -> Batches<B> {
    loader.workers(WORKERS).cache(&ChunkCache::new(CACHE_BYTES))
}

pub fn checksum<T: Element, D: Dimension + 'static>(
    loader: &Batches<Array<T, D>>,
    check: Check,
) -> Result<i128> {
    let (mut sum, mut position) = (0, 0);
    for batch in loader.epoch(0) {
        let batch = batch?;
        let bytes: &[u8] = bytemuck::cast_slice(batch.as_slice().expect("a batch is contiguous"));
        for item in bytes.chunks(bytes.len() / batch.shape()[0]) {
            position += 1;
            sum += i128::from(crc32fast::hash(item))
                * match check {
                    Check::InOrder => position,
                    Check::AnyOrder => 1,
                };
        }
    }
    Ok(sum)
}
