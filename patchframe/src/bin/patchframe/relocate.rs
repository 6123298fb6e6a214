//! `patchframe relocate`

use crate::output::warn;
use clap::Args;
use patchframe::formats::with_write_lock;
use patchframe::store::Saved;
use patchframe::tiles::TileArray;
use patchframe::{Error, Result};
use std::path::PathBuf;

/// Points an archive or a saved dataset at the folder that its files moved to
#[derive(Args)]
#[command(after_help = "Examples:
  patchframe relocate fibre.tiles --root /archive/recordings")]
pub struct Relocate {
    /// The archive or saved dataset
    path: PathBuf,
    /// The folder that now holds what the `root` shown by `inspect` held
    #[arg(long, value_name = "FOLDER")]
    root: PathBuf,
}

impl Relocate {
    pub fn run(self) -> Result {
        if self.path.is_dir() || Saved::is_saved(&self.path) {
            let moved = Saved::open(&self.path)?.with_root(&self.root)?;
            report(moved.verify()?, moved.file_count()?)?;
            return moved.save();
        }
        with_write_lock(&self.path, || {
            let moved = TileArray::open(&self.path)?.with_root(&self.root)?;
            report(moved.verify()?, moved.file_count()?)?;
            moved.save(&self.path)
        })
    }
}

fn report(mut faults: Vec<Error>, files: usize) -> Result {
    // With no file in its place, the folder is the wrong one.
    if !faults.is_empty() && faults.len() == files {
        return Err(faults.swap_remove(0));
    }
    faults.iter().for_each(warn);
    Ok(())
}
