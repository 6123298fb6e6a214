//! Files that are mapped into memory.
//!
//! Touching a page that another program has cut from the file ends the process. When the kernel
//! touches one on our behalf, its call merely fails. So only `FileAccess::Mapped` ever touches a
//! page of a user's file.

#![allow(unsafe_code)]

use memmap2::{MmapOptions, MmapRaw};
use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The most that is mapped at once, which leaves nearly all addresses to the program.
const MOST_BYTES: u64 = if usize::BITS < 64 { 256 << 20 } else { 16 << 40 };

static MAPPED_BYTES: AtomicU64 = AtomicU64::new(0);

pub struct Mapping(MmapRaw);

impl Mapping {
    /// The first `len` bytes of `file`, or `None` if addresses are scarce or the system refuses.
    pub fn new(file: &File, len: u64) -> Option<Self> {
        if len == 0 || MAPPED_BYTES.load(Relaxed).saturating_add(len) > MOST_BYTES || is_limited() {
            return None;
        }
        let mapping = MmapOptions::new().len(len as usize).map_raw_read_only(file).ok()?;
        MAPPED_BYTES.fetch_add(len, Relaxed);
        Some(Self(mapping))
    }

    /// Only for a user who has chosen `FileAccess::Mapped`, or a file that has no name.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: these are the mapping's own bytes. No program can rule out another's write to
        // them during the read itself; `FileAccess` tells users so.
        unsafe { std::slice::from_raw_parts(self.0.as_ptr(), self.0.len()) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        MAPPED_BYTES.fetch_sub(self.0.len() as u64, Relaxed);
    }
}

/// Whether mappings would use up addresses that the program's memory needs, as under `ulimit -v`.
#[cfg(target_os = "linux")]
fn is_limited() -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call only writes to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur != libc::RLIM_INFINITY
}

#[cfg(not(target_os = "linux"))]
fn is_limited() -> bool {
    false
}

#[cfg(target_os = "linux")]
mod gather {
    use super::Mapping;
    use libc::iovec;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    /// The most ranges in one call. They then stay in the processor's cache until it is made.
    const AT_ONCE: usize = 256;

    /// Set once the system has shown that it lacks or forbids the call.
    static IS_REFUSED: AtomicBool = AtomicBool::new(false);

    impl Mapping {
        pub fn can_gather() -> bool {
            !IS_REFUSED.load(Relaxed)
        }

        /// Has the kernel fill `out` with the `len` bytes at each of `starts`, at a fraction of the
        /// cost of a read for each. False if it could not, as when the file has been cut.
        pub fn gather(&self, starts: &[u64], len: usize, out: &mut [u8]) -> bool {
            let Some(last) = self.0.len().checked_sub(len) else { return false };
            let mut ranges = [iovec { iov_base: std::ptr::null_mut(), iov_len: len }; AT_ONCE];
            let process = std::process::id() as libc::pid_t;
            starts.chunks(AT_ONCE).zip(out.chunks_mut(AT_ONCE * len)).all(|(starts, out)| {
                for (range, &start) in ranges.iter_mut().zip(starts) {
                    if start > last as u64 {
                        return false;
                    }
                    let first = self.0.as_mut_ptr().wrapping_add(start as usize);
                    (0..len).step_by(64).for_each(|at| prefetch(first.wrapping_add(at)));
                    range.iov_base = first.cast();
                }
                let to = iovec { iov_base: out.as_mut_ptr().cast(), iov_len: out.len() };
                // SAFETY: the call copies within this process. It reads ranges of the mapping,
                // failing at a page that is gone, and writes no more than `out`.
                let copied = unsafe {
                    libc::process_vm_writev(process, ranges.as_ptr(), starts.len() as _, &to, 1, 0)
                };
                if copied < 0
                    && std::io::Error::last_os_error().raw_os_error() != Some(libc::EFAULT)
                {
                    IS_REFUSED.store(true, Relaxed);
                }
                copied == out.len() as isize
            })
        }
    }

    #[cfg(target_arch = "x86_64")]
    fn prefetch(address: *const u8) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has this instruction, which faults at no address.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn prefetch(_: *const u8) {}
}

#[cfg(not(target_os = "linux"))]
impl Mapping {
    pub fn can_gather() -> bool {
        false
    }

    pub fn gather(&self, _: &[u64], _: usize, _: &mut [u8]) -> bool {
        false
    }
}
