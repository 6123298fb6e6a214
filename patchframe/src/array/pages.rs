//! How large allocations get their memory from the system.

#[cfg(target_os = "linux")]
use super::huge_pages::prefer_huge_pages;
use crate::error::{Result, ensure};
use indicatif::HumanBytes;
use std::fmt::Display;
use std::mem::MaybeUninit;

/// The largest block that glibc can be made to keep for reuse.
const KEPT_BYTES: usize = 31 << 20;

/// Which threads wait for new memory.
pub(super) enum Threads {
    All,
    This,
}

/// Refuses `count` things of `bytes` each if the system would not grant so much at once.
///
/// A failed allocation ends the process, and the system grants each column of a table that it could
/// never hold. So work whose size does not follow from its input's asks here first.
pub(crate) fn check_room(count: usize, bytes: usize, things: impl Display) -> Result {
    let (total, mut trial) = (count.saturating_mul(bytes), Vec::<u8>::new());
    let has_room = total <= KEPT_BYTES || trial.try_reserve_exact(total).is_ok();
    // An allocation that nothing uses may be compiled away, and is then taken to succeed.
    std::hint::black_box(&mut trial);
    let total = HumanBytes(total as u64);
    ensure!(has_room, Limit, "there is no memory for {count} {things}, which take {total}");
    Ok(())
}

/// An empty vector with room for `len` values, all of which are about to be written.
pub(crate) fn roomy<T: Send>(len: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(len);
    prefer_huge_pages(values.spare_capacity_mut(), MaybeUninit::zeroed, Threads::All);
    values
}

/// Zeros, all of which are about to be overwritten.
pub(crate) fn zeros(len: usize) -> Vec<u32> {
    let mut values = vec![0; len];
    prefer_huge_pages(&mut values, || 0, Threads::All);
    values
}

/// Readies the room in a new batch, if it is large enough to be new memory every time.
pub(crate) fn ready_batch<T: Send>(batch: &mut Vec<T>) {
    if batch.capacity() * size_of::<T>() > KEPT_BYTES {
        // Rayon's threads may all be waiting for this batch.
        prefer_huge_pages(batch.spare_capacity_mut(), MaybeUninit::zeroed, Threads::This);
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T], _: fn() -> T, _: Threads) {}

/// Makes the allocator keep freed blocks of up to [`KEPT_BYTES`] for reuse.
///
/// glibc hands free memory back to the system once it passes twice the largest block freed so far,
/// so batches that come and go would be faulted in again and again. This block is never touched.
pub(crate) fn keep_freed_blocks() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    if cfg!(target_env = "gnu") {
        ONCE.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(KEPT_BYTES))));
    }
}
