//! Blocks of objects, kept in one file of bounded size, and the requests that will bring more.

mod named;
mod positioned;
mod unnamed;

use crate::error::{Result, ensure, error};
use crate::util::process::PerProcess;
use bytes::Bytes;
use hashbrown::HashMap;
use named::Named;
use parking_lot::Mutex;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fmt};
use unnamed::Unnamed;

/// Objects are fetched and kept in blocks of this many bytes.
pub const BLOCK: u64 = 64 << 10;
/// The most blocks in one request.
pub const REQUEST_BLOCKS: u64 = 64;
/// The most bytes that are fetched ahead of their use.
const AHEAD_BYTES: u64 = 512 << 20;
const LEAST_BYTES: u64 = 1 << 20;
const DEFAULT_BYTES: u64 = 4 << 30;

/// A version of an object, whose upper half is the same in all its versions, and the number of one
/// of its blocks.
pub type BlockKey = (u128, u64);

/// Where blocks lie.
trait Blocks: Send + Sync {
    fn count(&self) -> u64;

    /// Asking counts as a use.
    fn holds(&self, key: BlockKey) -> bool;

    /// Whether another process may have left the first block of some version of `object`.
    fn has_met(&self, _object: u64) -> bool {
        false
    }

    /// Fills `out` from byte `at` of a block, if that is held.
    fn read(&self, key: BlockKey, at: u64, out: &mut [u8]) -> Result<bool>;

    /// Does nothing if the disk is full.
    fn keep(&self, key: BlockKey, block: &[u8]);
}

/// Fetched bytes, kept on a local disk so that later reads and epochs need no request.
///
/// It is one file, which grows to its capacity and then drops blocks that were used long ago. On a
/// full disk it stops growing, and reads go on. Cheap to clone.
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
    blocks: Box<dyn Blocks>,
    flights: PerProcess<Mutex<HashMap<BlockKey, Arc<Flight>>>>,
}

/// One request for neighbouring blocks.
pub struct Flight {
    pub blocks: Range<u64>,
    pub bytes: OnceLock<Result<Bytes>>,
}

impl DiskCache {
    /// A cache of at most this many bytes, in a file in `folder` that has no name and is gone when
    /// the process ends. A forked child has a file of its own.
    ///
    /// # Errors
    /// If `bytes` is less than 1 MiB, or no file can be made in `folder`.
    pub fn new(folder: impl AsRef<Path>, bytes: u64) -> Result<Self> {
        let folder = std::path::absolute(&folder).unwrap_or_else(|_| folder.as_ref().into());
        Self::of(&folder, bytes, || Unnamed::new(&folder, bytes))
    }

    /// A cache in the file at `path`, which stays for later runs. Any number of processes may use
    /// it at once, and it has at most this many bytes for them all. Another size empties it.
    ///
    /// The store is still asked for each object's version, with the reader's own credentials.
    /// Every page is checked as it is read, and one that a kill or a power cut has spoilt is fetched
    /// again. Only its owner may read the file, and it may be deleted at any time.
    ///
    /// ```
    /// use patchframe::cloud::{Connection, DiskCache};
    ///
    /// let scratch = tempfile::tempdir()?;
    /// let cache = DiskCache::named(scratch.path().join("survey.cache"), 64 << 20)?;
    /// Connection::to("https://example.org").cache(&cache).install()?;
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `bytes` is less than 1 MiB, the file cannot be written, or it holds anything else.
    pub fn named(path: impl AsRef<Path>, bytes: u64) -> Result<Self> {
        let path = std::path::absolute(&path).unwrap_or_else(|_| path.as_ref().into());
        let open = || Named::open(&path, bytes).map_err(|error| error.in_file(&path));
        Self::of(path.parent().unwrap_or(&path), bytes, open)
    }

