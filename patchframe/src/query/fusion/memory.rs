//! Shares a query's memory out among its operators.

use datafusion::common::{Result, resources_err};
use datafusion::execution::memory_pool::{
    MemoryConsumer, MemoryLimit, MemoryPool, MemoryReservation,
};
use std::fmt;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

pub static DEFAULT_LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted);
    let total = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    usize::try_from(total / 2).ok().filter(|half| *half > 0).unwrap_or(usize::MAX)
});

/// Gives each operator an equal share, and always one batch. In DataFusion's own pools, a sort that
/// merges its spills takes all that is free, and the query fails when another asks for a little.
#[derive(Debug)]
pub struct Shares {
    limit: usize,
    operators: AtomicUsize,
    reserved: AtomicUsize,
}

impl Shares {
    pub fn new(limit: usize) -> Self {
        Self { limit, operators: 0.into(), reserved: 0.into() }
    }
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

    fn grow(&self, _: &MemoryReservation, bytes: usize) {
        self.reserved.fetch_add(bytes, Relaxed);
    }

    fn shrink(&self, _: &MemoryReservation, bytes: usize) {
        self.reserved.fetch_sub(bytes, Relaxed);
    }

    /// Judged by the reservation, since a grouping needs a little beside the merge of its spills.
    fn try_grow(&self, reservation: &MemoryReservation, bytes: usize) -> Result<()> {
        let (consumer, held) = (reservation.consumer(), reservation.size());
        let share = self.limit / self.operators.load(Relaxed).max(1);
        if takes_a_share(consumer) && held > 0 && held.saturating_add(bytes) > share {
            return resources_err!("{} needs more than its share, {share} bytes", consumer.name());
        }
        self.grow(reservation, bytes);
        Ok(())
    }

    fn reserved(&self) -> usize {
        self.reserved.load(Relaxed)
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
