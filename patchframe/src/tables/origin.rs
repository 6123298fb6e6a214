//! Which table a dataset was read from, how, and what that file was like then.

use super::names::{self, Want};
use super::{Csv, TableFile};
use crate::dataset::Provenance;
use crate::error::{Error, Result};
use crate::formats::TableFormat;
use crate::io::place;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

/// A small file can be read and rewritten within one tick of the file system's clock.
const HASHED_BYTES: u64 = 1 << 20;
/// That of FAT.
pub const LONGEST_TICK: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Version {
    Content([u8; 32]),
    Stamp { bytes: u64, modified: Option<Duration> },
}

impl Version {
    pub fn of(path: &Path) -> Result<Self> {
        let metadata = path.metadata()?;
        if metadata.len() <= HASHED_BYTES {
            return Ok(Self::Content(Sha256::digest(std::fs::read(path)?).into()));
        }
        let modified = metadata.modified().ok().and_then(|at| at.duration_since(UNIX_EPOCH).ok());
        Ok(Self::Stamp { bytes: metadata.len(), modified })
    }

    /// That of the file at `path`, which is to replace this one and is made to look later.
    pub fn next(&self, path: &Path) -> Result<Self> {
        match (self, Self::of(path)?) {
            (Self::Stamp { modified: Some(old), .. }, Self::Stamp { modified: Some(new), .. })
                if new <= *old =>
            {
                let file = std::fs::File::options().write(true).open(path)?;
                // Only the owner may.
                _ = file.set_modified(UNIX_EPOCH + *old + LONGEST_TICK);
                Self::of(path)
            }
            (_, next) => Ok(next),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub format: TableFormat,
    /// With an absolute path.
    pub file: Csv,
    /// Absent for a glob, a folder, a pipe or a URL.
    pub version: Option<Version>,
    /// The columns that were read, under the struct's names if there was one.
    pub columns: Vec<String>,
    pub typed: bool,
}

impl Origin {
    pub fn of(file: &TableFile) -> Result<Self> {
        let path = place::absolute(file.path())?;
        let version = path.is_file().then(|| Version::of(&path)).transpose()?;
        let (format, file) = (file.format_to_read()?, Csv { path, ..file.text.clone() });
        Ok(Self { format, file, version, columns: Vec::new(), typed: false })
    }

    pub fn note_columns(&mut self, headers: &[String], wants: Option<&[Want]>) {
        self.typed = wants.is_some();
        let Some(wants) = wants else { return self.columns = headers.into() };
        for (want, found) in wants.iter().zip(names::find(headers, wants).0) {
            // A slice's bounds may go by other names than their first.
            let name = |at: usize| if want.names.len() > 1 { &headers[at] } else { &want.names[0] };
            self.columns.extend(found.filter(|_| want.required).map(name).cloned());
        }
    }

    /// The origin in a record that [`provenance`](Self::provenance) made.
    pub fn recorded(record: &Provenance) -> Option<Self> {
        let mut origin: Self = serde_json::from_str(record.detail.as_ref()?).ok()?;
        origin.file.path = record.location().into();
        Some(origin)
    }

    pub fn provenance(mut self) -> Result<Provenance> {
        let path = std::mem::take(&mut self.file.path);
        let detail = serde_json::to_string(&self).map_err(Error::other)?;
        let mut record = Provenance::new(self.format.to_string(), path.to_string_lossy());
        (record.detail, record.is_first_hand) = (Some(detail), true);
        Ok(record)
    }
}
