//! The process-wide bound on live handles, and the slots that hold one only while there is room.

use crate::error::{Result, ensure};
use crate::limits;
use crate::util::process::{PerProcess, Process};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, fence};
use std::sync::{Arc, Weak};

/// Half of the lowest process limit in common use.
const DEFAULT_OPEN_FILES: usize = 64;

/// Handles that hold a file descriptor.
pub static FILES: Pool = Pool::new(DEFAULT_OPEN_FILES);
/// Mappings, whose descriptors are closed.
pub static MAPPINGS: Pool = Pool::new(limits::MAPPED_FILES);

thread_local! {
    /// How many handles of [`FILES`] this thread is using.
    static IN_USE: Arc<AtomicUsize> = Arc::default();
}

/// Sets how many files the sources of this process may hold open at once. The default is 64.
///
/// The least recently used idle file is closed to make room, and reopened when it is next read.
/// If every file is in use, a read waits its turn. Only a read that needs a second file while it
/// holds a first never waits, since that could last for ever; it may pass the limit.
///
/// ```
/// use patchframe::source::{open_file_count, open_file_limit, set_open_file_limit};
///
/// set_open_file_limit(16)?;
/// assert!(open_file_count() <= open_file_limit());
/// # Ok::<(), patchframe::Error>(())
/// ```
///
/// # Errors
/// If `limit` is zero.
pub fn set_open_file_limit(limit: usize) -> Result {
    ensure!(limit > 0, InvalidArgument, "the limit of open files must be 1 or more");
    let mut state = FILES.state.lock();
    FILES.limit.store(limit, Relaxed);
    while state.live > limit && close_one(&mut state) {}
    FILES.changed.notify_all();
    Ok(())
}

/// The limit that [`set_open_file_limit`] sets.
pub fn open_file_limit() -> usize {
    FILES.limit.load(Relaxed)
}

/// How many files the sources of this process hold open now.
pub fn open_file_count() -> usize {
    FILES.state.lock().live
}

/// Counts one kind of handle, and closes idle ones to stay within a limit.
pub struct Pool {
    limit: AtomicUsize,
    state: PerProcess<Mutex<State>>,
    changed: PerProcess<Condvar>,
    waiting: AtomicUsize,
    /// How many permits have ever been given.
    tickets: AtomicU64,
}

#[derive(Default)]
struct State {
    /// The permits that are out.
    live: usize,
    /// The filled slots, by the ticket of their permit.
    slots: BTreeMap<u64, Weak<dyn Close>>,
    /// The ticket from which the search for an idle slot goes on.
    hand: u64,
}

impl Pool {
    const fn new(limit: usize) -> Self {
        Self {
            limit: AtomicUsize::new(limit),
            state: PerProcess::new(),
            changed: PerProcess::new(),
            waiting: AtomicUsize::new(0),
            tickets: AtomicU64::new(0),
        }
    }

    /// The right to one handle, once there is room for it.
    pub fn permit(&'static self) -> Permit {
        let may_wait = self.is_files() && IN_USE.try_with(|held| held.load(Relaxed)) == Ok(0);
        let mut state = self.state.lock();
        if state.live >= self.limit.load(Relaxed) {
            self.waiting.fetch_add(1, Relaxed);
            // With the fence in `Use::drop`: either we see its slot idle, or it sees us waiting.
            fence(SeqCst);
            while state.live >= self.limit.load(Relaxed) {
                match close_one(&mut state) {
                    true => {}
                    false if may_wait => self.changed.wait(&mut state),
                    false => break,
                }
            }
            self.waiting.fetch_sub(1, Relaxed);
        }
        state.live += 1;
        let ticket = self.tickets.fetch_add(1, Relaxed) + 1;
        Permit { pool: self, ticket, process: Process::current() }
    }

    /// Notes in `last_use` that a handle is used now, and tells whether so many others have been
    /// opened since its last use that it would have been closed by now.
    pub fn is_too_late(&self, last_use: &AtomicU64) -> bool {
        let now = self.tickets.load(Relaxed) + 1;
        let last = last_use.swap(now, Relaxed);
        last > 0 && now.saturating_sub(last) > self.limit.load(Relaxed) as u64
    }

    fn is_files(&self) -> bool {
        std::ptr::eq(self, &FILES)
    }
}

/// Closes an idle handle, passing once over those used since the last search.
fn close_one(state: &mut MutexGuard<'_, State>) -> bool {
    let turn = || state.slots.range(state.hand..).chain(state.slots.range(..state.hand));
    let idle = [true, false].into_iter().find_map(|spare_recent| {
        turn().find_map(|(&at, slot)| Some((at, slot.upgrade()?.take_if_idle(spare_recent)?)))
    });
    let Some((ticket, handle)) = idle else { return false };
    state.hand = ticket;
    // Closing may be slow, and returning the permit takes the lock.
    MutexGuard::unlocked(state, || drop(handle));
    true
}

