//! The options that only HDF5 takes.

use crate::error::{Result, ensure};
use crate::formats::{Dialect, OpenOptions};
use crate::io::place;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Hdf5Options {
    pub dialect: Option<Dialect>,
    pub febus_trim: Option<(usize, usize)>,
    pub febus_stamped_row: Option<usize>,
    pub link_root: Option<PathBuf>,
}

impl Hdf5Options {
    pub fn of(options: &OpenOptions) -> Result<Self> {
        let own: Self = options.own()?;
        own.dialect.map_or(Ok(()), |dialect| dialect.check("hdf5"))?;
        let is_for_febus = own.febus_trim.is_some() || own.febus_stamped_row.is_some();
        let suits = !is_for_febus || own.dialect == Some(Dialect::Febus);
        ensure!(suits, InvalidArgument, "the options for Febus files need the dialect `febus`");
        Ok(own)
    }
}

impl OpenOptions {
    /// Lets an HDF5 file's virtual datasets, external links and tile manifests lead to any file below
    /// `folder`. Without it they may only lead below the file's own folder.
    pub fn link_root(self, folder: impl AsRef<Path>) -> Self {
        let folder = place::absolute(folder.as_ref()).unwrap_or_else(|_| folder.as_ref().into());
        self.set("link_root", Some(folder.to_string_lossy()))
    }

    /// The rows to leave out at each end of a Febus block. By default a block keeps as many of its
    /// middle rows as reach the next block.
    pub fn febus_trim(self, before: usize, after: usize) -> Self {
        self.set("febus_trim", Some((before, after)))
    }

    /// The row of an untrimmed Febus block that its time stamp is for: by default, the middle one.
    pub fn febus_stamped_row(self, row: usize) -> Self {
        self.set("febus_stamped_row", Some(row))
    }
}
