//! `patchframe relocate`

use crate::output::warn;
use clap::Args;
use patchframe::Result;
use patchframe::tiles::TileArray;
use std::path::PathBuf;

/// Points an archive at the folder that its files moved to
#[derive(Args)]
#[command(after_help = "Examples:
  patchframe relocate fibre.tiles --root /archive/recordings")]
pub struct Relocate {
    /// The archive
    path: PathBuf,
    /// The folder that now holds what the `root` shown by `inspect` held
    #[arg(long, value_name = "FOLDER")]
    root: PathBuf,
}

impl Relocate {
    pub fn run(self) -> Result {
        let moved = TileArray::open(&self.path)?.with_root(&self.root)?;
        let mut faults = moved.verify()?;
        // With no file in its place, the folder is the wrong one.
        if !faults.is_empty() && faults.len() == moved.file_count()? {
            return Err(faults.swap_remove(0));
        }
        faults.iter().for_each(warn);
        moved.save(&self.path)
    }
}
