//! The arguments that name an array.

use crate::output;
use clap::Args;
use patchframe::Result;
use patchframe::formats::{Dialect, Formats, OpenOptions};
use patchframe::source::AnyLazy;
use std::path::Path;

/// Which array of a file is meant.
#[derive(Args)]
pub struct Selection {
    /// The array's path inside an HDF5, Zarr, TDMS or NPZ file
    #[arg(long, value_name = "NAME")]
    variable: Option<String>,
    /// The instrument's layout: asn, febus, terra15, apsensing, prodml or silixa
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// A TIFF's reduced copy, where 1 is the largest
    #[arg(long, value_name = "LEVEL")]
    overview: Option<usize>,
}

impl Selection {
    pub fn options(&self) -> OpenOptions {
        let mut options = OpenOptions::new().overview(self.overview.unwrap_or(0));
        if let Some(variable) = &self.variable {
            options = options.variable(variable);
        }
        if let Some(dialect) = self.dialect {
            options = options.dialect(dialect);
        }
        options
    }

    /// Opens the array, and prints what was odd about its header.
    pub fn open(&self, path: &Path) -> Result<AnyLazy> {
        let array = Formats::new().open_with(path, &self.options())?;
        array.info()?.warnings().iter().for_each(output::warn);
        Ok(array)
    }
}
