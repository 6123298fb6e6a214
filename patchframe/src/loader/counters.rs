//! Counters that say why loading is slow.

use crate::source::Tally;
use indicatif::HumanBytes;
use std::fmt;
use std::time::Duration;

/// What a loader has done for the batches that it has delivered, over all epochs.
///
/// If [`waiting`](Self::waiting) is small beside your epoch, loading is not what limits you. If
/// far more chunks are decoded than the files hold, enlarge the cache or shuffle by chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// The batches delivered, failed ones included.
    pub batches: u64,
    /// The rows in those that did not fail.
    pub rows: u64,
    /// The bytes of samples taken from sources, counted after decoding. Cache hits add none.
    pub bytes_read: u64,
    /// How often a chunk was decoded.
    pub chunks_decoded: u64,
    /// How often a chunk was found in the cache instead.
    pub cache_hits: u64,
    /// How long your code waited for batches.
    pub waiting: Duration,
    /// How long the workers spent on batches, summed over the workers.
    pub working: Duration,
    /// The part of that in which a worker waited for a chunk that another was decoding.
    pub waiting_for_chunks: Duration,
}

impl Counters {
    pub(super) fn of_batch(rows: usize, tally: Tally, working: Duration) -> Self {
        Self {
            batches: 1,
            rows: rows as u64,
            bytes_read: tally.bytes_read.into_inner(),
            chunks_decoded: tally.chunks_decoded.into_inner(),
            cache_hits: tally.cache_hits.into_inner(),
            waiting: Duration::ZERO,
            working,
            waiting_for_chunks: Duration::from_nanos(tally.chunk_wait_nanos.into_inner()),
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.batches += other.batches;
        self.rows += other.rows;
        self.bytes_read += other.bytes_read;
        self.chunks_decoded += other.chunks_decoded;
        self.cache_hits += other.cache_hits;
        self.waiting += other.waiting;
        self.working += other.working;
        self.waiting_for_chunks += other.waiting_for_chunks;
    }
}

impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { batches, rows, chunks_decoded, cache_hits, waiting, working, .. } = self;
        write!(
            f,
            "{rows} rows in {batches} batches; {} read, {chunks_decoded} chunks decoded, \
             {cache_hits} cache hits; waited {waiting:.2?}, worked {working:.2?}",
            HumanBytes(self.bytes_read)
        )
    }
}
