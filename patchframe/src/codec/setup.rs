//! What a file tells a codec.

use crate::array::DType;
use crate::error::Result;
use serde_json::Value;
use std::fmt;

/// What a format calls a codec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Id<'a> {
    /// The value of the tag Compression.
    Tiff(u16),
    /// A filter's identifier.
    Hdf5(u16),
    /// The `id` of version 2 or the `name` of version 3, with or without `numcodecs.` before it.
    Zarr(&'a str),
}

impl Id<'_> {
    /// The same in both versions of Zarr.
    pub(super) fn plain(self) -> Self {
        match self {
            Self::Zarr(name) => Self::Zarr(name.trim_start_matches("numcodecs.")),
            _ => self,
        }
    }
}

impl fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tiff(number) => write!(f, "TIFF compression {number}"),
            Self::Hdf5(number) => write!(f, "HDF5 filter {number}"),
            Self::Zarr(name) => write!(f, "the codec `{name}`"),
        }
    }
}

/// An array's chunks, and the settings that its file has for one [`Codec`](super::Codec).
pub struct Setup<'a> {
    id: Id<'a>,
    dtype: DType,
    big_endian: bool,
    shape: &'a [usize],
    pub(crate) options: &'a Value,
    pub(crate) parameters: &'a [u32],
    pub(crate) tags: &'a dyn Fn(u16) -> Result<Vec<u64>>,
}

impl<'a> Setup<'a> {
    /// With no settings.
    pub(crate) fn new(id: Id<'a>, dtype: DType, big_endian: bool, shape: &'a [usize]) -> Self {
        let (options, tags) = (&Value::Null, &|_| Ok(Vec::new()));
        Self { id: id.plain(), dtype, big_endian, shape, options, parameters: &[], tags }
    }

    /// What the file calls the codec, without `numcodecs.`.
    pub fn id(&self) -> Id<'a> {
        self.id
    }

    /// The type of the array's elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Whether the elements are stored with their most significant byte first.
    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    /// The lengths of a chunk as it is stored, outermost first. In a TIFF they are its rows,
    /// columns and bands, and the last strip may have fewer rows.
    pub fn shape(&self) -> &'a [usize] {
        self.shape
    }

    /// The codec's configuration in Zarr. Null in other formats.
    pub fn options(&self) -> &'a Value {
        self.options
    }

    /// The filter's client data in HDF5. Empty in other formats.
    pub fn parameters(&self) -> &'a [u32] {
        self.parameters
    }

    /// The integers or bytes of a TIFF's tag. Empty if it is absent, and in other formats.
    ///
    /// # Errors
    ///
    /// If the tag cannot be read, or has values of another type.
    pub fn tag(&self, number: u16) -> Result<Vec<u64>> {
        (self.tags)(number)
    }
}

impl fmt::Debug for Setup<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut all = f.debug_struct("Setup");
        all.field("id", &self.id).field("dtype", &self.dtype).field("shape", &self.shape);
        all.finish_non_exhaustive()
    }
}
