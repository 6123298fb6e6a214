//! Finished partitions on disk, each under a digest of all that went into it.

use crate::deferred::Registry;
use crate::deferred::stored::parcel::{pack, unpack};
use crate::error::{Error, Result};
use crate::formats::atomic::{Staged, disk};
use crate::schema::Column;
use crate::source::ItemKey;
use crate::source::place;
use crate::storage::Age;
use crate::task::{Done, Task};
use hashbrown::HashSet;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::{fs, io};
use zlib_rs::crc32::crc32;

pub fn prepare(folder: &Path) -> Result {
    place::ensure_local(folder)?;
    disk::create_folder(folder).map_err(|cause| Error::from(cause).in_file(folder))
}

/// The file of one partition: a parcel, and then its CRC-32.
pub struct Entry(PathBuf);

impl Entry {
    pub fn of(task: &Task, folder: &Path) -> Result<Self> {
        let mut digest = Sha256::new_with_prefix(pack(task)?);
        for path in files_of(&task.columns) {
            let stamp = place::stamp(path, Age::Recent).ok().flatten();
            digest.update(serde_json::to_vec(&stamp).map_err(Error::other)?);
        }
        Ok(Self(folder.join(format!("{:x}.part", digest.finalize()))))
    }

    /// `None` if the partition must be worked out.
    pub fn read(&self, registry: &Registry) -> Result<Option<Done>> {
        let bytes = match fs::read(&self.0) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(|cause| Error::from(cause).in_file(&self.0))?,
        };
        let whole = bytes.split_last_chunk();
        let Some((body, _)) = whole.filter(|(body, sum)| crc32(0, body).to_le_bytes() == **sum)
        else {
            log::warn!("{} is damaged, so its rows are worked out again", self.0.display());
            return Ok(None);
        };
        let done: Done = unpack(body, registry).map_err(|error| error.in_file(&self.0))?;
        if let Some(gone) = files_of(&done.columns).find(|path| !place::exists(path)) {
            log::warn!("{} is gone, so its partition is worked out again", gone.display());
            return Ok(None);
        }
        Ok(Some(done))
    }

    pub fn write(&self, done: &Done) -> Result {
        let mut bytes = pack(done)?;
        bytes.extend(crc32(0, &bytes).to_le_bytes());
        Staged::inside(&self.0, &bytes)?.commit()
    }
}

/// The files behind the arrays of each column.
fn files_of(columns: &[Column]) -> impl Iterator<Item = &Path> {
    columns.iter().filter_map(|column| column.as_arrays().ok()).flat_map(|arrays| {
        let mut seen = HashSet::new();
        let used = arrays.items.at.iter().flatten().filter(move |at| seen.insert(*at));
        used.filter_map(|at| match arrays.items.pool[at as usize].item.key() {
            ItemKey::Path(path) => Some(&**path),
            _ => None,
        })
    })
}
