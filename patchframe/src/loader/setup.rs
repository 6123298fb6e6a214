//! A loader's settings and what it keeps between epochs, whatever the type of its batches.

use super::fingerprint::Fingerprint;
use super::inputs::Inputs;
use super::order::{ChunkMap, Order, Shuffle};
use super::pool::Ahead;
use super::{Augmentation, Counters, Draw, Rng, Skipped};
use crate::error::{Error, Result};
use crate::schema::internal::{Buffers, Stacker};
use crate::source::ChunkCache;
use crate::util::process::PerProcess;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

const CACHE_BYTES: usize = 512 << 20;
/// More threads than this are rarely what a user wants unasked, since each holds batches.
const MOST_DEFAULT_WORKERS: usize = 16;

#[derive(Clone)]
pub struct Setup {
    pub inputs: Arc<Inputs>,
    pub order: Order,
    pub augmentation: Augmentation,
    pub transforms: usize,
    pub workers: usize,
    pub prefetch: Option<usize>,
    pub cache: Option<ChunkCache>,
    pub skip: bool,
    pub progress: bool,
    /// The first setting that made no sense. It is reported when the loader is used.
    pub fault: Option<Error>,
    pub derived: Arc<Derived>,
    pub buffers: Arc<Buffers>,
    pub history: Arc<Mutex<History>>,
}

/// What follows from the rows and the order, worked out on first use.
#[derive(Default)]
pub struct Derived {
    chunk_map: PerProcess<Mutex<Option<Option<Arc<ChunkMap>>>>>,
    cache: OnceLock<ChunkCache>,
    pub fingerprint: OnceLock<Fingerprint>,
    pub order_digest: OnceLock<String>,
}

#[derive(Default)]
pub struct History {
    pub counters: Counters,
    /// By position, so that a row that fails in every epoch is held once.
    pub skipped: BTreeMap<u32, Skipped>,
}

impl Setup {
    pub fn new(inputs: Inputs, batch_size: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            order: Order::new(inputs.len(), batch_size),
            inputs: Arc::new(inputs),
            augmentation: Augmentation::new(),
            transforms: 0,
            workers: cores.min(MOST_DEFAULT_WORKERS),
            prefetch: None,
            cache: None,
            skip: false,
            progress: false,
            fault: None,
            derived: Arc::default(),
            buffers: Arc::default(),
            history: Arc::default(),
        }
    }

    pub fn check(&self) -> Result {
        self.fault.clone().map_or(Ok(()), Err)
    }

    pub fn rng(&self, epoch: u64, purpose: &str, draw: Draw) -> Rng {
        let rng = |purpose: &str| {
            Rng::new(self.order.seed, epoch, purpose, &self.inputs.subject(draw.row))
        };
        match draw.number {
            0 => rng(purpose),
            number => rng(&format!("{purpose}, draw {number}")),
        }
    }

    pub fn ahead(&self) -> Ahead {
        let each = |batches| self.prefetch.unwrap_or(self.workers.saturating_mul(batches));
        Ahead { usually: each(2), while_quick: each(32) }
    }

    /// The most batches whose memory is kept for reuse.
    pub fn spare_batches(&self) -> usize {
        self.ahead().usually.saturating_add(2)
    }

    pub fn cache(&self) -> &ChunkCache {
        let own = || match self.order.shuffle {
            // The rest is for the batches in flight where one stretch of the shuffle meets the next.
            Shuffle::ByChunk { budget } => ChunkCache::new(budget.saturating_add(budget / 8)),
            Shuffle::None | Shuffle::Full => ChunkCache::new(CACHE_BYTES),
        };
        self.cache.as_ref().unwrap_or_else(|| self.derived.cache.get_or_init(own))
    }

    /// The chunk_map that the order needs, if any. `stacker` can call it off.
    pub fn chunk_map(&self, stacker: &Stacker) -> Result<Option<Arc<ChunkMap>>> {
        let Shuffle::ByChunk { budget } = self.order.shuffle else { return Ok(None) };
        let mut chunk_map = self.derived.chunk_map.lock();
        if chunk_map.is_none() {
            *chunk_map = Some(ChunkMap::take(&self.inputs, budget, stacker)?.map(Arc::new));
        }
        Ok(chunk_map.clone().flatten())
    }
}
