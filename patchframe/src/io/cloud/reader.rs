//! An object as a stream, for other libraries' parsers and for users' sources.

use super::object::Object;
use super::wanted::Wanted;
use crate::error::{Error, Result};
use crate::io::storage::{Age, no_object};
use std::fmt;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

/// Reads an object as a [`File`](std::fs::File) reads a file, for a [`Source`](crate::Source) of
/// your own. It has the cache and the retries of the built-in formats.
///
/// A read fails if the object has changed since it was opened. A clone has its own position.
///
/// ```no_run
/// use patchframe::cloud::ObjectReader;
/// use std::io::{Read, Seek, SeekFrom};
///
/// let (mut object, mut trailer) = (ObjectReader::open("s3://survey/a.raw")?, [0; 16]);
/// object.seek(SeekFrom::End(-16))?;
/// object.read_exact(&mut trailer)?;
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone)]
pub struct ObjectReader {
    object: Object,
    position: u64,
}

impl ObjectReader {
    /// The object at `url`, from its start.
    ///
    /// # Errors
    /// If there is none, or its store refuses or cannot be reached.
    pub fn open(url: impl AsRef<Path>) -> Result<Self> {
        let found = Object::find(url.as_ref(), Age::Fresh).and_then(|it| it.ok_or_else(no_object));
        Ok(Self { object: found.map_err(|error| error.in_file(url))?, position: 0 })
    }

    /// Its size in bytes.
    pub fn size(&self) -> u64 {
        self.object.stamp().len
    }

    /// Starts to fetch ranges that will soon be read, many at once.
    pub fn prefetch(&self, ranges: impl IntoIterator<Item = Range<u64>>) {
        let mut wanted = Wanted::default();
        ranges.into_iter().for_each(|range| wanted.add(&self.object, range));
        wanted.fetch(&|| false);
    }
}

impl Read for ObjectReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.size().saturating_sub(self.position).min(buffer.len() as u64) as usize;
        let read = || self.object.read_at(self.position, &mut buffer[..count]);
        self.object.check().and_then(|()| { read }()).map_err(io::Error::other::<Error>)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for ObjectReader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = crate::io::storage::sought(to, self.position, self.size())?;
        Ok(self.position)
    }
}

impl fmt::Debug for ObjectReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let location = self.object.location();
        write!(f, "ObjectReader({}/{} at {})", location.store.origin, location.key, self.position)
    }
}
