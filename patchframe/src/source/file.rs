//! Files that are read many times, and held open only while there is room.

use super::slot::{FILES, Lease, MAPPINGS, Permit, Slot};
use crate::error::{Error, Result, ensure, error};
use memmap2::Mmap;
use serde::{Deserialize, Serialize};
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// How a format gets at a file's bytes.
///
/// Either way, every read first checks the file's size and modification time, so a file that was
/// removed, cut or rewritten since it was opened gives an error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FileAccess {
    /// Maps the file into memory, where the system can. This suits local disks.
    ///
    /// If another program cuts the file, or its storage fails, in the very course of a read, the
    /// system ends the process (`SIGBUS`).
    #[default]
    Mapped,
    /// Asks the system for each range, so that every failure is an error. This suits network file
    /// systems, removable disks and files that others may write to.
    Positioned,
}

/// What tells one version of a file from the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub len: u64,
    pub modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(path: &Path) -> Result<Self> {
        Self::from_metadata(&path.metadata()?)
    }

    fn from_metadata(metadata: &Metadata) -> Result<Self> {
        ensure!(metadata.is_file(), Format, "expected a file, found a folder or a device");
        Ok(Self { len: metadata.len(), modified: metadata.modified().ok() })
    }

    /// Fails unless the file is `now` as it was.
    pub fn expect(self, now: Self) -> Result {
        let (before, after) = (self.len, now.len);
        ensure!(
            before == after,
            Changed,
            "the file has changed since it was opened, from {before} bytes to {after}"
        );
        ensure!(self == now, Changed, "the file has changed since it was opened");
        Ok(())
    }
}

/// A file as it was when first opened.
pub struct DataFile {
    path: PathBuf,
    stamp: Stamp,
    access: FileAccess,
    slot: Slot<Contents>,
}

enum Contents {
    Mapped(Mmap),
    Positioned(File),
}

impl DataFile {
    pub fn open(path: &Path, access: FileAccess) -> Result<Self> {
        let stamp = Stamp::of(path).map_err(|error| error.in_file(path))?;
        Ok(Self { path: path.to_owned(), stamp, access, slot: Slot::default() })
    }

    #[cfg(feature = "hdf5")]
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn len(&self) -> u64 {
        self.stamp.len
    }

    /// Fails if the file is gone, or its size or modification time has changed.
    pub fn check(&self) -> Result {
        let now = Stamp::of(&self.path);
        now.and_then(|now| self.stamp.expect(now)).map_err(|error| error.in_file(&self.path))
    }

    /// Access for one read, after a [`check`](Self::check). Drop it before acquiring another.
    pub fn acquire(&self) -> Result<OpenFile> {
        self.check()?;
        let contents = self.slot.acquire_with(|| self.reopen());
        Ok(OpenFile { contents: contents.map_err(|e| e.in_file(&self.path))?, len: self.len() })
    }

    fn reopen(&self) -> Result<(Contents, Permit)> {
        let permit = FILES.permit();
        let file = File::open(&self.path)?;
        self.stamp.expect(Stamp::from_metadata(&file.metadata()?)?)?;
        if self.access == FileAccess::Positioned {
            return Ok((Contents::Positioned(file), permit));
        }
        // Only on Unix does a mapping stop counting as an open file.
        let as_mapping = cfg!(unix).then(|| MAPPINGS.permit());
        let Ok(mapping) = map(&file) else { return Ok((Contents::Positioned(file), permit)) };
        drop(file);
        ensure!(mapping.len() as u64 == self.len(), Changed, "the file is being written to");
        Ok((Contents::Mapped(mapping), as_mapping.unwrap_or(permit)))
    }
}

#[allow(unsafe_code)]
pub fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: the mapping is only read, and only after a check that the file is unchanged. No
    // program can rule out another's write during the read itself; `FileAccess` tells users so.
    unsafe { Mmap::map(file) }
}

/// A file for the length of one read. Any number of threads may read through it.
pub struct OpenFile {
    contents: Lease<Contents>,
    len: u64,
}

impl OpenFile {
    pub fn len(&self) -> u64 {
        self.len
    }

    /// The whole file, if it is mapped.
    pub fn mapped(&self) -> Option<&[u8]> {
        match &*self.contents {
            Contents::Mapped(mapping) => Some(mapping),
            Contents::Positioned(_) => None,
        }
    }

    /// The bytes of `range`: from the mapping if there is one, or else read into `scratch`.
    /// A range past the end is an error, and allocates nothing.
    pub fn bytes<'a>(&'a self, range: Range<u64>, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        let (end, len) = (range.end, self.len);
        ensure!(
            range.start <= end && end <= len,
            Format,
            "the file ends at byte {len}, before {end}"
        );
        if let Some(mapping) = self.mapped() {
            return Ok(&mapping[range.start as usize..end as usize]);
        }
        let count = usize::try_from(end - range.start).unwrap_or(usize::MAX);
        scratch
            .try_reserve(count.saturating_sub(scratch.len()))
            .map_err(|_| error!(Limit, "there is no memory for {count} bytes"))?;
        scratch.resize(count, 0);
        let read = Cursor { file: self, position: range.start }.read_exact(scratch);
        read.map_err(|cause| match cause.kind() {
            io::ErrorKind::UnexpectedEof => error!(Changed, "the file was cut while being read"),
            _ => Error::from(cause),
        })?;
        Ok(scratch)
    }

    /// The file as a stream, for another library's parser.
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { file: self, position: 0 }
    }
}

/// Reads an [`OpenFile`] from a position of its own.
pub struct Cursor<'a> {
    file: &'a OpenFile,
    position: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let at = self.position.min(self.file.len);
        let count = match &*self.file.contents {
            Contents::Mapped(mapping) => (&mapping[at as usize..]).read(buffer)?,
            #[cfg(unix)]
            Contents::Positioned(file) => std::os::unix::fs::FileExt::read_at(file, buffer, at)?,
            #[cfg(windows)]
            Contents::Positioned(file) => {
                std::os::windows::fs::FileExt::seek_read(file, buffer, at)?
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(at) => Some(at),
            SeekFrom::End(by) => self.file.len.checked_add_signed(by),
            SeekFrom::Current(by) => self.position.checked_add_signed(by),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
