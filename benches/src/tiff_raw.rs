//! Listed patches of uncompressed GeoTIFFs, in order.

use crate::loading::{Check, measure};
use crate::rules::rules;
use crate::{Outcome, inputs};
use patchframe::array::Element;
use patchframe::formats::{GeoTiff, Raster};
use patchframe::prelude::*;
use patchframe::source::Handle;
use std::path::Path;

pub const SCENES: usize = 8;
pub const PATCH: i64 = 256;

#[derive(Schema)]
pub struct Patch {
    window: Slice<(Y, X)>,
    #[patchframe(slice_by = window)]
    pub image: Raster<u8>,
}

pub fn run(data: &Path) -> Result<Outcome> {
    patches(&data.join("patches.parquet"), || scenes(&data.join("raw"), SCENES))
}

pub fn scenes<T: Element>(folder: &Path, count: usize) -> Result<Vec<Raster<T>>> {
    let files = Handle::new(GeoTiff::default())?;
    Ok((0..count).map(|scene| files.item(folder.join(format!("{scene}.tif")))).collect())
}

/// The patches that `table` lists, from the scenes that `open` gives.
pub fn patches(table: &Path, open: impl Fn() -> Result<Vec<Raster<u8>>>) -> Result<Outcome> {
    let rows = inputs::integer_rows(table)?;
    measure(Check::InOrder, || Ok(images(&rows, &open()?)?.batches(rules().batch, |c| c.image)))
}

pub fn images(rows: &[[i64; 3]], scenes: &[Raster<u8>]) -> Result<Dataset<Patch>> {
    listed(rows, |scene, window| Patch { window, image: scenes[scene].clone() })
}

/// A row for each scene's number and corner.
pub fn listed<S: patchframe::schema::Record>(
    rows: &[[i64; 3]],
    row: impl Fn(usize, Slice<(Y, X)>) -> S,
) -> Result<Dataset<S>> {
    let patch = |&[scene, y, x]: &[i64; 3]| {
        Ok(row(scene as usize, Slice::new((Y(y)..Y(y + PATCH), X(x)..X(x + PATCH)))?))
    };
    Dataset::from_rows(rows.iter().map(patch).collect::<Result<Vec<_>>>()?)
}
