//! Linux's huge pages, for as long as they come quickly.
//!
//! One usually comes six times as fast as its small pages. It comes ten times as slowly if the
//! kernel must first compact memory, or ask a virtual machine's host for it.

use super::pages::Threads;
use crate::util::parallel::Pooled;
use crate::util::process::PerProcess;
use parking_lot::Mutex;
use rayon::prelude::*;
use std::ffi::c_int;
use std::hint::black_box;
use std::time::{Duration, Instant};

const HUGE_PAGE: usize = 2 << 20;
/// A little longer than as many bytes of small pages take.
const SLOW: Duration = Duration::from_micros(1500);
/// How long small pages are used after a slow huge one.
const PAUSE: Duration = Duration::from_secs(1);

static LAST_SLOW: PerProcess<Mutex<Option<Instant>>> = PerProcess::new();

/// Backs as much of `memory` with huge pages as is worth it, by writing a `blank` to each.
pub fn prefer_huge_pages<T: Send>(memory: &mut [T], blank: fn() -> T, threads: Threads) {
    let first = memory.as_ptr().align_offset(HUGE_PAGE);
    let per_page = HUGE_PAGE / size_of::<T>();
    let len = memory.len().saturating_sub(first) / per_page * per_page;
    if len == 0 || is_paused() {
        return;
    }
    let comes_quickly = |page: &mut [T]| {
        let began = Instant::now();
        page[0] = blank();
        black_box(page);
        if began.elapsed() > SLOW {
            *LAST_SLOW.lock() = Some(Instant::now());
        }
        !is_paused()
    };
    let pages = &mut memory[first..][..len];
    advise(pages, libc::MADV_HUGEPAGE);
    let all_came = match threads {
        Threads::All => pages.par_chunks_mut(per_page).pooled().all(comes_quickly),
        Threads::This => pages.chunks_mut(per_page).all(comes_quickly),
    };
    if !all_came {
        advise(pages, libc::MADV_NOHUGEPAGE);
    }
}

#[allow(unsafe_code)]
fn advise<T>(pages: &mut [T], size: c_int) {
    // SAFETY: the range is that of `pages`, and advice on their size changes neither their
    // contents nor their addresses. A refusal costs only speed.
    unsafe { libc::madvise(pages.as_mut_ptr().cast(), size_of_val(pages), size) };
}

fn is_paused() -> bool {
    LAST_SLOW.lock().is_some_and(|at| at.elapsed() < PAUSE)
}
