//! Files that are read many times, and held open only while there is room.

use super::place;
use super::remote::{Object, Wanted};
use super::slot::{FILES, Lease, MAPPINGS, Permit, Slot};
use crate::error::{Error, Result, ensure, error};
use crate::storage::{Age, Stamp, no_object, sought};
use crate::url::is_url;
use memmap2::Mmap;
use serde::{Deserialize, Serialize};
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

/// How a format gets at a file's bytes.
///
/// Either way, every read first checks the file's size and modification time, so a file that was
/// removed, cut or rewritten since it was opened gives an error. A URL is read in ranges.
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
        ensure!(self == now, Changed, "the file has changed since it was opened");
        Ok(())
    }
}

fn not_a_file() -> Error {
    error!(Format, "expected a file, found a folder or a device")
}

/// A file, or an object at a URL, as it was when first opened.
pub struct DataFile {
    path: PathBuf,
    stamp: Stamp,
    access: FileAccess,
    slot: Slot<Contents>,
    object: Option<Object>,
}

enum Contents {
    Mapped(Mmap),
    Positioned(File),
}

impl DataFile {
    pub fn open(path: &Path, access: FileAccess) -> Result<Self> {
        if is_url(path) {
            return Self::open_url(path, Age::Fresh)?.ok_or_else(|| no_object().in_file(path));
        }
        let stamp = Stamp::of(path).map_err(|error| error.in_file(path))?;
        Ok(Self { path: path.to_owned(), stamp, access, slot: Slot::default(), object: None })
    }

    /// `None` if the store says that there is no such object.
    pub fn open_url(url: &Path, age: Age) -> Result<Option<Self>> {
        let object = Object::find(url, age).map_err(|error| error.in_file(url))?;
        let (access, slot) = (FileAccess::Positioned, Slot::default());
        let stamp = object.as_ref().map(Object::stamp);
        Ok(stamp.map(|stamp| Self { path: url.to_owned(), stamp, access, slot, object }))
    }

    #[cfg(any(feature = "cluster", feature = "zarr"))]
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }

    /// Notes that `range` will soon be read, which matters only to an object.
    pub fn want(&self, range: Range<u64>, wanted: &mut Wanted) {
        self.object.iter().for_each(|object| wanted.add(object, range.clone()));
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
        let checked = match &self.object {
            Some(object) => object.check(),
            None => Stamp::of(&self.path).and_then(|now| self.stamp.expect(now)),
        };
        checked.map_err(|error| error.in_file(&self.path))
    }

    /// Access for one read, after a [`check`](Self::check). Drop it before acquiring another.
    pub fn acquire(&self) -> Result<OpenFile> {
        self.check()?;
        let held = match &self.object {
            Some(object) => Held::Remote(object.clone()),
            None => Held::Local(
                self.slot.acquire_with(|| self.reopen()).map_err(|e| e.in_file(&self.path))?,
            ),
        };
        Ok(OpenFile { held, len: self.len() })
    }

    fn reopen(&self) -> Result<(Contents, Permit)> {
        let permit = FILES.permit();
        let file = File::open(&self.path)?;
        self.stamp.expect(Stamp::of_file(&file.metadata()?).ok_or_else(not_a_file)?)?;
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
    held: Held,
    len: u64,
}

enum Held {
    Local(Lease<Contents>),
    Remote(Object),
}

impl OpenFile {
    pub fn len(&self) -> u64 {
        self.len
    }

    /// The whole file, if it is mapped.
    pub fn mapped(&self) -> Option<&[u8]> {
        let Held::Local(contents) = &self.held else { return None };
        match &**contents {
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
        let contents = match &self.file.held {
            Held::Local(contents) => contents,
            Held::Remote(object) => {
                let count = (self.file.len - at).min(buffer.len() as u64);
                object.read_at(at, &mut buffer[..count as usize]).map_err(io::Error::other)?;
                self.position += count;
                return Ok(count as usize);
            }
        };
        let count = match &**contents {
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
        self.position = sought(to, self.position, self.file.len)?;
        Ok(self.position)
    }
}