/// One handle's share of a pool's limit.
pub struct Permit {
    pool: &'static Pool,
    ticket: u64,
    process: Process,
}

impl Drop for Permit {
    fn drop(&mut self) {
        if self.process != Process::current() {
            return;
        }
        let mut state = self.pool.state.lock();
        state.live -= 1;
        state.slots.remove(&self.ticket);
        self.pool.changed.notify_all();
    }
}

/// The handle is dropped first, so that its permit outlives it.
struct Opened<T> {
    handle: T,
    permit: Permit,
}

struct Place<T> {
    held: Mutex<Option<Arc<Opened<T>>>>,
    recent: AtomicBool,
}

trait Close: Send + Sync {
    /// The handle, unless it is in use or is spared for having been used since the last call.
    fn take_if_idle(&self, spare_recent: bool) -> Option<Arc<dyn Send + Sync>>;
}

impl<T: Send + Sync + 'static> Close for Place<T> {
    fn take_if_idle(&self, spare_recent: bool) -> Option<Arc<dyn Send + Sync>> {
        if self.recent.swap(false, Relaxed) && spare_recent {
            return None;
        }
        Some(self.held.lock().take_if(|held| Arc::strong_count(held) == 1)?)
    }
}

/// A place for one handle, such as a file or another library's reader of one. The handle is
/// closed when its room is needed or the slot is dropped, and opened again on demand.
///
/// A forked child opens its own, since an inherited file shares its position with the parent's.
pub struct Slot<T>(PerProcess<Owner<T>>);

struct Owner<T>(Arc<Place<T>>);

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self(PerProcess::new())
    }
}

impl<T> Default for Owner<T> {
    fn default() -> Self {
        Self(Arc::new(Place { held: Mutex::new(None), recent: AtomicBool::new(false) }))
    }
}

impl<T> Drop for Owner<T> {
    fn drop(&mut self) {
        // Emptied here, because the pool may be the place's last owner while it holds its lock.
        let held = self.0.held.lock().take();
        drop(held);
    }
}

impl<T: Send + Sync + 'static> Slot<T> {
    /// The handle, from `open` if the slot is empty. It counts as one open file.
    ///
    /// Drop the lease before taking another, or the limit may be passed.
    pub fn acquire(&self, open: impl FnOnce() -> Result<T>) -> Result<Lease<T>> {
        self.acquire_with(|| {
            let permit = FILES.permit();
            let _opening = Use::of(&FILES);
            Ok((open()?, permit))
        })
    }

    /// Like [`acquire`](Self::acquire), for a handle that brings its own permit.
    pub fn acquire_with(&self, open: impl FnOnce() -> Result<(T, Permit)>) -> Result<Lease<T>> {
        let Owner(place) = &*self.0;
        place.recent.store(true, Relaxed);
        let present = place.held.lock().clone();
        let held = match present {
            Some(held) => held,
            None => {
                let (handle, permit) = open()?;
                let opened = Arc::new(Opened { handle, permit });
                let listed = Arc::downgrade(place);
                opened.permit.pool.state.lock().slots.insert(opened.permit.ticket, listed);
                // If another thread was quicker, ours is closed again.
                let mut held = place.held.lock();
                Arc::clone(held.get_or_insert_with(|| Arc::clone(&opened)))
            }
        };
        Ok(Lease { _use: Use::of(held.permit.pool), held })
    }
}

/// A handle in use, which stays open until this is dropped.
pub struct Lease<T> {
    held: Arc<Opened<T>>,
    /// Dropped second, when the slot is already idle.
    _use: Use,
}

impl<T> Lease<T> {
    /// A handle that counts as one open file, and is closed as soon as this is dropped.
    pub fn once(open: impl FnOnce() -> Result<T>) -> Result<Self> {
        let (permit, _use) = (FILES.permit(), Use::of(&FILES));
        Ok(Self { held: Arc::new(Opened { handle: open()?, permit }), _use })
    }
}

impl<T> Deref for Lease<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.held.handle
    }
}

/// Counts a file as in use by the thread that made this, and wakes waiting threads after it.
struct Use(Option<Arc<AtomicUsize>>);

impl Use {
    fn of(pool: &Pool) -> Self {
        let count = pool.is_files().then(|| IN_USE.try_with(Arc::clone).ok()).flatten();
        Self(count.inspect(|count| _ = count.fetch_add(1, Relaxed)))
    }
}

impl Drop for Use {
    fn drop(&mut self) {
        let Some(count) = &self.0 else { return };
        count.fetch_sub(1, Relaxed);
        fence(SeqCst);
        if FILES.waiting.load(Relaxed) > 0 {
            let _state = FILES.state.lock();
            FILES.changed.notify_all();
        }
    }
}
