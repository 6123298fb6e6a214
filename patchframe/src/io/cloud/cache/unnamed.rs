//! Blocks in a file with no name, which is one process's own.

use super::positioned::{read_at, write_at};
use super::{BLOCK, BlockKey, Blocks};
use crate::error::{Error, Result};
use crate::util::process::PerProcess;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub struct Unnamed {
    folder: PathBuf,
    most_slots: u64,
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
}

#[derive(Clone, Copy)]
struct CacheState {
    slot: u64,
    written_at: u64,
    used_at: u64,
}

impl Unnamed {
    pub fn new(folder: &Path, bytes: u64) -> Result<Self> {
        let (file, state) = Default::default();
        let blocks = Self { folder: folder.into(), most_slots: bytes / BLOCK, file, state };
        blocks.file()?;
        Ok(blocks)
    }

    fn file(&self) -> Result<&File> {
        let Self { folder, file, .. } = self;
        let refused = |cause: io::Error| {
            Error::from(io::Error::from(cause.kind())).about("the disk cache").in_file(folder)
        };
        let file = file.get_or_init(|| tempfile::tempfile_in(folder).map_err(refused));
        file.as_ref().map_err(Error::clone)
    }
}

impl Blocks for Unnamed {
    fn count(&self) -> u64 {
        self.state.lock().slots
    }

    fn holds(&self, key: BlockKey) -> bool {
        self.state.lock().touch(key).is_some()
    }

    fn read(&self, key: BlockKey, at: u64, out: &mut [u8]) -> Result<bool> {
        let Some(before) = self.state.lock().touch(key) else { return Ok(false) };
        read_at(self.file()?, out, before.slot * BLOCK + at)?;
        // The slot may have passed to another block in the meantime.
        let after = self.state.lock().held.get(&key).copied();
        Ok(after.is_some_and(|after| after.written_at == before.written_at))
    }

    fn keep(&self, key: BlockKey, block: &[u8]) {
        let Ok(file) = self.file() else { return };
        let Some(slot) = self.state.lock().vacate(key, self.most_slots) else { return };
        let written = write_at(file, block, slot * BLOCK);
        let mut state = self.state.lock();
        match written {
            Ok(()) => state.fill(slot, key),
            // Reads go on, through the slots that there was room for.
            Err(cause) if !state.is_full => {
                log::warn!("the disk cache has stopped growing: {cause}");
                state.is_full = true;
            }
            Err(_) => {}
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
