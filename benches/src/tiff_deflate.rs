//! Listed patches of tiled, compressed GeoTIFFs, in order.

use crate::Outcome;
use crate::tiff_raw::{SCENES, patches, scenes};
use patchframe::Result;
use std::path::Path;

pub fn run(data: &Path) -> Result<Outcome> {
    patches(&data.join("patches.parquet"), || scenes(&data.join("deflate"), SCENES))
}
