//! Large allocations, in huge pages where the system gives those on request.

#![allow(unsafe_code)]

/// An empty vector with room for `len` values, all of which are about to be written.
pub(crate) fn roomy<T>(len: usize) -> Vec<T> {
    let values = Vec::with_capacity(len);
    prefer_huge_pages(&values);
    values
}

/// Faulting in small pages one by one takes longer than filling them. Pages that have been written
/// already stay as they are.
#[cfg(target_os = "linux")]
pub(crate) fn prefer_huge_pages<T>(values: &Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = values.as_ptr().cast::<u8>().cast_mut();
    let before = start.align_offset(HUGE_PAGE);
    let len = (values.capacity() * size_of::<T>()).saturating_sub(before) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        // SAFETY: the range lies inside the vector's allocation, and this advice changes neither
        // its contents nor its mapping. A refusal costs only speed.
        unsafe { libc::madvise(start.wrapping_add(before).cast(), len, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn prefer_huge_pages<T>(_: &Vec<T>) {}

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
