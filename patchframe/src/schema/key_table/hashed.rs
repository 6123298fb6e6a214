//! Finds rows by the hashes of their keys. All cores fill one table, and the answers never
//! depend on how many.

use super::NO_ROW;
use crate::schema::keys::{Keys, hash_row};
use crate::util::parallel;
use std::hint::black_box;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Rows that go through each step together, so that their cache misses overlap.
const BATCH: usize = 64;
/// The fewest batches that are worth another thread.
const TASK: usize = 128;
/// How many slots get their pages in one call.
const PREFAULTED_SLOTS: usize = 1 << 17;

pub struct Hashed {
    keys: Vec<Keys>,
    /// Zero, or the low half of a hash above a position plus one. At most half are taken.
    slots: Vec<AtomicU64>,
    has_repeats: bool,
}

impl Hashed {
    pub fn new(keys: Vec<Keys>) -> Self {
        let len = keys[0].len();
        let mut slots = Vec::with_capacity(2 * len + 1);
        slots.resize_with(2 * len + 1, AtomicU64::default);
        // A new page that is read before it is written faults twice.
        parallel::map(slots.chunks_mut(PREFAULTED_SLOTS), crate::array::prefault);
        let table = Self { keys, slots, has_repeats: false };
        let insert_batch = |batch: usize| {
            let rows = batch * BATCH..len.min((batch + 1) * BATCH);
            let hashes = table.hash_and_warm(&table.keys, rows.start, rows.len());
            rows.zip(hashes).fold(false, |repeats, (row, hash)| repeats | table.insert(row, hash))
        };
        let insert = |batches: Range<usize>| batches.fold(false, |any, at| any | insert_batch(at));
        let has_repeats =
            parallel::map(parallel::ranges(len.div_ceil(BATCH), TASK), insert).contains(&true);
        Self { has_repeats, ..table }
    }

    pub fn has_repeats(&self) -> bool {
        self.has_repeats
    }

    pub fn find(&self, keys: &[Keys]) -> Vec<u32> {
        let mut found = vec![0_u32; keys[0].len()];
        parallel::map(found.chunks_mut(TASK * BATCH).enumerate(), |(task, found)| {
            for (batch, found) in (task * TASK..).zip(found.chunks_mut(BATCH)) {
                let first = batch * BATCH;
                let hashes = self.hash_and_warm(keys, first, found.len());
                for (found, hash) in found.iter_mut().zip(hashes) {
                    *found = self.probe(hash, |_| true);
                }
                let likely = found.iter().filter(|&&own| own != NO_ROW).map(|&own| own as usize);
                self.keys.iter().for_each(|own| own.warm(likely.clone()));
                for ((row, found), hash) in (first..).zip(found).zip(hashes) {
                    if *found != NO_ROW && !self.holds(*found, keys, row) {
                        *found = self.probe(hash, |own| self.holds(own, keys, row));
                    }
                }
            }
        });
        found
    }

    fn hash_and_warm(&self, keys: &[Keys], first: usize, len: usize) -> [u64; BATCH] {
        let mut hashes = [0; BATCH];
        (first..first + len).zip(&mut hashes).for_each(|(row, hash)| *hash = hash_row(keys, row));
        let slots = hashes[..len].iter().map(|&hash| self.slots[self.home(hash)].load(Relaxed));
        black_box(slots.fold(0, |all, slot| all ^ slot));
        hashes
    }

    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize
    }

    fn after(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() { 0 } else { at + 1 }
    }

    #[inline]
    fn holds(&self, own: u32, keys: &[Keys], row: usize) -> bool {
        self.keys.iter().zip(keys).all(|(held, keys)| held.equal(own as usize, keys, row))
    }

    #[inline]
    fn probe(&self, hash: u64, accepts: impl Fn(u32) -> bool) -> u32 {
        let mut at = self.home(hash);
        loop {
            match self.slots[at].load(Relaxed) {
                0 => return NO_ROW,
                slot if has_hash(slot, hash) && accepts(row_in(slot)) => return row_in(slot),
                _ => at = self.after(at),
            }
        }
    }

    /// Whether another row has the same keys.
    fn insert(&self, row: usize, hash: u64) -> bool {
        let (new, mut at) = (hash << 32 | (row as u64 + 1), self.home(hash));
        loop {
            let slot = &self.slots[at];
            let held = match slot.load(Relaxed) {
                0 => slot.compare_exchange(0, new, Relaxed, Relaxed).err(),
                held => Some(held),
            };
            let Some(held) = held else { return false };
            if has_hash(held, hash) && self.holds(row_in(held), &self.keys, row) {
                if new < held {
                    slot.fetch_min(new, Relaxed);
                }
                return true;
            }
            at = self.after(at);
        }
    }
}

fn has_hash(slot: u64, hash: u64) -> bool {
    (slot >> 32) as u32 == hash as u32
}

fn row_in(slot: u64) -> u32 {
    slot as u32 - 1
}
