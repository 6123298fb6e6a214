//! Other kinds of file and other ways to read. `peers/conditions.py` defines the work.

use crate::loading::{Check, measure};
use crate::rules::rules;
use crate::tiff_raw::{SCENES, images, listed, patches, scenes};
use crate::{Outcome, inputs};
use patchframe::formats::Raster;
use patchframe::prelude::*;
use patchframe::source::ChunkCache;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

#[derive(Schema)]
struct Deep {
    window: Slice<(Y, X)>,
    #[patchframe(slice_by = window)]
    image: Raster<u16>,
}

#[derive(Schema)]
struct Labelled {
    window: Slice<(Y, X)>,
    #[patchframe(slice_by = window)]
    image: Raster<u8>,
    #[patchframe(slice_by = window)]
    mask: Raster<u8>,
}

pub fn eight_bit(data: &Path, folder: &str) -> Result<Outcome> {
    patches(&data.join(format!("{folder}.parquet")), || scenes(&data.join(folder), SCENES))
}

pub fn sixteen_bit(data: &Path, folder: &str) -> Result<Outcome> {
    let rows = inputs::integer_rows(&data.join(format!("{folder}.parquet")))?;
    measure(Check::InOrder, || {
        let scenes = scenes(&data.join(folder), SCENES)?;
        let patches = listed(&rows, |scene, window| Deep { window, image: scenes[scene].clone() })?;
        Ok(patches.batches(rules().batch, |c| c.image))
    })
}

pub fn image_and_mask(data: &Path) -> Result<Outcome> {
    let rows = inputs::integer_rows(&data.join("patches.parquet"))?;
    measure(Check::InOrder, || {
        let images = scenes(&data.join("deflate"), SCENES)?;
        let masks = scenes(&data.join("mask"), SCENES)?;
        let patches = listed(&rows, |scene, window| Labelled {
            window,
            image: images[scene].clone(),
            mask: masks[scene].clone(),
        })?;
        Ok(patches.batches(rules().batch, |c| (c.image, c.mask)))
    })
}

pub fn normalized(data: &Path) -> Result<Outcome> {
    let rows = inputs::integer_rows(&data.join("patches.parquet"))?;
    measure(Check::InOrder, || {
        let patches = images(&rows, &scenes(&data.join("raw"), SCENES)?)?;
        Ok(patches
            .batches(rules().batch, |c| c.image.normalize(Band, [110, 120, 100], [64, 32, 64])))
    })
}

/// One row at a time, on the caller's thread, with no loader.
pub fn single_rows(data: &Path, folder: &str) -> Result<Outcome> {
    let rows = inputs::integer_rows(&data.join("patches.parquet"))?;
    let open = || images(&rows, &scenes(&data.join(folder), SCENES)?)?.values(|c| c.image);
    let mut check = 0;
    for (image, position) in open()?.zip(1..) {
        check +=
            position * i128::from(crc32fast::hash(image?.as_slice().expect("it is contiguous")));
    }
    ChunkCache::global().clear();
    let began = Instant::now();
    for image in open()? {
        black_box(image?);
    }
    Ok(Outcome::new(began.elapsed(), check))
}
