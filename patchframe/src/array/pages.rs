//! Asks the system for the pages of new memory, many in one call.

#![allow(unsafe_code)]

/// Fewer are not worth a call.
#[cfg(target_os = "linux")]
const LEAST_BYTES: usize = 64 << 10;

/// For memory that is about to be written whole. A fault for each page takes nearly twice as long.
#[cfg(target_os = "linux")]
pub fn prefault<T>(memory: &mut [T]) {
    if size_of_val(memory) >= LEAST_BYTES {
        let start = memory.as_mut_ptr().cast::<u8>();
        // SAFETY: the call reads a constant of the system.
        let before = start.addr() % unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let (first, len) = (start.wrapping_sub(before), before + size_of_val(memory));
        // SAFETY: this advice changes no byte, and each of these pages holds some of `memory`. Where
        // it is refused, as before Linux 5.14, the pages come when they are written.
        unsafe { libc::madvise(first.cast(), len, libc::MADV_POPULATE_WRITE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub fn prefault<T>(_: &mut [T]) {}
