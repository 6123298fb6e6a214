//! Zarr 2 and 3, in a folder: <https://zarr-specs.readthedocs.io/>.

mod census;
mod codec;
mod element;
mod metadata;
mod node;
mod reader;
mod shard;

pub(super) use census::served_files;

use super::{Files, Format, OpenOptions};
use crate::error::Result;
use crate::source::Reader;
use crate::util::sealed::Sealed;
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Zarr arrays with elements of type `T` along the dimensions `D`.
///
/// An array inside a group is picked with [`OpenOptions::variable`]. A chunk that was never
/// written reads as the array's fill value, unless [`OpenOptions::strict`] is set, and
/// [is counted](crate::source::ArrayInfo::absent_chunks). One that is removed after the array is
/// opened is an error. A codec that is
/// not supported fails when the array is opened, and a damaged chunk only when it is read.
///
/// ```
/// use patchframe::{X, formats::Zarr};
///
/// let store = tempfile::tempdir()?;
/// let metadata = r#"{"zarr_format": 2, "shape": [4], "chunks": [2], "dtype": "|u1",
///                    "compressor": null, "fill_value": 9, "order": "C"}"#;
/// std::fs::write(store.path().join(".zarray"), metadata)?;
/// std::fs::write(store.path().join("0"), [1, 2])?;
///
/// assert_eq!(Zarr::<u8, X>::open(&store)?.load()?.to_vec(), [1, 2, 9, 9]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Zarr<T, D> = Files<ZarrFormat, T, D>;

/// The format of [`Zarr`].
#[derive(Debug)]
pub enum ZarrFormat {}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ZarrOptions {
    strict: bool,
}

impl OpenOptions {
    /// Whether a Zarr chunk that was never written is an error, and not the fill value.
    ///
    /// This finds a store that was copied in part. Most writers leave out a chunk that holds only
    /// the fill value, and that is then an error too.
    pub fn strict(self, strict: bool) -> Self {
        self.set("strict", strict)
    }
}

impl Sealed for ZarrFormat {}
impl Format for ZarrFormat {
    const NAME: &'static str = "zarr";
    const OPTIONS: &'static [&'static str] = &["variable"];
    type Options = ZarrOptions;

    fn recognises(_head: &[u8]) -> bool {
        false
    }

    fn recognises_folder(path: &Path) -> bool {
        node::is_node(path)
    }

    fn variables(path: &Path) -> Result<Vec<String>> {
        node::arrays(path)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let array = node::Array::find(path, options.variable.as_deref())?;
        Ok(Box::new(reader::ZarrReader::new(array, options)?))
    }
}
