//! How a file is opened. An option of one format is in that format's module.

use super::format::IGNORE_ORIENTATION;
use crate::error::{Error, ErrorKind, Result, bail};
use crate::io::file::FileAccess;
use crate::source::Overlap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// Which array of a file to open, and how. An option that the file's format does not take is an error.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[must_use]
pub struct OpenOptions {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) access: FileAccess,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) variable: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) overview: usize,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) ignore_orientation: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) overlap: Overlap,
    /// Set only by a recipe that 0.1.0 saved, which knew few of netCDF's conventions.
    #[serde(skip)]
    pub(crate) first_conventions: bool,
    /// Set only by a saved recipe that says nothing of layout. It is of a TIFF's first page with its
    /// colours as stored, of a Zarr array without what OME says of it, and of a WAV file to its end.
    #[serde(skip)]
    pub(crate) ignore_layout: bool,
    /// The dimensions that a typed source wants, for a format that can arrange its own to suit.
    #[serde(skip)]
    pub(crate) declared: Vec<std::borrow::Cow<'static, str>>,
    /// Whether we wrote the file ourselves, so that a part which is absent has been lost.
    #[serde(skip)]
    pub(crate) is_offloaded: bool,
    /// The fields of some format's own type of options.
    #[serde(flatten)]
    own: Map<String, Value>,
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

    /// The path of an array inside a container, such as HDF5, Zarr or NPZ, or the number of a series
    /// in a TIFF.
    pub fn variable(self, path: impl Into<String>) -> Self {
        Self { variable: Some(path.into()), ..self }
    }

    /// What to read where two miniSEED records, or two Febus blocks, hold the same samples.
    pub fn overlap(self, overlap: Overlap) -> Self {
        Self { overlap, ..self }
    }

    /// A reduced copy in a TIFF, a JPEG 2000 or an OME-Zarr image: 1 is the largest overview, and 0 the image itself.
    pub fn overview(self, level: usize) -> Self {
        Self { overview: level, ..self }
    }

    /// Whether a JPEG, PNG, TIFF or WebP keeps its pixels in their stored order. By default it is turned
    /// as its EXIF orientation says, unless it is georeferenced.
    pub fn ignore_orientation(self, ignore: bool) -> Self {
        Self { ignore_orientation: ignore, ..self }
    }

    /// Sets a field of a format's own type of options.
    pub(super) fn set<T: Default + PartialEq + Serialize>(mut self, name: &str, value: T) -> Self {
        match is_default(&value) {
            true => self.own.remove(name),
            false => self.own.insert(name.to_owned(), json!(value)),
        };
        self
    }

    /// The options that are a format's own.
    pub(super) fn own<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.own).map_err(|cause| Error::caused(ErrorKind::InvalidArgument, cause))
    }

    /// Refuses an option that is set, and is neither among `shared` nor a field of `Own`.
    pub(super) fn check<Own: Default + Serialize>(&self, format: &str, shared: &[&str]) -> Result {
        let set = [
            ("variable", self.variable.is_some()),
            ("overview", self.overview != 0),
            (IGNORE_ORIENTATION, self.ignore_orientation),
            ("overlap", !is_default(&self.overlap)),
        ];
        let set = set.into_iter().filter_map(|(name, is_set)| is_set.then_some(name));
        let own = self.own.keys().map(String::as_str);
        let mut foreign = set
            .filter(|name| !shared.contains(name))
            .chain(own.filter(|name| json!(Own::default()).get(name).is_none()));
        match foreign.next() {
            Some(name) => bail!(InvalidArgument, "the format `{format}` takes no `{name}` option"),
            None => Ok(()),
        }
    }
}
