//! The arguments that name an array.

use crate::output;
use clap::{Args, ValueEnum};
use patchframe::formats::{Dialect, Formats, OpenOptions};
use patchframe::source::{AnyLazy, Overlap};
use patchframe::tiles::TileArray;
use patchframe::{Error, ErrorKind, Result};
use std::path::{Path, PathBuf};

/// Which array of a file is meant.
#[derive(Args)]
pub struct Selection {
    /// The array's path inside an HDF5, netCDF, Zarr, TDMS or NPZ file, or a TIFF's series
    #[arg(long, value_name = "NAME")]
    variable: Option<String>,
    /// The instrument's layout: asn, febus, terra15, apsensing, prodml, silixa or xdas
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// A folder that an HDF5 file's links and virtual datasets may lead into, besides its own
    #[arg(long, value_name = "FOLDER")]
    link_root: Option<PathBuf>,
    /// An image's reduced copy, where 1 is the largest
    #[arg(long, value_name = "LEVEL")]
    overview: Option<usize>,
    /// Keep a picture's pixels in their stored order, whatever its EXIF orientation
    #[arg(long)]
    ignore_orientation: bool,
    /// Set by the commands that read samples.
    #[arg(skip)]
    pub overlap_in_file: Option<Keep>,
}

/// Which of two that overlap is read.
#[derive(Clone, Copy, ValueEnum)]
pub enum Keep {
    /// The one that starts first
    First,
    /// The one that starts last
    Last,
}

impl From<Keep> for Overlap {
    fn from(keep: Keep) -> Self {
        match keep {
            Keep::First => Self::First,
            Keep::Last => Self::Last,
        }
    }
}

impl Selection {
    pub fn options(&self) -> OpenOptions {
        let mut options = OpenOptions::new().overview(self.overview.unwrap_or(0));
        options = options.ignore_orientation(self.ignore_orientation);
        if let Some(variable) = &self.variable {
            options = options.variable(variable);
        }
        if let Some(dialect) = self.dialect {
            options = options.dialect(dialect);
        }
        if let Some(folder) = &self.link_root {
            options = options.link_root(folder);
        }
        options.overlap(self.overlap_in_file.map(Into::into).unwrap_or_default())
    }

    /// The tile archive at `path`, if that is what it is.
    pub fn archive(&self, path: &Path) -> Result<Option<TileArray>> {
        let is_archive = TileArray::is_archive(path);
        if is_archive && self.options() != OpenOptions::new() {
            let message =
                "an archive keeps the options that it was scanned with, and takes no others";
            return Err(Error::new(ErrorKind::InvalidArgument, message).in_file(path));
        }
        is_archive.then(|| TileArray::open(path)).transpose()
    }

    /// Opens the array, and prints what was odd about its header.
    pub fn open(&self, path: &Path) -> Result<AnyLazy> {
        let array = match self.archive(path)? {
            Some(archive) => archive.erase(),
            None => Formats::new().open_with(path, &self.options())?,
        };
        array.info()?.warnings().iter().for_each(output::warn);
        Ok(array)
    }
}