    fn of<B: Blocks + 'static>(
        folder: &Path,
        capacity: u64,
        open: impl FnOnce() -> Result<B>,
    ) -> Result<Self> {
        ensure!(capacity >= LEAST_BYTES, InvalidArgument, "a disk cache needs at least 1 MiB");
        let (blocks, flights) = (Box::new(open()?), PerProcess::new());
        Ok(Self(Arc::new(Shared { folder: folder.into(), capacity, blocks, flights })))
    }

    /// The most bytes that it holds.
    pub fn capacity(&self) -> u64 {
        self.0.capacity
    }

    /// The bytes of blocks that it holds now, at most.
    pub fn held(&self) -> u64 {
        self.0.blocks.count() * BLOCK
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
        let cache = match env::var_os("PATCHFRAME_CACHE_FILE").filter(|path| !path.is_empty()) {
            Some(path) => Self::named(path, bytes)?,
            None => Self::new(folder, bytes)?,
        };
        Ok(shared.insert(cache).clone())
    }

    /// How many blocks may be fetched ahead with no fear that they are dropped before their use.
    pub(super) fn blocks_ahead(&self) -> u64 {
        (self.0.capacity / 4).min(AHEAD_BYTES) / BLOCK
    }

    /// A file with no name on the same disk.
    pub(super) fn scratch(&self) -> Result<File> {
        Ok(tempfile::tempfile_in(&self.0.folder)?)
    }

    pub(super) fn holds(&self, key: BlockKey) -> bool {
        self.0.blocks.holds(key)
    }

    /// Whether another process may have left the first block of some version of `object`.
    pub(super) fn has_met(&self, object: u64) -> bool {
        self.0.blocks.has_met(object)
    }

    pub(super) fn flight(&self, key: BlockKey) -> Option<Arc<Flight>> {
        self.0.flights.lock().get(&key).cloned()
    }

    /// Fills `out` from byte `at` of a block, if that is held.
    pub(super) fn read(&self, key: BlockKey, at: u64, out: &mut [u8]) -> Result<bool> {
        self.0.blocks.read(key, at, out).map_err(|error| error.about("the disk cache"))
    }

    /// The first of `blocks` that is neither held nor on its way. Those before it count as used.
    pub(super) fn first_missing(&self, id: u128, mut blocks: Range<u64>) -> Option<u64> {
        blocks.find(|&at| !self.holds((id, at)) && self.flight((id, at)).is_none())
    }

    /// Takes on the duty to [`land`](Self::land) as many of `blocks` as are missing at its start.
    pub(super) fn claim(&self, id: u128, blocks: Range<u64>) -> Option<Arc<Flight>> {
        let mut flights = self.0.flights.lock();
        let is_missing = |&at: &u64| !flights.contains_key(&(id, at)) && !self.holds((id, at));
        let last = blocks.clone().take(REQUEST_BLOCKS as usize).take_while(is_missing).last()?;
        let flight = Arc::new(Flight { blocks: blocks.start..last + 1, bytes: OnceLock::new() });
        flights.extend(flight.blocks.clone().map(|at| ((id, at), Arc::clone(&flight))));
        Some(flight)
    }

    /// Ends a flight for an object of `len` bytes. A failure is not remembered.
    pub(super) fn land(&self, id: u128, flight: &Flight, outcome: Result<Bytes>, len: u64) {
        if let Ok(bytes) = &outcome {
            _ = flight.bytes.set(Ok(bytes.clone()));
            self.keep((id, flight.blocks.start), bytes, len);
        }
        let mut flights = self.0.flights.lock();
        flight.blocks.clone().for_each(|at| _ = flights.remove(&(id, at)));
        _ = flight.bytes.set(outcome);
    }

    /// Keeps the whole blocks in `bytes`, which begin with the block `first` of `len` bytes.
    pub(super) fn keep(&self, (id, first): BlockKey, bytes: &[u8], len: u64) {
        for (at, block) in (first..).zip(bytes.chunks(BLOCK as usize)) {
            if block.len() as u64 == len.saturating_sub(at * BLOCK).min(BLOCK) {
                self.0.blocks.keep((id, at), block);
            }
        }
    }

    /// Keeps all of an object of `len` bytes, which `file` holds.
    pub(super) fn keep_file(&self, id: u128, file: &File, len: u64) -> Result {
        let mut buffer = vec![0; BLOCK as usize];
        for at in 0..len.div_ceil(BLOCK) {
            let block = &mut buffer[..(len - at * BLOCK).min(BLOCK) as usize];
            positioned::read_at(file, block, at * BLOCK)?;
            self.0.blocks.keep((id, at), block);
        }
        Ok(())
    }
}

impl fmt::Debug for DiskCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DiskCache({} of {} bytes)", self.held(), self.capacity())
    }
}
