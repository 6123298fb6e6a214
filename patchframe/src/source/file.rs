//! Files that are read many times, and held open only while in use.

use crate::error::{Error, Result, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// How a format gets at a file's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FileAccess {
    /// Maps the file into memory. This suits local disks.
    #[default]
    Mapped,
    /// Asks the system for each range. This suits network file systems.
    Positioned,
}

/// A file as it was when first opened.
pub struct DataFile {
    path: PathBuf,
    len: u64,
    modified: Option<SystemTime>,
}

impl DataFile {
    pub fn open(path: &Path, _access: FileAccess) -> Result<Self> {
        let metadata = path.metadata().map_err(|cause| Error::from(cause).in_file(path))?;
        Ok(Self { path: path.to_owned(), len: metadata.len(), modified: metadata.modified().ok() })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Access for one read. Fails if the file's size or modification time has changed.
    pub fn acquire(&self) -> Result<OpenFile> {
        let file = File::open(&self.path)?;
        let now = file.metadata()?;
        let same = now.len() == self.len && now.modified().ok() == self.modified;
        ensure!(same, Changed, "the file has changed since it was opened");
        Ok(OpenFile { file: Mutex::new(file), len: self.len })
    }
}

pub struct OpenFile {
    file: Mutex<File>,
    len: u64,
}

impl OpenFile {
    /// The whole file, if it is mapped.
    pub fn mapped(&self) -> Option<&[u8]> {
        None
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
        scratch.resize((end - range.start) as usize, 0);
        let mut file = self.file.lock();
        file.seek(SeekFrom::Start(range.start))?;
        file.read_exact(scratch)?;
        Ok(scratch)
    }
}
