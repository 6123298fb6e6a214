//! The fewest decodes that a cache of some size allows, when every read is known.

use crate::{Item, WORKERS, shares};
use std::collections::{BTreeSet, HashMap};

const CACHE_BYTES: usize = 256 << 20;

/// One read of a chunk.
#[derive(Clone, Copy)]
pub struct Visit {
    pub slot: usize,
    pub must_decode: bool,
}

/// Each worker's visits, in order. The chunk needed latest is evicted, and the slot of one that is
/// never needed again is reused before any fresh memory.
pub fn plan<Chunks: Iterator<Item = usize>>(
    items: &[Item],
    chunk_bytes: usize,
    chunks: impl Fn(Item) -> Chunks,
) -> [Vec<Visit>; WORKERS] {
    shares(items).map(|items| {
        let of_item = |&item: &Item| chunks(item).map(move |chunk| (item.file, chunk));
        let reads: Vec<_> = items.iter().flat_map(of_item).collect();
        let (mut next, mut seen) = (vec![usize::MAX; reads.len()], HashMap::new());
        for (at, &chunk) in reads.iter().enumerate().rev() {
            next[at] = seen.insert(chunk, at).unwrap_or(usize::MAX);
        }
        // Each slot, by when its chunk is next read.
        let mut held = BTreeSet::<(usize, usize)>::new();
        let visit = |(at, next): (usize, usize)| {
            let must_decode = held.first().is_none_or(|&(due, _)| due != at);
            let reuses = held.len() == CACHE_BYTES / WORKERS / chunk_bytes
                || held.last().is_some_and(|&(due, _)| due == usize::MAX);
            let taken = match (must_decode, reuses) {
                (false, _) => held.pop_first(),
                (true, true) => held.pop_last(),
                (true, false) => None,
            };
            let slot = taken.map_or(held.len(), |(_, slot)| slot);
            held.insert((next, slot));
            Visit { slot, must_decode }
        };
        next.into_iter().enumerate().map(visit).collect()
    })
}

/// Memory for one worker's slots, which costs nothing until it is written.
pub fn slots<T: bytemuck::Pod>() -> Vec<T> {
    bytemuck::zeroed_vec(CACHE_BYTES / WORKERS / size_of::<T>())
}
