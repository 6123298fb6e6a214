//! The large chunks that each thread has just read from, which stay whatever the cache's size.
//!
//! A thread that takes one part of a picture usually comes back for the next, and decoding it again
//! for each would take time that grows with the square of its size.

use super::cache::Chunk;
use super::chunks::ChunkKey;
use std::sync::{Arc, Weak};

/// Enough for an image and its mask.
const EACH: usize = 2;

thread_local! {
    /// Names a thread for as long as it lives.
    static THREAD: Arc<()> = Arc::default();
}

pub struct Pin {
    thread: Weak<()>,
    pub key: ChunkKey,
    pub chunk: Chunk,
}

#[derive(Default)]
pub struct Pins {
    /// The latest is last.
    pins: Vec<Pin>,
    /// How many passes over many parts are under way. With none, all threads count as one, so that
    /// little stays behind.
    pub passes: usize,
}

impl Pins {
    /// Takes out the pins that make way for this thread's of `key`.
    pub fn make_way(&mut self, key: ChunkKey) -> Vec<Pin> {
        let (thread, is_shared) = (this_thread(), self.passes == 0);
        let is_own = |pin: &Pin| is_shared || pin.thread.ptr_eq(&thread);
        let others = self.pins.iter().filter(|pin| is_own(pin) && pin.key != key).count();
        let mut excess = others.saturating_sub(EACH - 1);
        let goes = |pin: &mut Pin| {
            let is_old = is_own(pin) && pin.key != key && excess > 0;
            excess -= usize::from(is_old);
            is_old || (is_own(pin) && pin.key == key) || pin.thread.strong_count() == 0
        };
        self.pins.extract_if(.., goes).collect()
    }

    pub fn add(&mut self, key: ChunkKey, chunk: &Chunk) {
        self.pins.push(Pin { thread: this_thread(), key, chunk: Arc::clone(chunk) });
    }

    pub fn holds(&self, chunk: &Chunk) -> bool {
        self.pins.iter().any(|pin| Arc::ptr_eq(&pin.chunk, chunk))
    }

    pub fn take_all(&mut self) -> Vec<Pin> {
        std::mem::take(&mut self.pins)
    }
}

fn this_thread() -> Weak<()> {
    THREAD.try_with(Arc::downgrade).unwrap_or_default()
}
