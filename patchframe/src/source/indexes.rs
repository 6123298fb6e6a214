//! The process-wide budget for what readers know of where the parts of their files lie.

use super::Item;
use crate::error::Result;
use crate::util::process::PerProcess;
use parking_lot::Mutex;
use std::any::Any;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What the bookkeeping of one page is charged.
const ENTRY_BYTES: usize = 256;
/// So many pages stay whatever their size, or one that fills the budget would be read for each use.
const LEAST_PAGES: usize = 4;

static LIMIT: AtomicUsize = AtomicUsize::new(16 << 20);
static PAGES: PerProcess<Mutex<Pages>> = PerProcess::new();

/// Sets how many bytes this process keeps of files' indexes, which say where each tile, chunk or
/// frame lies. The default is 16 MiB.
///
/// The index that was used longest ago makes room, and is read again when it is next needed. So
/// the limit changes the speed of reads, and never their values.
///
/// ```
/// patchframe::source::set_index_limit(256 << 20);
/// ```
pub fn set_index_limit(bytes: usize) {
    LIMIT.store(bytes, Relaxed);
    let evicted = PAGES.lock().trim();
    drop(evicted);
}

/// A page of an [`Index`].
pub trait IndexPage: Send + Sync + 'static {
    /// The memory that it holds.
    fn bytes(&self) -> usize;
}

impl<T: Copy + Send + Sync + 'static> IndexPage for Vec<T> {
    fn bytes(&self) -> usize {
        self.capacity() * size_of::<T>()
    }
}

/// The numbered pages of one reader's index, each of which is kept while there is room.
pub struct Index<T> {
    serial: u64,
    pages: PhantomData<fn() -> T>,
}

impl<T: IndexPage> Index<T> {
    pub fn new() -> Self {
        Self { serial: Item::reserve_serials(1), pages: PhantomData }
    }

    /// An index whose page 0 is known.
    #[cfg_attr(not(feature = "cli"), allow(dead_code))]
    pub fn of(page: T) -> Self {
        let index = Self::new();
        index.keep(0, page);
        index
    }

    /// Page `number`, from `load` unless it is kept.
    pub fn page(&self, number: usize, load: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        self.kept(number).map_or_else(|| Ok(self.keep(number, load()?)), Ok)
    }

    fn kept(&self, number: usize) -> Option<Arc<T>> {
        let page = PAGES.lock().touch((self.serial, number))?;
        page.downcast().ok()
    }

    fn keep(&self, number: usize, page: T) -> Arc<T> {
        let (key, bytes, page) =
            ((self.serial, number), page.bytes() + ENTRY_BYTES, Arc::new(page));
        let mut pages = PAGES.lock();
        let replaced = pages.remove(key);
        pages.clock += 1;
        let used_at = pages.clock;
        pages.entries.insert(key, Entry { page: page.clone(), bytes, used_at });
        pages.by_use.insert(used_at, key);
        pages.held += bytes;
        let evicted = pages.trim();
        // Memory is freed outside the lock.
        drop(pages);
        drop((replaced, evicted));
        page
    }
}

impl<T> Drop for Index<T> {
    fn drop(&mut self) {
        let mut pages = PAGES.lock();
        let own = pages.entries.range((self.serial, 0)..=(self.serial, usize::MAX));
        let keys: Vec<_> = own.map(|(&key, _)| key).collect();
        let removed: Vec<_> = keys.into_iter().map(|key| pages.remove(key)).collect();
        drop(pages);
        drop(removed);
    }
}

/// An index's serial, and the number of a page.
type Key = (u64, usize);

#[derive(Default)]
struct Pages {
    entries: BTreeMap<Key, Entry>,
    by_use: BTreeMap<u64, Key>,
    clock: u64,
    held: usize,
}

struct Entry {
    page: Arc<dyn Any + Send + Sync>,
    bytes: usize,
    used_at: u64,
}

impl Pages {
    fn touch(&mut self, key: Key) -> Option<Arc<dyn Any + Send + Sync>> {
        let entry = self.entries.get_mut(&key)?;
        if entry.used_at != self.clock {
            self.clock += 1;
            self.by_use.remove(&std::mem::replace(&mut entry.used_at, self.clock));
            self.by_use.insert(self.clock, key);
        }
        Some(Arc::clone(&entry.page))
    }

    fn remove(&mut self, key: Key) -> Option<Entry> {
        let entry = self.entries.remove(&key)?;
        self.by_use.remove(&entry.used_at);
        self.held -= entry.bytes;
        Some(entry)
    }

    fn trim(&mut self) -> Vec<Entry> {
        let mut evicted = Vec::new();
        while self.held > LIMIT.load(Relaxed)
            && self.entries.len() > LEAST_PAGES
            && let Some((_, key)) = self.by_use.pop_first()
        {
            evicted.extend(self.remove(key));
        }
        evicted
    }
}
