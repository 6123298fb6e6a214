//! Folders of NPY files and of Zarr arrays.

use super::ArrayStore;
use crate::error::{Error, Result};
use crate::formats::open_described;
use crate::source::AnyLazy;
use std::fs;
use std::path::{Path, PathBuf};

/// Makes the folder, has `write` fill `path`, and opens that with the header of `array`.
fn put(path: &Path, array: &AnyLazy, write: impl FnOnce() -> Result) -> Result<AnyLazy> {
    let attempt = || {
        crate::source::place::ensure_local(path)?;
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        write()?;
        open_described(path, array.info()?)
    };
    attempt().map_err(|error: Error| error.in_file(path))
}

/// A folder with one NPY file for each array. [`offload`](crate::Dataset::offload) has an example.
///
/// The cells keep their dimensions, rates and georeferencing, which NPY itself cannot hold.
#[cfg(feature = "npy")]
#[derive(Clone, Debug)]
pub struct NpyStore(PathBuf);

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
        let path = self.0.join(format!("{name}.npy"));
        put(&path, array, || {
            crate::formats::write_npy(fs::File::create_new(&path)?, &array.load()?)
        })
    }

    fn remove(&self, name: &str) -> Result {
        Ok(fs::remove_file(self.0.join(format!("{name}.npy")))?)
    }
}

/// A folder with one uncompressed Zarr 3 array for each array, in chunks of at most 4 MiB.
#[cfg(feature = "zarr")]
#[derive(Clone, Debug)]
pub struct ZarrStore(PathBuf);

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
        let path = self.0.join(format!("{name}.zarr"));
        put(&path, array, || super::zarr::write(&path, array))
    }

    fn remove(&self, name: &str) -> Result {
        Ok(fs::remove_dir_all(self.0.join(format!("{name}.zarr")))?)
    }
}
