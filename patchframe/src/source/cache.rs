//! Decoded chunks, shared by threads and bounded in bytes.

use super::SMALL_BLOCK_BYTES;
use super::chunks::{ChunkKey, ChunkUse};
use super::forecast::Forecast;
use super::pins::{Pin, Pins};
use crate::array::AnyArray;
use crate::util::process::PerProcess;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::cmp::Reverse;
use std::fmt;
use std::sync::{Arc, LazyLock, OnceLock};

/// What the bookkeeping of one chunk is charged, so that tiny chunks are bounded too.
const ENTRY_BYTES: usize = 256;
/// A chunk of up to this size is soon decoded again, so it is never pinned.
const SMALL_CHUNK_BYTES: usize = 256 << 10;
/// One ranking of all chunks picks one in this many to evict, which spreads its cost.
const EVICTED_SHARE: usize = 64;
/// A strip counts as this many steps further off, so it never displaces a chunk that will be read.
const STRIP_DISTANCE: usize = usize::MAX / 2;

/// Decoded chunks, shared by any number of loaders and threads. Cheap to clone.
///
/// A loader tells the cache what it will read, and the chunks needed latest are evicted first.
/// Those with no known use go before them, least recently used first. Room that chunks leave goes to
/// strips of uncompressed NumPy and HDF5 files, if the loader will cut many narrow windows from them.
///
/// Beyond its capacity, each thread that is reading holds on to the last two large chunks that it
/// took a part of. So the windows of one huge picture decode it once, however small the cache is.
///
/// ```
/// use patchframe::source::ChunkCache;
///
/// let cache = ChunkCache::new(2 << 30);
/// assert_eq!((cache.capacity(), cache.held()), (2 << 30, 0));
/// ```
#[derive(Clone)]
pub struct ChunkCache {
    capacity: usize,
    /// A forked child would wait for ever for chunks that its parent was decoding.
    state: Arc<PerProcess<Mutex<State>>>,
}

#[derive(Default)]
struct State {
    entries: HashMap<ChunkKey, Entry>,
    held: usize,
    lookups: u64,
    /// The next to evict is last. One that was used since it was ranked is spared.
    victims: Vec<(ChunkKey, u64)>,
    forecasts: HashMap<u64, Forecast>,
    plans_begun: u64,
    steps_finished: usize,
    pins: Pins,
}

struct Entry {
    chunk: Chunk,
    /// Zero for a chunk that found no room, and is listed only while it is decoded or pinned.
    charge: usize,
    used_at: u64,
    is_strip: bool,
}

/// Empty while it is being decoded, and `None` if that failed.
pub type Chunk = Arc<OnceLock<Option<AnyArray>>>;

pub enum Lookup<'a> {
    /// Decoded, or being decoded by another thread.
    Found(Chunk),
    /// For the caller to decode, into the memory of an evicted chunk if there is one.
    Missing(Claim<'a>, Option<AnyArray>),
    /// Absent, and not worth keeping.
    Bypass,
}

/// When a chunk that is absent should be left out of the cache.
#[derive(Clone, Copy)]
pub struct Bypass {
    pub if_last_use: bool,
    pub if_unforeseen: bool,
    /// Whether all of it is wanted now, so that no other part is likely to be next.
    pub is_whole: bool,
}

impl ChunkCache {
    /// A cache of at most this many bytes. Memory is taken as chunks arrive.
    pub fn new(bytes: usize) -> Self {
        Self { capacity: bytes, state: Arc::default() }
    }

