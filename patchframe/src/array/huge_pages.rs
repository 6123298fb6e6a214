//! Linux's huge pages, for as long as they come quickly.
//!
//! One usually comes six times as fast as its small pages. It comes ten times as slowly if the
//! kernel must first compact memory, or ask a virtual machine's host for it.

#![allow(unsafe_code)]

use parking_lot::Mutex;
use rayon::prelude::*;
use std::ffi::c_int;
use std::time::{Duration, Instant};

const HUGE_PAGE: usize = 2 << 20;
/// A little longer than as many bytes of small pages take.
const SLOW: Duration = Duration::from_micros(1500);
/// How long small pages are used after a slow huge one.
const PAUSE: Duration = Duration::from_secs(1);

static LAST_SLOW: Mutex<Option<Instant>> = Mutex::new(None);

/// Backs as much of `memory` with huge pages as is worth it. Pages in use stay as they are.
pub fn prefer_huge_pages<T>(memory: &mut [T]) {
    let start = memory.as_mut_ptr().expose_provenance();
    let first = start.next_multiple_of(HUGE_PAGE);
    let pages = (start + size_of_val(memory)).saturating_sub(first) / HUGE_PAGE;
    if pages == 0 || is_paused() {
        return;
    }
    let advise = |page: usize, pages: usize, advice: c_int| {
        let address = std::ptr::with_exposed_provenance_mut(first + page * HUGE_PAGE);
        // SAFETY: the pages lie inside `memory`, and no advice given here changes their contents
        // or their addresses. A refusal costs only speed.
        unsafe { libc::madvise(address, pages * HUGE_PAGE, advice) };
    };
    let comes_quickly = |page: usize| {
        let began = Instant::now();
        advise(page, 1, libc::MADV_POPULATE_WRITE);
        if began.elapsed() > SLOW {
            *LAST_SLOW.lock() = Some(Instant::now());
        }
        !is_paused()
    };
    advise(0, pages, libc::MADV_HUGEPAGE);
    if !(0..pages).into_par_iter().all(comes_quickly) {
        advise(0, pages, libc::MADV_NOHUGEPAGE);
    }
}

fn is_paused() -> bool {
    LAST_SLOW.lock().is_some_and(|at| at.elapsed() < PAUSE)
}
