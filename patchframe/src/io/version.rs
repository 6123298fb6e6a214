//! What tells a file on a disk from a later version of it, while a process runs.

use super::place;
use super::storage::{Age, Stamp};
use crate::error::{Error, Result, ensure, error};
use crate::util::url::is_url;
use parking_lot::Mutex;
use std::fs::{File, Metadata};
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;
use std::time::UNIX_EPOCH;
use zlib_rs::crc32::crc32;

/// The most bytes of a file that are compared when only its attributes seem to have changed.
const SAMPLE_BYTES: usize = 4096;

impl Stamp {
    pub fn of(path: &Path) -> Result<Self> {
        place::stamp(path, Age::Recent)?.ok_or_else(not_a_file)
    }

    /// `None` for a folder or a device.
    pub fn of_file(metadata: &Metadata) -> Option<Self> {
        let age = metadata.modified().ok().map(|time| {
            time.duration_since(UNIX_EPOCH).unwrap_or_else(|earlier| earlier.duration()).as_nanos()
        });
        metadata.is_file().then_some(Self { len: metadata.len(), version: age })
    }

    /// Fails unless the file is `now` as it was.
    pub fn expect(self, now: Self) -> Result {
        let (before, after) = (self.len, now.len);
        ensure!(
            before == after,
            Changed,
            "the file has changed since it was opened, from {before} bytes to {after}"
        );
        if self == now { Ok(()) } else { Err(changed()) }
    }
}

fn changed() -> Error {
    error!(Changed, "the file has changed since it was opened")
}

fn not_a_file() -> Error {
    error!(Format, "expected a file, found a folder or a device")
}

fn stamp_of(metadata: &Metadata) -> Result<Stamp> {
    Stamp::of_file(metadata).ok_or_else(not_a_file)
}

/// What a program cannot set back, as `cp -p` does a modification time. It is never saved, since
/// no copy of a file shares it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Status {
    /// When the file or its attributes last changed, in nanoseconds.
    changed_at: i64,
    inode: u64,
    links: u32,
    /// The permissions, the owner and the group.
    rights: [u32; 3],
}

impl Status {
    #[cfg(unix)]
    fn of(file: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self {
            changed_at: file.ctime().wrapping_mul(1_000_000_000).wrapping_add(file.ctime_nsec()),
            inode: file.ino(),
            links: file.nlink() as u32,
            rights: [file.mode(), file.uid(), file.gid()],
        }
    }

    #[cfg(not(unix))]
    fn of(_: &Metadata) -> Self {
        Self::default()
    }
}

/// A file as it was when it was first looked at.
pub struct Version {
    pub stamp: Stamp,
    first: Status,
    /// The latest status that differs from the first for a harmless reason.
    excused: Mutex<Option<Box<Status>>>,
    /// The first bytes that were read, by their place and checksum.
    sample: OnceLock<(Range<u64>, u32)>,
}

impl Version {
    pub fn of(path: &Path) -> Result<Self> {
        let metadata = path.metadata()?;
        let (stamp, first) = (stamp_of(&metadata)?, Status::of(&metadata));
        Ok(Self { stamp, first, excused: Mutex::default(), sample: OnceLock::new() })
    }

    /// Notes bytes that this version holds from byte `at`.
    pub fn note(&self, at: u64, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min(SAMPLE_BYTES)];
        self.sample.get_or_init(|| (at..at + bytes.len() as u64, crc32(0, bytes)));
    }

    /// Fails unless `path` leads to this version.
    pub fn check_path(&self, path: &Path) -> Result {
        self.check(&path.metadata()?, |at, bytes| read_exact_at(&File::open(path)?, at, bytes))
    }

    /// Fails unless `file` holds this version. The system marks a file before it changes any byte,
    /// so success vouches for all that was read before.
    pub fn check_open(&self, file: &File) -> Result {
        self.check(&file.metadata()?, |at, bytes| read_exact_at(file, at, bytes))
    }

    fn check(&self, metadata: &Metadata, read: impl FnOnce(u64, &mut [u8]) -> Result) -> Result {
        self.stamp.expect(stamp_of(metadata)?)?;
        let now = Status::of(metadata);
        if now == self.first {
            return Ok(());
        }
        let last = self.excused.lock().as_deref().copied().unwrap_or(self.first);
        // A file that is removed or replaced while it is open keeps its bytes.
        if now == last || (now.inode == last.inode && now.links == 0 && last.links > 0) {
            return Ok(());
        }
        // `chmod`, `chown` and `ln` mark a file too, and some file systems renumber their files.
        let is_explained = now.changed_at == last.changed_at
            || (now.inode == last.inode && (now.links, now.rights) != (last.links, last.rights));
        if !is_explained {
            return Err(changed());
        }
        if let Some((place, checksum)) = self.sample.get() {
            let mut bytes = vec![0; (place.end - place.start) as usize];
            read(place.start, &mut bytes)?;
            if crc32(0, &bytes) != *checksum {
                return Err(changed());
            }
        }
        *self.excused.lock() = Some(Box::new(now));
        Ok(())
    }
}

/// A file or an object that a user's source reads, as it was at first.
pub enum Original {
    File(Version),
    Object(Stamp),
}

impl Original {
    pub fn of(path: &Path) -> Result<Self> {
        if is_url(path) {
            Stamp::of(path).map(Self::Object)
        } else {
            Version::of(path).map(Self::File)
        }
    }

    pub fn check(&self, path: &Path) -> Result {
        match self {
            Self::File(version) => version.check_path(path),
            Self::Object(stamp) => stamp.expect(Stamp::of(path)?),
        }
    }
}

/// Fills `out` from byte `at` of a file that was long enough when it was opened.
pub fn read_exact_at(file: &File, mut at: u64, mut out: &mut [u8]) -> Result {
    while !out.is_empty() {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(file, out, at);
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(file, out, at);
        match count {
            Ok(0) => return Err(error!(Changed, "the file was cut while being read")),
            Ok(count) => (at, out) = (at + count as u64, &mut out[count..]),
            Err(cause) if cause.kind() == std::io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause.into()),
        }
    }
    Ok(())
}
