//! How large allocations get their memory from the system.

#[cfg(target_os = "linux")]
use super::huge_pages::prefer_huge_pages;
use std::mem::MaybeUninit;

/// An empty vector with room for `len` values, all of which are about to be written.
pub(crate) fn roomy<T: Send>(len: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(len);
    prefer_huge_pages(values.spare_capacity_mut(), MaybeUninit::zeroed);
    values
}

/// Zeros, all of which are about to be overwritten.
pub(crate) fn zeros(len: usize) -> Vec<u32> {
    let mut values = vec![0; len];
    prefer_huge_pages(&mut values, || 0);
    values
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T], _: fn() -> T) {}

/// Makes the allocator keep freed blocks of up to 31 MiB for reuse.
///
/// glibc hands free memory back to the system once it passes twice the largest block freed so far,
/// so batches that come and go would be faulted in again and again. This block is never touched.
pub(crate) fn keep_freed_blocks() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    if cfg!(target_env = "gnu") {
        ONCE.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20))));
    }
}
