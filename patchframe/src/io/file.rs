//! Files that are read many times, and held open only while there is room.

use super::container::{Inside, Member, Unpacked, no_member};
use super::local_file::{LocalFile, Reading};
use super::mapping::Mapping;
use super::remote::{Object, Wanted};
use super::slot::Lease;
use super::storage::{Age, Stamp, no_object, sought};
use crate::error::{Error, Result, ensure, error};
use crate::util::url::is_url;
use serde::{Deserialize, Serialize};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How a format gets at a file's bytes.
///
/// Either way, a file that was removed, cut or rewritten since it was opened gives an error. A URL
/// is read in ranges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FileAccess {
    /// Maps the file into memory, where the system can. This is a little faster, for files on a
    /// local disk that nothing writes to.
    ///
    /// If another program cuts the file, or its storage fails, in the very course of a read, the
    /// system ends the process (`SIGBUS`). A write in the course of a read may go unseen by it.
    Mapped,
    /// Asks the system for each range, and then whether the file is unchanged. Whatever another
    /// program does to the file, a read gives the bytes that were opened or an error.
    #[default]
    Positioned,
}

/// A file, an object at a URL or a member of either, as it was when first opened.
pub struct DataFile(Place);

enum Place {
    Local(Arc<LocalFile>, FileAccess),
    Remote(Object, PathBuf),
    Member(Box<Member>, PathBuf),
}

impl DataFile {
    pub fn open(path: &Path, access: FileAccess) -> Result<Self> {
        if let Some(found) = Self::open_member(path)? {
            return found.ok_or_else(|| no_member().in_file(path));
        }
        if is_url(path) {
            return Self::open_object(path, Age::Fresh)?.ok_or_else(|| no_object().in_file(path));
        }
        Ok(Self(Place::Local(LocalFile::new(path).map_err(|error| error.in_file(path))?, access)))
    }

    /// `None` if the store says that there is no such object.
    #[cfg(feature = "zarr")]
    pub fn open_url(url: &Path, age: Age) -> Result<Option<Self>> {
        Self::open_member(url)?.map_or_else(|| Self::open_object(url, age), Ok)
    }

    fn open_object(url: &Path, age: Age) -> Result<Option<Self>> {
        let object = Object::find(url, age).map_err(|error| error.in_file(url))?;
        Ok(object.map(|object| Self(Place::Remote(object, url.to_owned()))))
    }

    /// `None` unless `path` leads through a container, and `Some(None)` if that lacks the member.
    pub fn open_member(path: &Path) -> Result<Option<Option<Self>>> {
        let found = Inside::of(path).and_then(|inside| inside.map(|it| it.open()).transpose());
        let file = |member| Self(Place::Member(Box::new(member), path.to_owned()));
        Ok(found.map_err(|error| error.in_file(path))?.map(|member| member.map(file)))
    }

    pub fn stamp(&self) -> Stamp {
        match &self.0 {
            Place::Local(file, _) => file.version.stamp,
            Place::Remote(object, _) => object.stamp(),
            Place::Member(member, _) => member.stamp(),
        }
    }

    /// Whether each read of it is a call to the system, for a file on a disk.
    pub fn is_positioned(&self) -> bool {
        matches!(self.0, Place::Local(_, FileAccess::Positioned))
    }

    /// Notes that `range` will soon be read, which matters only to an object.
    pub fn want(&self, range: Range<u64>, wanted: &mut Wanted) {
        match &self.0 {
            Place::Local(..) => {}
            Place::Remote(object, _) => wanted.add(object, range),
            Place::Member(member, _) => member.want(range, wanted),
        }
    }

    pub fn path(&self) -> &Path {
        match &self.0 {
            Place::Local(file, _) => &file.path,
            Place::Remote(_, path) | Place::Member(_, path) => path,
        }
    }

    pub fn len(&self) -> u64 {
        self.stamp().len
    }

    /// Fails if the file is gone or has changed.
    pub fn check(&self) -> Result {
        let checked = match &self.0 {
            Place::Local(file, _) => file.check(),
            Place::Remote(object, _) => object.check(),
            Place::Member(member, _) => member.check(),
        };
        checked.map_err(|error| error.in_file(self.path()))
    }

    /// Access for one read. Drop it before acquiring another.
    pub fn acquire(&self) -> Result<OpenFile> {
        let whole = |held| OpenFile { held, start: 0, len: self.len() };
        let open = match &self.0 {
            Place::Member(member, _) => member.acquire(),
            Place::Remote(object, _) => {
                object.check().map(|()| whole(Backing::Remote(object.clone())))
            }
            Place::Local(file, access) => {
                match (*access == FileAccess::Mapped).then(|| file.map()).flatten() {
                    Some(mapping) => file.check().map(|()| whole(Backing::Mapped(mapping))),
                    None => file.open().map(Backing::Local).map(whole),
                }
            }
        };
        open.map_err(|error| error.in_file(self.path()))
    }
}

