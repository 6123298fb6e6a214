//! What is stored about files finds them after a move, and takes no others for them.

#[cfg(feature = "zarr")]
mod chunks;
mod content;
mod moves;

use crate::support::fails;
use patchframe::formats::{Npy, write_npy};
use patchframe::ndarray::Array1;
use patchframe::prelude::*;
#[cfg(feature = "parquet")]
use patchframe::store::Saved;
use patchframe::store::{File, NpyStore};
use patchframe::tiles::{Scan, TileArray};
use patchframe::{ErrorKind, Function, Job};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

type Trace = Lazy<i32, Time>;
type Traces = Npy<i32, Time>;

#[derive(Schema)]
struct Whole {
    data: Trace,
}

#[derive(Schema)]
struct Sum {
    sum: i32,
}

/// A temporary folder, spelt without links.
struct Top(PathBuf, #[expect(dead_code)] tempfile::TempDir);

impl Top {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self(folder.path().canonicalize().unwrap(), folder)
    }

    fn at(&self, path: &str) -> PathBuf {
        self.0.join(path)
    }

    /// Always with one time, as from an archive that keeps none.
    fn put(&self, path: &str, values: impl IntoIterator<Item = i32>) -> Result {
        fs::create_dir_all(self.at(path).parent().unwrap())?;
        let file = fs::File::create(self.at(path))?;
        write_npy(&file, &Array1::from_iter(values).into())?;
        Ok(file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1))?)
    }

    /// `0.npy` and `1.npy`, which count four values from `first`.
    fn put_pair(&self, folder: &str, first: i32) -> Result {
        self.put(&format!("{folder}/0.npy"), first..first + 2)?;
        self.put(&format!("{folder}/1.npy"), first + 2..first + 4)
    }

    #[cfg(feature = "parquet")]
    fn rename(&self, from: &str, to: &str) -> Result {
        fs::create_dir_all(self.at(to).parent().unwrap())?;
        Ok(fs::rename(self.at(from), self.at(to))?)
    }

    fn copy(&self, from: &str, to: &str) -> Result {
        copy(&self.at(from), &self.at(to))
    }

    fn scan(&self, folder: &str) -> Result<TileArray> {
        Scan::along("dim_0").files([self.at(folder)])?.array().with_dims(["time"])
    }
}

/// The copies have new times.
fn copy(from: &Path, to: &Path) -> Result {
    if from.is_file() {
        fs::create_dir_all(to.parent().unwrap())?;
        return Ok(fs::write(to, fs::read(from)?)?);
    }
    from.read_dir()?.flatten().try_for_each(|it| copy(&it.path(), &to.join(it.file_name())))
}

fn values(cells: impl IntoIterator<Item = Trace>) -> Result<Vec<i32>> {
    let arrays = cells.into_iter().map(|cell| cell.load()).collect::<Result<Vec<_>>>()?;
    Ok(arrays.into_iter().flatten().collect())
}

/// Every value of the field `data`.
#[cfg(feature = "parquet")]
fn loaded(folder: PathBuf) -> Result<Vec<i32>> {
    let rows = Dataset::<Erased>::load(folder)?.rows()?;
    values(rows.map(|row| row?.get("data")).collect::<Result<Vec<_>>>()?)
}

fn opened(manifest: PathBuf) -> Result<Vec<i32>> {
    values([TileArray::open(manifest)?.lazy()?])
}
