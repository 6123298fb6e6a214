//! What every built-in format provides, and the options it is opened with.

use super::Dialect;
use crate::error::{Result, ensure};
use crate::io::file::FileAccess;
use crate::source::{Overlap, Reader};
use crate::time::Zone;
use crate::util::sealed::Sealed;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// The option of every format that has an orientation.
pub(super) const IGNORE_ORIENTATION: &str = "ignore_orientation";

/// A built-in file format. Sealed: a format of your own is a [`Source`](crate::Source).
pub trait Format: Sealed + Send + Sync + 'static {
    /// Its name in saved files and on the command line.
    const NAME: &'static str;
    /// The endings of its files' names, in lower case and without the dot.
    const SUFFIXES: &'static [&'static str];
    /// The [`OpenOptions`] that it takes besides `access`, by the names of their setters.
    const OPTIONS: &'static [&'static str] = &[];

    /// Whether a file that begins with `head` is of this format.
    #[doc(hidden)]
    fn recognises(head: &[u8]) -> bool;

    /// Whether this folder is of this format.
    #[doc(hidden)]
    fn recognises_folder(_path: &Path) -> bool {
        false
    }

    /// The names of the arrays in a container.
    #[doc(hidden)]
    fn variables(_path: &Path) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Parses the header.
    #[doc(hidden)]
    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>>;
}

/// Which array of a file to open, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct OpenOptions {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) access: FileAccess,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) variable: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) dialect: Option<Dialect>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) overview: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) strict: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) ignore_orientation: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) overlap: Overlap,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) febus_trim: Option<(usize, usize)>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) febus_stamped_row: Option<usize>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) zone: Option<Zone>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) time_in_name: Option<String>,
    /// Set only by a saved recipe that says nothing of the attribute `_Unsigned`.
    #[serde(skip)]
    pub(crate) ignore_unsigned: bool,
}

// Defaults are left out of a recipe, so that adding an option changes no source's id.
pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl OpenOptions {
    /// The file's only array, at full resolution.
    pub fn new() -> Self {
        Self::default()
    }

    /// How to get at the file's bytes.
    pub fn access(self, access: FileAccess) -> Self {
        Self { access, ..self }
    }

    /// The path of an array inside a container, such as HDF5, Zarr or NPZ.
    pub fn variable(self, path: impl Into<String>) -> Self {
        Self { variable: Some(path.into()), ..self }
    }

    /// The instrument's layout inside the container. Without this or a
    /// [`variable`](Self::variable), a layout is recognised from the file.
    pub fn dialect(self, dialect: Dialect) -> Self {
        Self { dialect: Some(dialect), ..self }
    }

    /// What to read where two miniSEED records, or two Febus blocks, hold the same samples.
    pub fn overlap(self, overlap: Overlap) -> Self {
        Self { overlap, ..self }
    }

    /// The rows to leave out at each end of a Febus block. By default a block keeps as many of its
    /// middle rows as reach the next block.
    pub fn febus_trim(self, before: usize, after: usize) -> Self {
        Self { febus_trim: Some((before, after)), ..self }
    }

    /// The row of an untrimmed Febus block that its time stamp is for: by default, the middle one.
    pub fn febus_stamped_row(self, row: usize) -> Self {
        Self { febus_stamped_row: Some(row), ..self }
    }

    /// A TIFF's reduced copy: 1 is the largest overview, and 0 the image itself.
    pub fn overview(self, level: usize) -> Self {
        Self { overview: level, ..self }
    }

    /// Whether a JPEG, PNG or TIFF keeps its pixels in their stored order. By default it is turned
    /// as its EXIF orientation says, unless it is georeferenced.
    pub fn ignore_orientation(self, ignore: bool) -> Self {
        Self { ignore_orientation: ignore, ..self }
    }

    /// Whether a Zarr chunk that was never written is an error, and not the fill value.
    ///
    /// This finds a store that was copied in part. Most writers leave out a chunk that holds only
    /// the fill value, and that is then an error too.
    pub fn strict(self, strict: bool) -> Self {
        Self { strict, ..self }
    }

    /// The zone of a `Sound`'s start time, where its header or name states none.
    pub fn zone(self, zone: Zone) -> Self {
        Self { zone: Some(zone), ..self }
    }

    /// Takes a `Sound`'s start time from its file's name, in any part of which it is written as this
    /// `strftime` pattern says: `%Y%m%d_%H%M%S`. A file with another name needs one in its header.
    pub fn time_in_name(self, pattern: impl Into<String>) -> Self {
        Self { time_in_name: Some(pattern.into()), ..self }
    }

    /// Refuses an option that is set, and is not among those that `format` takes.
    pub(crate) fn check(&self, format: &str, taken: &[&str]) -> Result {
        let Self {
            access: _,
            ignore_unsigned: _,
            variable,
            dialect,
            overview,
            strict,
            ignore_orientation,
            overlap,
            febus_trim,
            febus_stamped_row,
            zone,
            time_in_name,
        } = self;
        let options = [
            ("variable", variable.is_some()),
            ("dialect", dialect.is_some()),
            ("overview", *overview != 0),
            ("strict", *strict),
            (IGNORE_ORIENTATION, *ignore_orientation),
            ("overlap", !is_default(overlap)),
            ("febus_trim", febus_trim.is_some()),
            ("febus_stamped_row", febus_stamped_row.is_some()),
            ("zone", zone.is_some()),
            ("time_in_name", time_in_name.is_some()),
        ];
        for (name, set) in options {
            let suits = !set || taken.contains(&name);
            ensure!(suits, InvalidArgument, "the format `{format}` takes no `{name}` option");
        }
        if let Some(dialect) = *dialect {
            let home = dialect.format();
            ensure!(
                home == format,
                InvalidArgument,
                "the dialect `{dialect}` is for `{home}` files"
            );
            let whole_file = dialect != Dialect::Silixa || variable.is_none();
            ensure!(whole_file, InvalidArgument, "the dialect `silixa` takes no `variable`");
        }
        let suits =
            febus_trim.is_none() && febus_stamped_row.is_none() || *dialect == Some(Dialect::Febus);
        ensure!(suits, InvalidArgument, "the options for Febus files need the dialect `febus`");
        Ok(())
    }
}