/// A file for the length of one read. Any number of threads may read through it.
pub struct OpenFile {
    held: Backing,
    /// Where it begins in what is held.
    start: u64,
    len: u64,
}

enum Backing {
    Local(Reading),
    Mapped(Lease<Mapping>),
    Remote(Object),
    Unpacked(Arc<Unpacked>),
}

impl From<Arc<Unpacked>> for OpenFile {
    fn from(unpacked: Arc<Unpacked>) -> Self {
        Self { start: 0, len: unpacked.bytes().len() as u64, held: Backing::Unpacked(unpacked) }
    }
}

impl OpenFile {
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Some of its bytes, as a file.
    pub fn part(self, range: Range<u64>) -> Result<Self> {
        self.check_holds(range.clone())?;
        Ok(Self { start: self.start + range.start, len: range.end - range.start, ..self })
    }

    /// The whole file, if it is read as [`FileAccess::Mapped`] or has been unpacked.
    pub fn mapped(&self) -> Option<&[u8]> {
        let all = match &self.held {
            Backing::Mapped(mapping) => mapping.bytes(),
            Backing::Unpacked(unpacked) => unpacked.bytes(),
            Backing::Local(_) | Backing::Remote(_) => return None,
        };
        Some(&all[self.start as usize..][..self.len as usize])
    }

    /// The bytes of `range`: from the mapping if there is one, or else read into the start of
    /// `scratch`, which grows if it must. A range past the end is an error, and allocates nothing.
    pub fn bytes<'a>(&'a self, range: Range<u64>, scratch: &'a mut Vec<u8>) -> Result<&'a [u8]> {
        self.check_holds(range.clone())?;
        if let Some(mapping) = self.mapped() {
            return Ok(&mapping[range.start as usize..range.end as usize]);
        }
        let count = usize::try_from(range.end - range.start).unwrap_or(usize::MAX);
        if scratch.len() < count {
            *scratch = bytemuck::try_zeroed_vec(count)
                .map_err(|()| error!(Limit, "there is no memory for {count} bytes"))?;
        }
        self.read_at(range.start, &mut scratch[..count])?;
        Ok(&scratch[..count])
    }

    /// Whether each read is a call to the system, so that a longer one costs little more.
    #[cfg(feature = "flac")]
    pub fn is_local(&self) -> bool {
        matches!(self.held, Backing::Local(_))
    }

    /// What to give [`read_lines`](Self::read_lines) to make many short lines cheap, if anything.
    pub fn gatherer(&self) -> Option<Lease<Mapping>> {
        let Backing::Local(file) = &self.held else { return None };
        file.gatherer()
    }

    /// Fills `out` with lines of one length, which begin at `starts`. There is at least one.
    pub fn read_lines(&self, starts: &[u64], out: &mut [u8], by: Option<&Mapping>) -> Result {
        let (last, len) = (starts.iter().copied().max().unwrap_or(0), out.len() / starts.len());
        self.check_holds(last..last.saturating_add(len as u64))?;
        if let Backing::Local(file) = &self.held {
            let moved =
                (self.start > 0).then(|| Vec::from_iter(starts.iter().map(|at| at + self.start)));
            return file.read_lines(moved.as_deref().unwrap_or(starts), out, by);
        }
        starts.iter().zip(out.chunks_mut(len)).try_for_each(|(&at, line)| self.read_at(at, line))
    }

    /// The file as a stream, for another library's parser.
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { file: self, position: 0 }
    }

    fn check_holds(&self, Range { start, end }: Range<u64>) -> Result {
        let len = self.len;
        ensure!(start <= end && end <= len, Format, "the file ends at byte {len}, before {end}");
        Ok(())
    }

    /// Fills `out` from byte `at`. All of that is in the file.
    fn read_at(&self, at: u64, out: &mut [u8]) -> Result {
        match &self.held {
            Backing::Local(file) => file.read_buffered(self.start + at, out),
            Backing::Remote(object) => object.read_at(self.start + at, out),
            Backing::Mapped(_) | Backing::Unpacked(_) => {
                out.copy_from_slice(&self.mapped().unwrap_or_default()[at as usize..][..out.len()]);
                Ok(())
            }
        }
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
        let count = (self.file.len - at).min(buffer.len() as u64) as usize;
        self.file.read_at(at, &mut buffer[..count]).map_err(io::Error::other::<Error>)?;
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
