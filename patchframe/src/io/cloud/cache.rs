//! Blocks of objects, kept in one file of bounded size, and the requests that will bring more.

use crate::error::{Error, Result, ensure, error};
use crate::util::process::PerProcess;
use bytes::Bytes;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fmt, io};

/// Objects are fetched and kept in blocks of this many bytes.
pub const BLOCK: u64 = 64 << 10;
/// The most blocks in one request.
pub const REQUEST_BLOCKS: u64 = 64;
/// The most bytes that are fetched ahead of their use.
const AHEAD_BYTES: u64 = 512 << 20;
const LEAST_BYTES: u64 = 1 << 20;
const DEFAULT_BYTES: u64 = 4 << 30;

/// A version of an object, and the number of one of its blocks.
pub type BlockKey = (u128, u64);

/// Fetched bytes, kept on a local disk so that later reads and epochs need no request.
///
/// It is one file with no name, which grows to its capacity, then drops the blocks that were used
/// longest ago, and is gone when the process ends. Cheap to clone.
///
/// ```
/// use patchframe::cloud::{Connection, DiskCache};
///
/// let cache = DiskCache::new(std::env::temp_dir(), 100 << 30)?;
/// Connection::to("https://example.org").cache(&cache).install()?;
/// assert_eq!((cache.capacity(), cache.held()), (100 << 30, 0));
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone)]
pub struct DiskCache(Arc<Shared>);

struct Shared {
    folder: PathBuf,
    capacity: u64,
    /// A forked child would write over its parent's blocks, so it has a file of its own.
    file: PerProcess<OnceLock<Result<File>>>,
    state: PerProcess<Mutex<State>>,
}

#[derive(Default)]
struct State {
    held: HashMap<BlockKey, CacheState>,
    by_use: BTreeMap<u64, BlockKey>,
    clock: u64,
    /// The slots of the file that have ever been given out.
    slots: u64,
    /// Whether the disk has had no room for another.
    is_full: bool,
    /// Slots whose block another thread wrote at the same time.
    spare: Vec<u64>,
    flights: HashMap<BlockKey, Arc<Flight>>,
}

#[derive(Clone, Copy)]
struct CacheState {
    slot: u64,
    written_at: u64,
    used_at: u64,
}

/// One request for neighbouring blocks.
pub struct Flight {
    pub blocks: Range<u64>,
    pub bytes: OnceLock<Result<Bytes>>,
}

impl DiskCache {
    /// A cache of at most this many bytes in `folder`. Room is taken as blocks arrive.
    ///
    /// # Errors
    /// If `bytes` is less than 1 MiB, or no file can be made in `folder`.
    pub fn new(folder: impl AsRef<Path>, bytes: u64) -> Result<Self> {
        ensure!(bytes >= LEAST_BYTES, InvalidArgument, "a disk cache needs at least 1 MiB");
        let folder = std::path::absolute(&folder).unwrap_or_else(|_| folder.as_ref().into());
        let (file, state) = Default::default();
        let cache = Self(Arc::new(Shared { folder, capacity: bytes, file, state }));
        cache.file()?;
        Ok(cache)
    }

    fn file(&self) -> Result<&File> {
        let Shared { folder, file, .. } = &*self.0;
        let refused = |cause: io::Error| {
            Error::from(io::Error::from(cause.kind())).about("the disk cache").in_file(folder)
        };
        let file = file.get_or_init(|| tempfile::tempfile_in(folder).map_err(refused));
        file.as_ref().map_err(Error::clone)
    }

    /// The most bytes that it holds.
    pub fn capacity(&self) -> u64 {
        self.0.capacity
    }

    /// The bytes that it takes up now, at most.
    pub fn held(&self) -> u64 {
        self.0.state.lock().slots * BLOCK
    }

    /// The cache of every store that was given no other.
    pub(super) fn shared() -> Result<Self> {
        static SHARED: Mutex<Option<DiskCache>> = Mutex::new(None);
        let mut shared = SHARED.lock();
        if let Some(cache) = &*shared {
            return Ok(cache.clone());
        }
        let folder = env::var_os("PATCHFRAME_CACHE_DIR").map_or_else(env::temp_dir, PathBuf::from);
        let bytes = env::var_os("PATCHFRAME_CACHE_BYTES").map_or(Ok(DEFAULT_BYTES), |text| {
            let wrong =
                |_| error!(InvalidArgument, "PATCHFRAME_CACHE_BYTES must be a whole number");
            text.to_string_lossy().parse().map_err(wrong)
        })?;
        Ok(shared.insert(Self::new(folder, bytes)?).clone())
    }

    /// How many blocks may be fetched ahead with no fear that they are dropped before their use.
    pub(super) fn blocks_ahead(&self) -> u64 {
        (self.0.capacity / 4).min(AHEAD_BYTES) / BLOCK
    }

    pub(super) fn holds(&self, key: BlockKey) -> bool {
        self.0.state.lock().held.contains_key(&key)
    }

    pub(super) fn flight(&self, key: BlockKey) -> Option<Arc<Flight>> {
        self.0.state.lock().flights.get(&key).cloned()
    }

