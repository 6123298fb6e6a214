//! `patchframe verify`

use crate::output::one_line;
use clap::Args;
use patchframe::store::Saved;
use patchframe::tiles::TileArray;
use patchframe::{Error, ErrorKind, Result};
use std::io::{self, Write};
use std::path::PathBuf;

/// Checks that every file behind an archive or a saved dataset is there and unchanged
#[derive(Args)]
#[command(after_help = "Examples:
  patchframe verify fibre.tiles")]
pub struct Verify {
    /// The archive or saved dataset
    path: PathBuf,
}

impl Verify {
    pub fn run(self) -> Result {
        let (faults, files) = if self.path.is_dir() || Saved::is_saved(&self.path) {
            let saved = Saved::open(&self.path)?;
            (saved.verify()?, saved.file_count()?)
        } else {
            let archive = TileArray::open(&self.path)?;
            (archive.verify()?, archive.file_count()?)
        };
        let mut out = io::stdout().lock();
        if faults.is_empty() {
            return Ok(writeln!(out, "all {files} files are unchanged")?);
        }
        // A closed pipe must not turn the verdict into a success.
        _ = faults.iter().try_for_each(|fault| writeln!(out, "{}", one_line(&fault.to_string())));
        let message = format!("{} of {files} files are gone or changed", faults.len());
        Err(Error::new(ErrorKind::Changed, message).in_file(&self.path))
    }
}
