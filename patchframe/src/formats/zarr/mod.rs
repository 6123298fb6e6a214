//! Zarr 2 and 3, in a folder: <https://zarr-specs.readthedocs.io/>.

mod census;
mod codec;
mod element;
mod metadata;
mod neighbours;
mod node;
mod ome;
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
/// An OME-Zarr image is a group, and is opened or picked as an array is. Its dimensions are `Time`,
/// `Band` (or `Channel`), [`Z`](crate::dims::Z), `Y` and `X`, in the file's order. `D` may leave out
/// those of length 1, and add others of these. [`OpenOptions::overview`] picks a level. The attribute
/// `voxel_size` has the micrometres of an element along `x`, `y` and `z`, and `time_step` its
/// seconds. The labels of its channels are the band names.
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
    const OPTIONS: &'static [&'static str] = &["variable", "overview"];
    type Options = ZarrOptions;

    fn recognises(_head: &[u8]) -> bool {
        false
    }

    fn recognises_folder(path: &Path) -> bool {
        node::is_node(path)
    }

    fn variables(path: &Path) -> Result<Vec<String>> {
        ome::variables(path)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        if let Some(image) = ome::open(path, options)? {
            return Ok(image);
        }
        let array = node::Array::find(path, options.variable.as_deref())?;
        if options.overview > 0 {
            return Err(super::levels::no_overview(options.overview, 0));
        }
        let folder = array.folder.clone();
        let group = folder.parent().filter(|_| !options.is_offloaded && !options.first_conventions);
        Ok(Box::new(reader::ZarrReader::new(array, options, group)?))
    }
}
