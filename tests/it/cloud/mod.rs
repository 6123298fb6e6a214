//! Reading from URLs and writing to them, against the same files on a disk.

mod credentials;
#[cfg(unix)]
mod environment;
mod faults;
mod formats;
mod loading;
mod named_cache;
mod outages;
pub mod server;
mod servers;
mod tables;
mod uploads;
mod writing;

use crate::array_files::npy_bytes;
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::formats::{Formats, Npy};
use patchframe::ndarray::Array2;
use patchframe::prelude::*;
use server::Fault;
pub use server::Server;
use std::time::Duration;

type Grids = Npy<u32, (Y, X)>;

/// Rows of 4 KiB, in which no two elements are equal.
fn grid(first: u32, rows: usize) -> Array2<u32> {
    Array2::from_shape_fn((rows, 1024), |(y, x)| first + (y * 1024 + x) as u32)
}

fn rows(cell: &Lazy<u32, (Y, X)>, from: i64, to: i64) -> Result<Array2<u32>> {
    cell.slice(Y(from)..Y(to))?.load()
}

/// Uploads a file, and gives its URL.
#[cfg(any(feature = "hdf5", feature = "miniseed", feature = "tdms"))]
pub fn uploaded(path: &std::path::Path) -> std::path::PathBuf {
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
    static SERVER: std::sync::LazyLock<Server> = std::sync::LazyLock::new(Server::start);
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let key = format!("{}-{}", COUNT.fetch_add(1, Relaxed), path.file_name().unwrap().display());
    std::fs::copy(path, SERVER.path(&key)).unwrap();
    SERVER.url(&key).into()
}
