//! What a plan will read next, so that the cache can keep the chunks needed soonest.

use super::chunks::{ChunkKey, ChunkUse};
use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use std::collections::{BTreeMap, VecDeque};

/// Looking further than this many cachefuls ahead hardly changes what is evicted.
const CACHEFULS_AHEAD: usize = 16;
/// Bounds the forecast's own memory. A step counts as one read at least.
const READS_AHEAD: usize = 1 << 17;

/// The coming reads of one plan. Time is counted in steps, such as batches.
#[derive(Default)]
pub struct Forecast {
    /// For each chunk, the step of each read still to come, in order.
    reads: HashMap<ChunkKey, VecDeque<usize>>,
    /// The steps that are claimed and not finished, with their reads once those are announced.
    steps: BTreeMap<usize, Option<Vec<ChunkUse>>>,
    unclaimed: usize,
    reads_ahead: usize,
    bytes_ahead: usize,
    /// Past its first steps, a plan is not worth foreseeing until it reads a chunk.
    reads_chunks: bool,
    under_way: bool,
    /// The cache's clock when this plan last finished a step.
    pub active_at: usize,
}

impl Forecast {
    /// The next step from `now` on whose reads should be announced, if more are wanted.
    pub fn claim(&mut self, now: usize, end: usize, capacity: usize) -> Option<usize> {
        let step = self.unclaimed.max(now);
        let enough = self.reads_ahead + self.steps.len() > READS_AHEAD
            || self.bytes_ahead / CACHEFULS_AHEAD > capacity;
        let worthwhile = self.reads_chunks || (step == now && !self.under_way);
        (worthwhile && step < end && (step == now || !enough)).then(|| {
            self.unclaimed = step + 1;
            self.steps.insert(step, None);
            step
        })
    }

    pub fn announce(&mut self, step: usize, uses: Vec<ChunkUse>) {
        // Another thread may have finished the step in the meantime.
        let Some(announced) = self.steps.get_mut(&step) else { return };
        self.reads_chunks |= !uses.is_empty();
        for chunk in announced.insert(uses) {
            let steps = self.reads.entry(chunk.key).or_default();
            steps.insert(steps.partition_point(|&earlier| earlier <= step), step);
            self.reads_ahead += 1;
            self.bytes_ahead = self.bytes_ahead.saturating_add(share(chunk));
        }
    }

    /// Notes a read, and says whether the chunk will be read again, if that is known.
    pub fn read(&mut self, step: usize, key: ChunkKey) -> Option<bool> {
        self.reads_chunks = true;
        self.steps.get(&step)?.as_ref()?;
        self.strike(step, key);
        Some(self.reads.contains_key(&key))
    }

    /// Forgets a step, with any reads that it never came to.
    pub fn finish(&mut self, step: usize) {
        self.under_way = true;
        self.unclaimed = self.unclaimed.max(step + 1);
        for chunk in self.steps.remove(&step).flatten().unwrap_or_default() {
            self.strike(step, chunk.key);
            self.reads_ahead -= 1;
            self.bytes_ahead = self.bytes_ahead.saturating_sub(share(&chunk));
        }
    }

    /// The steps until a chunk is read, after `skipped` reads before that. The longer a plan is idle,
    /// the further off it is.
    pub fn distance(&self, key: ChunkKey, skipped: usize, clock: usize) -> Option<usize> {
        let (next, now) = (self.reads.get(&key)?.get(skipped)?, self.steps.first_key_value()?.0);
        Some(next - now + (clock - self.active_at))
    }

    fn strike(&mut self, step: usize, key: ChunkKey) {
        if let Entry::Occupied(mut steps) = self.reads.entry(key) {
            let at = steps.get().partition_point(|&earlier| earlier < step);
            if steps.get().get(at) == Some(&step) {
                steps.get_mut().remove(at);
            }
            if steps.get().is_empty() {
                steps.remove();
            }
        }
    }
}

/// How much of the cache one read stands for. Many share a strip that is kept at all.
fn share(chunk: &ChunkUse) -> usize {
    chunk.bytes / chunk.repaid_after.max(1)
}
