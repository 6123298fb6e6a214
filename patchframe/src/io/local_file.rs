//! One version of a file on a disk. No byte of another version is ever read through it.

use super::mapping::Mapping;
use super::slot::{FILES, Lease, MAPPINGS, Slot};
use super::version::{Version, read_exact_at};
use crate::error::{Result, error};
use parking_lot::Mutex;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// A shorter read fetches at least this much, since a parser soon wants what follows.
const LEAST_BYTES: usize = 4 << 10;
/// That doubles up to this much, while the parser keeps going forward.
const MOST_AHEAD_BYTES: usize = 64 << 10;
/// Mapping a file pays only if it is read again and again.
const READS_BEFORE_MAPPING: u8 = 2;

pub struct LocalFile {
    pub path: PathBuf,
    pub version: Version,
    descriptor: Slot<File>,
    mapping: Slot<Mapping>,
    scattered_reads: AtomicU8,
    last_use: AtomicU64,
}

impl LocalFile {
    pub fn new(path: &Path) -> Result<Arc<Self>> {
        let (descriptor, mapping, scattered_reads, last_use) = Default::default();
        let (path, version) = (path.to_owned(), Version::of(path)?);
        Ok(Arc::new(Self { path, version, descriptor, mapping, scattered_reads, last_use }))
    }

    pub fn check(&self) -> Result {
        self.version.check_path(&self.path)
    }

    pub fn open(self: &Arc<Self>) -> Result<Reading> {
        let mut was_open = true;
        let open = || {
            was_open = false;
            Ok(File::open(&self.path)?)
        };
        // A shuffled loader over many files is not back in time. Closing each file at once is then
        // cheaper than closing it later, and leaves the room to files that are read often.
        let descriptor = match FILES.is_too_late(&self.last_use) {
            true => Lease::once(open)?,
            false => self.descriptor.acquire(open)?,
        };
        // A descriptor that was kept cannot tell that its name has passed to another file.
        if was_open {
            self.check()?;
        }
        Ok(Reading { descriptor, file: Arc::clone(self), ahead: Mutex::default() })
    }

    /// `None` if the file cannot be mapped.
    pub fn map(&self) -> Option<Lease<Mapping>> {
        let map = || {
            let (permit, file) = (FILES.permit(), File::open(&self.path)?);
            let mapping = self.map_from(&file)?;
            // Only on Unix does a mapping stop counting as an open file.
            Ok((mapping, if cfg!(unix) { MAPPINGS.permit() } else { permit }))
        };
        self.mapping.acquire_with(map).ok()
    }

    fn map_from(&self, file: &File) -> Result<Mapping> {
        self.version.check_open(file)?;
        let mapping = Mapping::new(file, self.version.stamp.len);
        mapping.ok_or_else(|| error!(Io, "the file cannot be mapped"))
    }
}

/// A [`LocalFile`] that is open. Each of its reads is of bytes that the file holds, and ends with a
/// check that the file is unchanged.
pub struct Reading {
    descriptor: Lease<File>,
    file: Arc<LocalFile>,
    ahead: Mutex<Ahead>,
}

/// The bytes that the last short read fetched.
#[derive(Default)]
struct Ahead {
    start: u64,
    bytes: Vec<u8>,
}

impl Reading {
    /// For a parser, whose short reads are near one another.
    pub fn read_buffered(&self, at: u64, out: &mut [u8]) -> Result {
        if out.is_empty() || out.len() >= LEAST_BYTES {
            return self.read_lines(&[at], out, None);
        }
        let ahead = &mut *self.ahead.lock();
        let (held, skipped) = (ahead.bytes.len() as u64, at.wrapping_sub(ahead.start));
        if skipped > held || skipped + out.len() as u64 > held {
            let goes_on = skipped < held + LEAST_BYTES as u64;
            let len = if goes_on { 2 * held as usize } else { 0 };
            let len = len.clamp(LEAST_BYTES, MOST_AHEAD_BYTES) as u64;
            let mut bytes = std::mem::take(&mut ahead.bytes);
            bytes.resize(len.min(self.file.version.stamp.len - at) as usize, 0);
            self.read_lines(&[at], &mut bytes, None)?;
            *ahead = Ahead { start: at, bytes };
        }
        out.copy_from_slice(&ahead.bytes[(at - ahead.start) as usize..][..out.len()]);
        Ok(())
    }

    /// What makes many short lines cheap to read, if there is such a thing and it is worth having.
    pub fn gatherer(&self) -> Option<Lease<Mapping>> {
        let LocalFile { mapping, scattered_reads, .. } = &*self.file;
        if scattered_reads.load(Relaxed) < READS_BEFORE_MAPPING {
            scattered_reads.fetch_add(1, Relaxed);
            return None;
        }
        let map = || Ok((self.file.map_from(&self.descriptor)?, MAPPINGS.permit()));
        Mapping::can_gather().then(|| mapping.acquire_with(map).ok()).flatten()
    }

    /// Fills `out` with lines of one length, which begin at `starts`.
    pub fn read_lines(&self, starts: &[u64], out: &mut [u8], by: Option<&Mapping>) -> Result {
        if out.is_empty() {
            return Ok(());
        }
        let (version, len) = (&self.file.version, out.len() / starts.len());
        let mut read = Ok(());
        if !by.is_some_and(|mapping| mapping.gather(starts, len, out)) {
            let mut lines = starts.iter().zip(out.chunks_mut(len));
            read = lines.try_for_each(|(&at, line)| read_exact_at(&self.descriptor, at, line));
        }
        let sound = version.check_open(&self.descriptor).and(read);
        sound.map_err(|error| error.in_file(&self.file.path))?;
        version.note(starts[0], &out[..len]);
        Ok(())
    }
}
