//! State that a forked child starts afresh.
//!
//! A child has only the thread that forked it. So the threads of an inherited pool never work, an
//! inherited lock may never be released, and an inherited file is still the parent's too.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// Differs between a process and those that it was forked from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Process(u32);

impl Process {
    /// Counts forks, since asking the system for an id would be too slow for every read.
    #[cfg(target_os = "linux")]
    pub fn current() -> Self {
        use std::sync::atomic::Ordering::{Relaxed, Release};
        use std::sync::atomic::{AtomicBool, AtomicU32};
        static FORKS: AtomicU32 = AtomicU32::new(0);
        static IS_COUNTING: AtomicBool = AtomicBool::new(false);
        extern "C" fn count() {
            FORKS.fetch_add(1, Relaxed);
        }
        // Threads that race here count each fork more than once, which does no harm.
        if !IS_COUNTING.load(Acquire) {
            // SAFETY: `count` only adds to an atomic, which a new child may do.
            let code = unsafe { libc::pthread_atfork(None, None, Some(count)) };
            IS_COUNTING.store(code == 0, Release);
        }
        Self(FORKS.load(Relaxed))
    }

    #[cfg(not(target_os = "linux"))]
    pub fn current() -> Self {
        Self(std::process::id())
    }
}

/// A `T` that is its default in each process. A child neither uses nor drops its parent's.
pub struct PerProcess<T>(AtomicPtr<(Process, T)>, PhantomData<T>);

impl<T> PerProcess<T> {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(std::ptr::null_mut()), PhantomData)
    }
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self::new()
    }
}

// `Send` as well, since one thread may make the value and another drop it.
impl<T: Default + Send> Deref for PerProcess<T> {
    type Target = T;

    fn deref(&self) -> &T {
        let process = Process::current();
        loop {
            let known = self.0.load(Acquire);
            // SAFETY: a pointer here is from a box, which only dropping `self` frees.
            if let Some((_, value)) = unsafe { known.as_ref() }.filter(|it| it.0 == process) {
                return value;
            }
            let fresh = Box::into_raw(Box::new((process, T::default())));
            if self.0.compare_exchange(known, fresh, AcqRel, Acquire).is_err() {
                // SAFETY: the box is from above, and was shared with nobody.
                drop(unsafe { Box::from_raw(fresh) });
            }
        }
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let known = *self.0.get_mut();
        // SAFETY: a pointer here is from a box, and nothing borrows from `self` any more.
        unsafe {
            if known.as_ref().is_some_and(|it| it.0 == Process::current()) {
                drop(Box::from_raw(known));
            }
        }
    }
}
