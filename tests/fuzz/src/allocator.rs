//! Stops at an allocation that only a lying header can have asked for.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::backtrace::Backtrace;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Inputs have at most 64 KiB, which deflate can make 64 MiB.
const MOST_BYTES: usize = 256 << 20;
/// zstd can make more, and what it decodes into starts as zeros.
const ZSTD_EXPANSION: usize = 32_768;

/// The size of the input that is being read.
pub static INPUT_BYTES: AtomicUsize = AtomicUsize::new(0);

struct Watched;

#[global_allocator]
static ALLOCATOR: Watched = Watched;

fn watch(bytes: usize, expansion: usize) {
    if bytes > MOST_BYTES && bytes > expansion * INPUT_BYTES.load(Relaxed) {
        eprintln!("an allocation of {bytes} bytes\n{}", Backtrace::force_capture());
        std::process::abort();
    }
}

// SAFETY: each method passes its arguments to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        watch(layout.size(), 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        watch(layout.size(), 2 * ZSTD_EXPANSION);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        watch(bytes, 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.realloc(block, layout, bytes) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}
