//! Folders of NPY files and of Zarr arrays.

use super::{ArrayStore, PortableStore};
use crate::error::{Error, Result, ensure};
use crate::formats::open_described;
use crate::io::atomic::{self, disk};
use crate::io::{place, remote};
use crate::source::AnyLazy;
use crate::util::url::is_url;
use serde::{Deserialize, Serialize, Serializer, ser};
use std::fs;
use std::path::{Path, PathBuf};

/// Where the array of this name is kept, which is never outside `folder`.
fn path_of(folder: &Path, name: &str, suffix: &str) -> Result<PathBuf> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    ensure!(is_plain, InvalidArgument, "{name:?} is not only ASCII letters, digits, `_` and `-`");
    Ok(folder.join(format!("{name}.{suffix}")))
}

/// Makes the folder, has `write` fill `path`, and opens that with the header of `array`. `last` is
/// the file that is written last.
fn put(
    path: &Path,
    last: &Path,
    array: &AnyLazy,
    write: impl FnOnce() -> Result,
) -> Result<AnyLazy> {
    let attempt = || {
        atomic::create_folder(disk::folder_of(path))?;
        // A disk refuses by itself.
        ensure!(!is_url(path) || !place::has_file(last)?, Io, "it exists already");
        write()?;
        // A saved dataset or a job's journal may be about to name it.
        disk::sync_folder(disk::folder_of(path));
        open_described(path, array.info()?)
    };
    attempt().map_err(|error: Error| error.in_file(path))
}

/// Another process has its own working folder.
fn absolute<S: Serializer>(folder: &Path, out: S) -> Result<S::Ok, S::Error> {
    place::absolute(folder).map_err(ser::Error::custom)?.serialize(out)
}

/// A folder with one NPY file for each array. [`offload`](crate::Dataset::offload) has an example.
///
/// The lazy arrays keep their dimensions, rates and georeferencing, which NPY itself cannot hold.
#[cfg(feature = "npy")]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NpyStore(#[serde(serialize_with = "absolute")] PathBuf);

#[cfg(feature = "npy")]
impl PortableStore for NpyStore {
    const NAME: &'static str = "npy";
}

#[cfg(feature = "npy")]
impl NpyStore {
    /// The store in `folder`, which is made if need be.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self(folder.as_ref().to_owned())
    }
}

#[cfg(feature = "npy")]
impl ArrayStore for NpyStore {
    fn put(&self, name: &str, array: &AnyLazy) -> Result<AnyLazy> {
        let path = path_of(&self.0, name, "npy")?;
        put(&path, &path, array, || {
            atomic::write_new(&path, |file| crate::formats::write_npy(file, &array.load()?))
        })
    }

    fn remove(&self, name: &str) -> Result {
        let path = path_of(&self.0, name, "npy")?;
        if is_url(&path) { remote::remove(&path) } else { Ok(fs::remove_file(path)?) }
    }
}

/// A folder with one uncompressed Zarr 3 array for each array, in chunks of at most 4 MiB.
#[cfg(feature = "zarr")]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ZarrStore(#[serde(serialize_with = "absolute")] PathBuf);

#[cfg(feature = "zarr")]
impl PortableStore for ZarrStore {
    const NAME: &'static str = "zarr";
}

#[cfg(feature = "zarr")]
impl ZarrStore {
    /// The store in `folder`, which is made if need be.
    pub fn new(folder: impl AsRef<Path>) -> Self {
        Self(folder.as_ref().to_owned())
    }
}

#[cfg(feature = "zarr")]
impl ArrayStore for ZarrStore {
    fn put(&self, name: &str, array: &AnyLazy) -> Result<AnyLazy> {
        let path = path_of(&self.0, name, "zarr")?;
        put(&path, &path.join("zarr.json"), array, || super::zarr::write(&path, array))
    }

    fn remove(&self, name: &str) -> Result {
        let path = path_of(&self.0, name, "zarr")?;
        if is_url(&path) { remote::remove_all(&path) } else { Ok(fs::remove_dir_all(path)?) }
    }
}
