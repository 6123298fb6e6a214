//! What a read may use besides its item, and the count of what it did.

use super::cache::Step;
use super::{ChunkCache, Reader};
use crate::array::{Fill, Run, Target};
use crate::error::Result;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What one read may use besides the item. A reader of other items passes it on.
#[derive(Clone, Copy)]
pub struct ReadContext<'a> {
    /// What stands in for samples that were never recorded. Without it, a gap is an error.
    pub gap_fill: Option<&'a Fill>,
    pub cache: &'a ChunkCache,
    /// Where this read lies in a plan that the cache knows.
    pub step: Option<Step>,
    pub tally: Option<&'a Tally>,
}

/// The work of one thread's reads.
#[derive(Default)]
pub struct Tally {
    pub bytes_read: AtomicU64,
    pub chunks_decoded: AtomicU64,
    pub cache_hits: AtomicU64,
    pub chunk_wait_nanos: AtomicU64,
}

impl Default for ReadContext<'_> {
    fn default() -> Self {
        Self { gap_fill: None, cache: ChunkCache::global(), step: None, tally: None }
    }
}

impl ReadContext<'_> {
    pub fn count(&self, counter: impl FnOnce(&Tally) -> &AtomicU64, amount: u64) {
        if let Some(tally) = self.tally {
            counter(tally).fetch_add(amount, Relaxed);
        }
    }

    /// Reads, and counts the bytes unless the reader got them from items that counted their own.
    pub fn read_counted(
        &self,
        reader: &dyn Reader,
        region: &[Run],
        out: &mut Target<'_>,
    ) -> Result {
        let counted = || {
            self.tally.map(|tally| tally.bytes_read.load(Relaxed) + tally.cache_hits.load(Relaxed))
        };
        let before = counted();
        reader.read(region, out, self)?;
        if counted() == before {
            self.count(|tally| &tally.bytes_read, out.byte_len() as u64);
        }
        Ok(())
    }
}
