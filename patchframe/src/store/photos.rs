//! A dataset with one row for each picture below a folder.

use super::{Discover, File};
use crate::Schema;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::formats::{Image, Raster};
use std::path::{Path, PathBuf};

/// A picture that [`Image::discover`] found.
#[derive(Schema, Clone, Debug)]
pub struct Photo {
    /// Its path below the folder, or below the glob's first wildcard. It has no suffix, unless
    /// another picture's path differs from it only in that.
    #[patchframe(index)]
    pub name: String,
    /// Where it was found.
    pub path: PathBuf,
    /// The part of `name` before its last `/`, which is often its class. Empty at the top.
    pub folder: String,
    /// Its pixels.
    pub data: Raster<u8>,
}

impl Image {
    /// One row for each JPEG, PNG, TIFF and WebP below a folder, or each file that a glob matches, sorted
    /// by name. Reads headers only, in parallel.
    ///
    /// ```
    /// use patchframe::formats::{Image, write_png};
    /// use patchframe::ndarray::array;
    ///
    /// let train = tempfile::tempdir()?;
    /// std::fs::create_dir(train.path().join("cat"))?;
    /// write_png(std::fs::File::create(train.path().join("cat/1.png"))?, &array![[7_u8]].into())?;
    ///
    /// assert_eq!(Image::discover(&train)?.get("cat/1")?.folder, "cat");
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If nothing matches, or a file cannot be opened. [`Discover::run_with`] lists those instead.
    pub fn discover(pattern: impl AsRef<Path>) -> Result<Dataset<Photo>> {
        let found = Discover::new(pattern).keep_suffixes_of_namesakes().run_with(Self::default())?;
        let files = found.complete()?;
        let photo = |row| {
            let File { name, path, data } = files.row(row)?;
            let folder = name.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned();
            Ok(Photo { name, path, folder, data })
        };
        let photos = (0..files.len()).map(photo).collect::<Result<Vec<_>>>()?;
        let mut frame = Dataset::from_rows(photos)?.frame().clone();
        frame.provenance = files.frame().provenance.clone();
        Ok(Dataset::from_frame(frame))
    }
}