    /// Fills `out` from byte `at` of a block, if that is held.
    pub(super) fn read(&self, key: BlockKey, at: u64, out: &mut [u8]) -> Result<bool> {
        let Some(before) = self.0.state.lock().touch(key) else { return Ok(false) };
        let read = read_at(self.file()?, out, before.slot * BLOCK + at);
        read.map_err(|cause| Error::from(cause).about("the disk cache"))?;
        // The slot may have passed to another block in the meantime.
        let after = self.0.state.lock().held.get(&key).copied();
        Ok(after.is_some_and(|after| after.written_at == before.written_at))
    }

    /// The first of `blocks` that is neither held nor on its way. Those before it count as used.
    pub(super) fn first_missing(&self, id: u128, mut blocks: Range<u64>) -> Option<u64> {
        let state = &mut *self.0.state.lock();
        blocks.find(|&at| state.touch((id, at)).is_none() && !state.flights.contains_key(&(id, at)))
    }

    /// Takes on the duty to [`land`](Self::land) as many of `blocks` as are missing at its start.
    pub(super) fn claim(&self, id: u128, blocks: Range<u64>) -> Option<Arc<Flight>> {
        let state = &mut *self.0.state.lock();
        let is_missing = |&at: &u64| {
            !state.held.contains_key(&(id, at)) && !state.flights.contains_key(&(id, at))
        };
        let last = blocks.clone().take(REQUEST_BLOCKS as usize).take_while(is_missing).last()?;
        let flight = Arc::new(Flight { blocks: blocks.start..last + 1, bytes: OnceLock::new() });
        state.flights.extend(flight.blocks.clone().map(|at| ((id, at), Arc::clone(&flight))));
        Some(flight)
    }

    /// Ends a flight for an object of `len` bytes. A failure is not remembered.
    pub(super) fn land(&self, id: u128, flight: &Flight, outcome: Result<Bytes>, len: u64) {
        if let Ok(bytes) = &outcome {
            _ = flight.bytes.set(Ok(bytes.clone()));
            self.keep((id, flight.blocks.start), bytes, len);
        }
        let mut state = self.0.state.lock();
        flight.blocks.clone().for_each(|at| _ = state.flights.remove(&(id, at)));
        _ = flight.bytes.set(outcome);
    }

    /// Keeps the whole blocks in `bytes`, which begin with the block `first` of `len` bytes.
    pub(super) fn keep(&self, (id, first): BlockKey, bytes: &[u8], len: u64) {
        let (Ok(file), most_slots) = (self.file(), self.0.capacity / BLOCK) else { return };
        for (at, block) in (first..).zip(bytes.chunks(BLOCK as usize)) {
            if block.len() as u64 != len.saturating_sub(at * BLOCK).min(BLOCK) {
                return;
            }
            let Some(slot) = self.0.state.lock().vacate((id, at), most_slots) else { continue };
            let written = write_at(file, block, slot * BLOCK);
            let mut state = self.0.state.lock();
            match written {
                Ok(()) => state.fill(slot, (id, at)),
                // Reads go on, through the slots that there was room for.
                Err(cause) if !state.is_full => {
                    log::warn!("the disk cache has stopped growing: {cause}");
                    state.is_full = true;
                }
                Err(_) => {}
            }
        }
    }
}

impl State {
    fn touch(&mut self, key: BlockKey) -> Option<CacheState> {
        let held = self.held.get_mut(&key)?;
        if held.used_at != self.clock {
            self.clock += 1;
            self.by_use.remove(&std::mem::replace(&mut held.used_at, self.clock));
            self.by_use.insert(self.clock, key);
        }
        Some(*held)
    }

    /// A slot to write the block `key` to, which nobody else will read or write.
    fn vacate(&mut self, key: BlockKey, most_slots: u64) -> Option<u64> {
        if self.held.contains_key(&key) {
            return None;
        }
        if let Some(slot) = self.spare.pop() {
            return Some(slot);
        }
        if self.slots < most_slots && !self.is_full {
            self.slots += 1;
            return Some(self.slots - 1);
        }
        self.held.remove(&self.by_use.pop_first()?.1).map(|oldest| oldest.slot)
    }

    fn fill(&mut self, slot: u64, key: BlockKey) {
        if self.held.contains_key(&key) {
            return self.spare.push(slot);
        }
        self.clock += 1;
        self.held.insert(key, CacheState { slot, written_at: self.clock, used_at: self.clock });
        self.by_use.insert(self.clock, key);
    }
}

#[cfg(unix)]
fn read_at(file: &File, out: &mut [u8], at: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, at)
}

#[cfg(unix)]
fn write_at(file: &File, bytes: &[u8], at: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, at)
}

#[cfg(windows)]
fn read_at(file: &File, out: &mut [u8], at: u64) -> io::Result<()> {
    let count = std::os::windows::fs::FileExt::seek_read(file, out, at)?;
    if count == out.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

#[cfg(windows)]
fn write_at(file: &File, bytes: &[u8], at: u64) -> io::Result<()> {
    let count = std::os::windows::fs::FileExt::seek_write(file, bytes, at)?;
    if count == bytes.len() { Ok(()) } else { Err(io::ErrorKind::WriteZero.into()) }
}

impl fmt::Debug for DiskCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DiskCache({} of {} bytes)", self.held(), self.capacity())
    }
}
