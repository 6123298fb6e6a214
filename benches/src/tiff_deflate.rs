//! Listed patches of tiled, compressed GeoTIFFs, in order.

use crate::Outcome;
use crate::tiff_raw::{patches, scenes};
use patchframe::Result;
use std::path::Path;

pub fn run(data: &Path) -> Result<Outcome> {
    patches(data, || scenes(&data.join("deflate")))
}