    /// The cache of 128 MiB that reads outside a loader use, such as [`Lazy::load`](super::Lazy::load).
    pub fn global() -> &'static Self {
        static GLOBAL: LazyLock<ChunkCache> = LazyLock::new(|| ChunkCache::new(128 << 20));
        &GLOBAL
    }

    /// The most bytes that it holds.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The bytes that it holds now.
    pub fn held(&self) -> usize {
        self.state.lock().held
    }

    /// Frees every chunk that is not being read.
    pub fn clear(&self) {
        let mut state = self.state.lock();
        state.pins.take_all();
        state.entries.retain(|_, entry| entry.in_use());
        state.held = state.entries.values().map(|entry| entry.charge).sum();
    }

    pub(crate) fn look_up(
        &self,
        chunk: ChunkUse,
        step: Option<Step>,
        bypass: Bypass,
    ) -> Lookup<'_> {
        // Declared before the lock, so that memory is freed after the lock is released.
        let (mut evicted, mut unpinned) = (Vec::new(), Vec::new());
        let state = &mut *self.state.lock();
        let again = step.and_then(|Step { plan, number }| {
            state.forecasts.get_mut(&plan)?.read(number, chunk.key)
        });
        state.lookups += 1;
        let found = state.entries.get_mut(&chunk.key).map(|entry| {
            entry.used_at = state.lookups;
            Arc::clone(&entry.chunk)
        });
        let is_unwanted = again.map_or(bypass.if_unforeseen, |again| bypass.if_last_use && !again);
        let is_costly = |state: &mut State| chunk.is_strip() && !state.repays(chunk, self.capacity);
        if found.is_none() && (is_unwanted || is_costly(state)) {
            return Lookup::Bypass;
        }
        let is_large = chunk.bytes > SMALL_BLOCK_BYTES.min(self.capacity.max(SMALL_CHUNK_BYTES));
        let is_pinned = is_large && !bypass.is_whole;
        if is_pinned {
            let mut pins = state.pins.make_way(chunk.key);
            pins.retain(|pin| pin.key != chunk.key);
            unpinned.extend(state.unpin(pins));
        }
        if let Some(found) = found {
            if is_pinned {
                state.pins.add(chunk.key, &found);
            }
            return Lookup::Found(found);
        }
        let charge = chunk.bytes.saturating_add(ENTRY_BYTES);
        let room = self.capacity.checked_sub(charge);
        while room.is_some_and(|room| state.held > room)
            && let Some(victim) = state.evict()
        {
            evicted.push(victim);
        }
        let charge = if room.is_some_and(|room| state.held <= room) { charge } else { 0 };
        state.held += charge;
        let (used_at, is_strip) = (state.lookups, chunk.is_strip());
        let entry = Entry { chunk: Chunk::default(), charge, used_at, is_strip };
        let claim = Claim { cache: self, key: chunk.key, chunk: Arc::clone(&entry.chunk), charge };
        if is_pinned {
            state.pins.add(chunk.key, &entry.chunk);
        }
        state.entries.insert(chunk.key, entry);
        let fitting = evicted.iter().position(|spare| spare.bytes().len() == chunk.bytes);
        Lookup::Missing(claim, fitting.map(|at| evicted.swap_remove(at)))
    }

    pub(crate) fn holds(&self, key: ChunkKey) -> bool {
        self.state.lock().entries.contains_key(&key)
    }

    /// Begins work that reads many parts of arrays, on any number of threads.
    pub(crate) fn pass(&self) -> Pass {
        self.state.lock().pins.passes += 1;
        Pass(self.clone())
    }

    /// Begins a plan, whose reads the cache can be told in advance.
    pub(crate) fn plan(&self) -> ReadPlan {
        let _pass = self.pass();
        let state = &mut *self.state.lock();
        state.plans_begun += 1;
        state.forecasts.entry(state.plans_begun).or_default().active_at = state.steps_finished;
        ReadPlan { cache: self.clone(), id: state.plans_begun, _pass }
    }
}

impl Entry {
    fn in_use(&self) -> bool {
        Arc::strong_count(&self.chunk) > 1
    }
}

impl State {
    /// Returns the chunks that had no other place, to be freed outside the lock.
    fn unpin(&mut self, pins: Vec<Pin>) -> Vec<Entry> {
        let unlisted = |Pin { key, chunk, .. }| {
            let entry = self.entries.get(&key).filter(|entry| Arc::ptr_eq(&entry.chunk, &chunk))?;
            let is_spare = entry.charge == 0 && chunk.get().is_some() && !self.pins.holds(&chunk);
            is_spare.then(|| self.entries.remove(&key))?
        };
        pins.into_iter().filter_map(unlisted).collect()
    }

    /// Whether a strip will be read often enough, and sooner than what it would displace.
    fn repays(&mut self, strip: ChunkUse, capacity: usize) -> bool {
        let Some(repaid) = self.distance(strip.key, strip.repaid_after - 1) else { return false };
        strip.bytes <= capacity / 4
            && (self.held + strip.bytes + ENTRY_BYTES <= capacity
                || self.victim().is_some_and(|key| self.rank(key) > STRIP_DISTANCE + repaid))
    }

    /// The steps until any plan reads a chunk, after `skipped` reads before that.
    fn distance(&self, key: ChunkKey, skipped: usize) -> Option<usize> {
        let forecasts = self.forecasts.values();
        forecasts.filter_map(|plan| plan.distance(key, skipped, self.steps_finished)).min()
    }

