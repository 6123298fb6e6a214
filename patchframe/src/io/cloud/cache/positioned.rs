//! Reads and writes that need no cursor, so that threads and processes can share a file.

use std::fs::File;
use std::io;

#[cfg(unix)]
pub fn read_at(file: &File, out: &mut [u8], at: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, out, at)
}

#[cfg(unix)]
pub fn write_at(file: &File, bytes: &[u8], at: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, at)
}

#[cfg(windows)]
pub fn read_at(file: &File, out: &mut [u8], at: u64) -> io::Result<()> {
    let count = std::os::windows::fs::FileExt::seek_read(file, out, at)?;
    if count == out.len() { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

#[cfg(windows)]
pub fn write_at(file: &File, bytes: &[u8], at: u64) -> io::Result<()> {
    let count = std::os::windows::fs::FileExt::seek_write(file, bytes, at)?;
    if count == bytes.len() { Ok(()) } else { Err(io::ErrorKind::WriteZero.into()) }
}
