//! Shares a query's memory out among its operators.

use crate::tables::scan::PIECE_ROWS;
use datafusion::common::{Result, resources_err};
use datafusion::execution::disk_manager::DiskManagerBuilder;
use datafusion::execution::memory_pool::{
    MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::prelude::SessionConfig;
use hashbrown::HashMap;
use parking_lot::Mutex;
use std::fmt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The bytes of a thread's memory for each row of a batch.
const ROOM_FOR_A_ROW: usize = 16 << 10;

pub static DEFAULT_LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted);
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    usize::try_from(total / 2).ok().filter(|half| *half > 0).unwrap_or(usize::MAX)
});

/// Holds `limit` bytes, and spills the rest to files in `folder` that only this user can read.
pub fn runtime(limit: usize, folder: Option<&Path>) -> Result<Arc<RuntimeEnv>> {
    let pool = Shares { limit, operators: 0.into(), held: Mutex::default() };
    let disks = DiskManagerBuilder::default().with_max_temp_directory_size(u64::MAX);
    let runtime = RuntimeEnvBuilder::new().with_memory_pool(Arc::new(pool));
    let runtime = runtime.with_disk_manager_builder(disks);
    folder.into_iter().fold(runtime, RuntimeEnvBuilder::with_temp_file_path).build_arc()
}

/// The settings that go with a [`runtime`] in which each thread has so many `bytes`.
pub fn spill_settings(mut config: SessionConfig, bytes: usize) -> SessionConfig {
    // A merge of spills holds a batch of each, so little memory calls for small batches.
    let batch_rows = (bytes / ROOM_FOR_A_ROW).clamp(64, PIECE_ROWS);
    if batch_rows < PIECE_ROWS {
        // A sort that joins batches and cuts them up again counts their text once in each piece.
        config.options_mut().execution.sort_in_place_threshold_bytes = 0;
    }
    config
        .with_batch_size(batch_rows)
        // An exchange between partitions that has two spill files open can wait for ever on the
        // first. With this, each is closed after one batch.
        .set_usize("datafusion.execution.max_spill_file_size_bytes", 1)
        // A merge has a share of its own.
        .with_sort_spill_reservation_bytes(0)
}

/// Gives each operator an equal share, and always one batch. In DataFusion's own pools, a sort that
/// merges its spills takes all that is free, and the query fails when another asks for a little.
#[derive(Debug)]
struct Shares {
    limit: usize,
    operators: AtomicUsize,
    /// By the number of each operator, over all its reservations.
    held: Mutex<HashMap<usize, usize>>,
}

/// A merge of partitions cannot spill, and holds only a batch or two of each.
fn takes_a_share(consumer: &MemoryConsumer) -> bool {
    !consumer.name().starts_with("SortPreservingMerge")
}

impl MemoryPool for Shares {
    fn name(&self) -> &str {
        "shares"
    }

    fn register(&self, consumer: &MemoryConsumer) {
        self.operators.fetch_add(takes_a_share(consumer).into(), Relaxed);
    }

    fn unregister(&self, consumer: &MemoryConsumer) {
        self.operators.fetch_sub(takes_a_share(consumer).into(), Relaxed);
    }

    fn grow(&self, reservation: &MemoryReservation, bytes: usize) {
        *self.held.lock().entry(reservation.consumer().id()).or_default() += bytes;
    }

    fn shrink(&self, reservation: &MemoryReservation, bytes: usize) {
        self.held.lock().entry(reservation.consumer().id()).and_modify(|held| *held -= bytes);
    }

    /// Refuses only an operator's sole reservation. A second one holds the batch at hand, as when a
    /// grouping reads the merge of its spills, and a refusal there would end the query.
    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        let (consumer, held) = (reservation.consumer(), reservation.size());
        // A sort hands its rows to its merge, which adds their keys, and fails if it is refused.
        let shares = if consumer.name().starts_with("ExternalSorterMerge") { 2 } else { 1 };
        let share = (self.limit / self.operators.load(Relaxed).max(1)).saturating_mul(shares);
        let is_sole = || self.held.lock().get(&consumer.id()).is_none_or(|&all| all <= held);
        if takes_a_share(consumer) && held > 0 && held.saturating_add(bytes) > share && is_sole() {
            return resources_err!("{} needs more than its share, {share} bytes", consumer.name());
        }
        self.grow(reservation, bytes);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.held.lock().values().sum()
    }

    fn memory_limit(&self) -> MemoryLimit {
        MemoryLimit::Finite(self.limit)
    }
}

impl fmt::Display for Shares {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes in equal shares", self.limit)
    }
}
