//! The bytes of a table file. They are always copied, so no later change to the file reaches a
//! dataset, and always of one version of the file.

use crate::error::{ErrorKind, Result, ensure};
use crate::io::file::DataFile;
use crate::io::place;
use arrow_buffer::Buffer;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

/// How often a file that changes under a read is read.
const ATTEMPTS: usize = 3;

/// Where the bytes of a file are.
pub trait Fetch: Send + Sync {
    fn len(&self) -> u64;

    /// `range` lies inside the file.
    fn fetch(&self, range: Range<u64>) -> Result<Buffer>;

    /// Fails if the file is no longer the one that was opened.
    fn check(&self) -> Result {
        Ok(())
    }

    /// Notes what will be fetched.
    #[cfg(feature = "parquet")]
    fn foresee(&self, _ranges: Vec<Range<u64>>) {}
}

impl Fetch for Buffer {
    fn len(&self) -> u64 {
        Buffer::len(self) as u64
    }

    fn fetch(&self, Range { start, end }: Range<u64>) -> Result<Buffer> {
        Ok(self.slice_with_length(start as usize, (end - start) as usize))
    }
}

impl Fetch for DataFile {
    fn len(&self) -> u64 {
        DataFile::len(self)
    }

    fn fetch(&self, range: Range<u64>) -> Result<Buffer> {
        let bytes = copied(self.acquire()?.cursor(), range);
        Fetch::check(self).and(bytes)
    }

    fn check(&self) -> Result {
        DataFile::check(self)
    }
}

fn copied(mut file: impl Read + std::io::Seek, range: Range<u64>) -> Result<Buffer> {
    let (len, mut bytes) = ((range.end - range.start) as usize, Vec::new());
    ensure!(bytes.try_reserve_exact(len).is_ok(), Limit, "there is no memory for {len} bytes");
    bytes.resize(len, 0_u8);
    file.seek(std::io::SeekFrom::Start(range.start))?;
    file.read_exact(&mut bytes)?;
    Ok(Buffer::from_vec(bytes))
}

/// A file that is held open, so that it stays the same when another takes its name.
struct Fetched {
    file: parking_lot::Mutex<File>,
    stamp: Option<(u64, Option<SystemTime>)>,
}

impl Fetched {
    fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        Ok(Self { stamp: Self::stamp(&file)?, file: file.into() })
    }

    /// `None` for a pipe.
    fn stamp(file: &File) -> Result<Option<(u64, Option<SystemTime>)>> {
        let metadata = file.metadata()?;
        Ok(metadata.is_file().then(|| (metadata.len(), metadata.modified().ok())))
    }
}

impl Fetch for Fetched {
    fn len(&self) -> u64 {
        self.stamp.map_or(0, |stamp| stamp.0)
    }

    fn fetch(&self, range: Range<u64>) -> Result<Buffer> {
        let bytes = copied(&*self.file.lock(), range);
        self.check().and(bytes)
    }

    fn check(&self) -> Result {
        let is_same = Self::stamp(&self.file.lock())? == self.stamp;
        ensure!(is_same, Changed, "the file is being written to; read it when that is done");
        Ok(())
    }
}

#[cfg(all(feature = "cloud", feature = "parquet"))]
impl Fetch for crate::io::cloud::ObjectReader {
    fn len(&self) -> u64 {
        self.size()
    }

    fn fetch(&self, range: Range<u64>) -> Result<Buffer> {
        copied(self.clone(), range)
    }

    fn foresee(&self, ranges: Vec<Range<u64>>) {
        self.prefetch(ranges);
    }
}

/// The file as it is now, for one read from start to end.
#[cfg(feature = "parquet")]
pub fn open(path: &Path) -> Result<std::sync::Arc<dyn Fetch>> {
    if place::is_inside_container(path) {
        return Ok(std::sync::Arc::new(DataFile::open(
            path,
            crate::io::file::FileAccess::Positioned,
        )?));
    }
    #[cfg(feature = "cloud")]
    if crate::util::url::is_url(path) {
        return Ok(std::sync::Arc::new(crate::io::cloud::ObjectReader::open(path)?));
    }
    Ok(std::sync::Arc::new(Fetched::open(path)?))
}

/// Every byte of a file, a pipe or an object.
pub fn whole(path: &Path) -> Result<Vec<u8>> {
    again_if_changed(|| {
        if crate::util::url::is_url(path) || place::is_inside_container(path) {
            return place::read(path);
        }
        let (held, mut bytes) = (Fetched::open(path)?, Vec::new());
        held.file.lock().read_to_end(&mut bytes)?;
        held.check().map(|()| bytes)
    })
}

/// Starts `read` afresh if the file changes under it.
pub fn again_if_changed<T>(read: impl Fn() -> Result<T>) -> Result<T> {
    let is_final = |result: &Result<T>| {
        result.as_ref().err().is_none_or(|error| error.kind() != ErrorKind::Changed)
    };
    (1..ATTEMPTS).map(|_| read()).find(is_final).unwrap_or_else(read)
}
