//! Listed patches of uncompressed GeoTIFFs, in order.

use crate::loading::{BATCH, Check, measure};
use crate::{Outcome, inputs};
use patchframe::formats::{GeoTiff, Raster};
use patchframe::prelude::*;
use patchframe::source::Handle;
use std::path::Path;

pub const SCENES: usize = 8;
pub const PATCH: i64 = 256;

#[derive(Schema)]
struct Patch {
    window: Slice<(Y, X)>,
    #[patchframe(slice_by = window)]
    image: Raster<u8>,
}

pub fn run(data: &Path) -> Result<Outcome> {
    patches(data, || scenes(&data.join("raw")))
}

pub fn scenes(folder: &Path) -> Result<Vec<Raster<u8>>> {
    let files = Handle::new(GeoTiff::default())?;
    Ok((0..SCENES).map(|scene| files.item(folder.join(format!("{scene}.tif")))).collect())
}

/// The patches of `patches.parquet`, from the scenes that `open` gives.
pub fn patches(data: &Path, open: impl Fn() -> Result<Vec<Raster<u8>>>) -> Result<Outcome> {
    let rows = inputs::integer_rows(&data.join("patches.parquet"))?;
    measure(Check::InOrder, || {
        let scenes = open()?;
        let patch = |&[scene, y, x]: &[i64; 3]| {
            let window = Slice::new((Y(y)..Y(y + PATCH), X(x)..X(x + PATCH)))?;
            Ok(Patch { window, image: scenes[scene as usize].clone() })
        };
        let patches = Dataset::from_rows(rows.iter().map(patch).collect::<Result<Vec<_>>>()?)?;
        Ok(patches.batches(BATCH, |c| c.image))
    })
}
