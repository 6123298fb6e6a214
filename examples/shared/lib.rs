//! What several examples share: their input layouts, and small samples to run on with no argument.

#[cfg(feature = "cluster")]
pub mod local_cluster;
#[cfg(feature = "image")]
pub mod photos;
pub mod recordings;
pub mod scenes;
pub mod stations;

use patchframe::Result;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// The folder that an example reads.
pub struct Input {
    path: PathBuf,
    /// Holds a sample for as long as it is read.
    _sample: Option<TempDir>,
}

impl Input {
    /// The folder on the command line, or else a temporary one that `write_sample` fills.
    pub fn argument_or(write_sample: fn(&Path) -> Result) -> Result<Self> {
        if let Some(path) = std::env::args_os().nth(1) {
            return Ok(Self { path: path.into(), _sample: None });
        }
        let sample = tempfile::tempdir()?;
        write_sample(sample.path())?;
        println!("No folder was given, so this runs on a generated sample.");
        Ok(Self { path: sample.path().to_owned(), _sample: Some(sample) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Where an example leaves a file of this name.
pub fn output(name: &str) -> Result<PathBuf> {
    let folder = Path::new("target").join("example-output");
    std::fs::create_dir_all(&folder)?;
    println!("writing {}", folder.join(name).display());
    Ok(folder.join(name))
}

/// A number in `0..below` that looks random, and depends only on `key`.
fn scatter(key: usize, below: usize) -> usize {
    let mixed = (key as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) as usize % below
}
