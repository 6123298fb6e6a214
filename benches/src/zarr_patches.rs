//! Listed patches of Zarr arrays compressed with zstd, in order.

use crate::Outcome;
use crate::tiff_raw::{SCENES, patches};
use patchframe::Result;
use patchframe::formats::Zarr;
use patchframe::source::Handle;
use std::path::Path;

pub fn run(data: &Path) -> Result<Outcome> {
    patches(&data.join("patches.parquet"), || {
        let stores = Handle::new(Zarr::default())?;
        Ok((0..SCENES).map(|scene| stores.item(data.join(format!("zarr/{scene}.zarr")))).collect())
    })
}