    /// The greatest is evicted first.
    fn rank(&self, key: ChunkKey) -> usize {
        let further = if self.entries[&key].is_strip { STRIP_DISTANCE } else { 0 };
        self.distance(key, 0).map_or(usize::MAX, |steps| steps + further)
    }

    /// The chunk that would be evicted next.
    fn victim(&mut self) -> Option<ChunkKey> {
        loop {
            if self.victims.is_empty() {
                self.rank_victims();
            }
            let &(key, used_at) = self.victims.last()?;
            if self.entries.get(&key).is_some_and(|entry| entry.used_at == used_at) {
                return Some(key);
            }
            self.victims.pop();
        }
    }

    fn evict(&mut self) -> Option<AnyArray> {
        let key = self.victim()?;
        let entry = self.entries.remove(&key)?;
        self.held -= entry.charge;
        Arc::into_inner(entry.chunk)?.into_inner()?
    }

    fn rank_victims(&mut self) {
        let idle = self.entries.iter().filter(|(_, entry)| !entry.in_use());
        let mut ranked: Vec<_> =
            idle.map(|(&key, entry)| (Reverse(self.rank(key)), entry.used_at, key)).collect();
        let count = ranked.len().div_ceil(EVICTED_SHARE);
        if count < ranked.len() {
            ranked.select_nth_unstable(count);
        }
        ranked[..count].sort_unstable();
        self.victims.extend(ranked[..count].iter().rev().map(|&(_, used_at, key)| (key, used_at)));
    }
}

impl fmt::Debug for ChunkCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ChunkCache({} of {} bytes)", self.held(), self.capacity)
    }
}

/// The duty to decode a chunk. Dropped unfulfilled, by an error or a panic, it frees those waiting.
pub struct Claim<'a> {
    cache: &'a ChunkCache,
    key: ChunkKey,
    chunk: Chunk,
    charge: usize,
}

impl Claim<'_> {
    pub fn chunk(&self) -> Chunk {
        Arc::clone(&self.chunk)
    }

    pub fn fulfil(&self, decoded: AnyArray) -> &AnyArray {
        self.chunk.get_or_init(|| Some(decoded)).as_ref().expect("only a drop fails a claim")
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        if self.charge == 0 || self.chunk.get().is_none() {
            let mut state = self.cache.state.lock();
            let is_kept = self.chunk.get().is_some() && state.pins.holds(&self.chunk);
            let entry = state.entries.get(&self.key);
            if !is_kept && entry.is_some_and(|entry| Arc::ptr_eq(&entry.chunk, &self.chunk)) {
                state.entries.remove(&self.key);
                state.held -= self.charge;
            }
        }
        self.chunk.get_or_init(|| None);
    }
}

/// Lets each thread pin large chunks, until the last of these is dropped.
pub struct Pass(ChunkCache);

impl Drop for Pass {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.pins.passes = state.pins.passes.saturating_sub(1);
        let pins = if state.pins.passes == 0 { state.pins.take_all() } else { Vec::new() };
        let unpinned = state.unpin(pins);
        drop(state);
        drop(unpinned);
    }
}

/// One step of a [`ReadPlan`].
#[derive(Clone, Copy)]
pub struct Step {
    plan: u64,
    number: usize,
}

/// A numbered series of steps that read through one cache.
pub struct ReadPlan {
    cache: ChunkCache,
    id: u64,
    _pass: Pass,
}

impl ReadPlan {
    pub fn cache(&self) -> &ChunkCache {
        &self.cache
    }

    pub fn step(&self, number: usize) -> Step {
        Step { plan: self.id, number }
    }

    /// A step in `now..end` whose reads the cache would like to know.
    pub fn claim(&self, now: usize, end: usize) -> Option<usize> {
        self.cache.state.lock().forecasts.get_mut(&self.id)?.claim(now, end, self.cache.capacity)
    }

    pub fn announce(&self, step: usize, uses: Vec<ChunkUse>) {
        if let Some(forecast) = self.cache.state.lock().forecasts.get_mut(&self.id) {
            forecast.announce(step, uses);
        }
    }

    pub fn finish(&self, step: usize) {
        let state = &mut *self.cache.state.lock();
        state.steps_finished += 1;
        if let Some(forecast) = state.forecasts.get_mut(&self.id) {
            forecast.finish(step);
            forecast.active_at = state.steps_finished;
        }
    }
}

impl Drop for ReadPlan {
    fn drop(&mut self) {
        self.cache.state.lock().forecasts.remove(&self.id);
    }
}
