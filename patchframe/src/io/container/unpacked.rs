//! Compressed parts of containers, once they are unpacked. The latest are kept, since a header and
//! each window would otherwise unpack theirs again.

use crate::error::{Error, Result};
use crate::io::mapping::Mapping;
use crate::util::process::PerProcess;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::io::{BufWriter, Read, Seek, Write};
use std::sync::Arc;

/// What may be kept in memory, and in temporary files.
const BUDGETS: [usize; 2] = [256 << 20, (4_u64 << 30).saturating_sub(1) as usize];
/// What the bookkeeping of one part is charged.
const ENTRY_BYTES: usize = 256;

static KEPT: PerProcess<Mutex<Kept>> = PerProcess::new();

/// A container's serial number, and where the part begins in it.
pub type Key = (u64, u64);

pub enum Unpacked {
    InMemory(Vec<u8>),
    /// A file with no name, which nothing else can change.
    OnDisk(Mapping),
}

impl Unpacked {
    /// What `write` writes.
    pub fn collect(on_disk: bool, write: impl FnOnce(&mut dyn Write) -> Result) -> Result<Self> {
        let mut bytes = Vec::new();
        if !on_disk {
            return write(&mut bytes).map(|()| Self::InMemory(bytes));
        }
        let no_room = |cause: std::io::Error| {
            Error::from(cause)
                .about(format_args!("unpacking it in {}", std::env::temp_dir().display()))
        };
        let mut file = tempfile::tempfile().map_err(no_room)?;
        let mut out = BufWriter::with_capacity(1 << 18, &file);
        write(&mut out)?;
        out.flush().map_err(no_room)?;
        drop(out);
        let len = file.stream_position()?;
        if let Some(mapping) = Mapping::new(&file, len) {
            return Ok(Self::OnDisk(mapping));
        }
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(Self::InMemory(bytes))
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::InMemory(bytes) => bytes,
            Self::OnDisk(mapping) => mapping.bytes(),
        }
    }
}

/// Locked while its part is being unpacked.
type Slot = Arc<Mutex<Option<Arc<Unpacked>>>>;

#[derive(Default)]
struct Kept {
    /// Each slot and, once it is full, its pool and when it was last used.
    slots: HashMap<Key, (Slot, Option<(usize, u64)>)>,
    pools: [Pool; 2],
    clock: u64,
}

#[derive(Default)]
struct Pool {
    by_use: BTreeMap<u64, (Key, usize)>,
    held: usize,
}

pub fn is_kept(key: Key) -> bool {
    KEPT.lock().slots.contains_key(&key)
}

/// The part, from `unpack` unless it is kept. Of several threads that ask at once, one unpacks it.
pub fn kept(key: Key, unpack: impl FnOnce() -> Result<Unpacked>) -> Result<Arc<Unpacked>> {
    let slot = Arc::clone(&KEPT.lock().slots.entry(key).or_default().0);
    let mut held = slot.lock();
    let part = match &*held {
        Some(part) => Arc::clone(part),
        None => Arc::new(unpack().inspect_err(|_| KEPT.lock().forget(key))?),
    };
    *held = Some(Arc::clone(&part));
    let evicted = KEPT.lock().note_use(key, &slot, &part);
    // Freed with no lock held.
    drop((held, evicted));
    Ok(part)
}

impl Kept {
    fn forget(&mut self, key: Key) {
        if let Some((_, Some((pool, used_at)))) = self.slots.remove(&key) {
            let pool = &mut self.pools[pool];
            pool.held -= pool.by_use.remove(&used_at).map_or(0, |(_, charge)| charge);
        }
    }

    fn note_use(&mut self, key: Key, slot: &Slot, part: &Unpacked) -> Vec<Slot> {
        self.forget(key);
        self.clock += 1;
        let (number, charge) =
            (usize::from(matches!(part, Unpacked::OnDisk(_))), part.bytes().len() + ENTRY_BYTES);
        self.slots.insert(key, (Arc::clone(slot), Some((number, self.clock))));
        let (pool, mut evicted) = (&mut self.pools[number], Vec::new());
        while pool.held.saturating_add(charge) > BUDGETS[number]
            && let Some((_, (oldest, freed))) = pool.by_use.pop_first()
        {
            pool.held -= freed;
            evicted.extend(self.slots.remove(&oldest).map(|(slot, _)| slot));
        }
        pool.by_use.insert(self.clock, (key, charge));
        pool.held += charge;
        evicted
    }
}
