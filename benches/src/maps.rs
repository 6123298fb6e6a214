//! Windows of maps, with a mask from polygons or with bands of two resolutions. `peers/pipelines.py` defines the work.

use crate::Outcome;
use crate::loading::{limited, time};
use crate::rules::rules;
use crate::sketch::Sketch;
use patchframe::formats::{GeoTiff, Raster};
use patchframe::geo::{Layer, Resampling, Shape};
use patchframe::loader::Batches;
use patchframe::ndarray::{Array3, Array4};
use patchframe::prelude::*;
use std::path::Path;

const SIDE: i64 = 256;
const BANDS: [&str; 10] = ["B02", "B03", "B04", "B05", "B06", "B07", "B08", "B8A", "B11", "B12"];

#[derive(Schema)]
struct Listed {
    scene: i64,
    y: i64,
    x: i64,
}

#[derive(Schema)]
struct Building {
    shape: Shape,
}

#[derive(Schema)]
struct Patch<T: Value> {
    window: Slice<(Y, X)>,
    image: T,
}

/// Each listed window, beside what `open` gives for its scene.
fn patches<T: Value + Clone>(
    table: &Path,
    open: impl Fn(i64) -> Result<T>,
) -> Result<Dataset<Patch<T>>> {
    let listed = Listed::read_parquet(table)?;
    let last = listed.column(|c| c.scene)?.into_iter().max().unwrap_or(0);
    let scenes = (0..=last).map(open).collect::<Result<Vec<_>>>()?;
    let patch = |Listed { scene, y, x }| {
        let window = Slice::new((Y(y)..Y(y + SIDE), X(x)..X(x + SIDE)))?;
        Ok(Patch { window, image: scenes[scene as usize].clone() })
    };
    Dataset::from_rows(listed.rows()?.map(|row| patch(row?)).collect::<Result<Vec<_>>>()?)
}

pub fn open_segment(data: &Path) -> Result<Batches<(Array4<u8>, Array3<u8>)>> {
    let buildings = Building::read_shapes(data.join("towns/*.geojson"))?;
    let buildings = Layer::new(&buildings, |b| (b.shape, lit(1_u8)), 0)?;
    let town = |scene| GeoTiff::<u8>::open(data.join(format!("towns/{scene}.tif")));
    let patches = patches(&data.join("geo_segment.parquet"), town)?;
    Ok(limited(patches.batches(rules().batch, |c| {
        let image = c.image.slice(c.window);
        (image, buildings.rasterize_like(image))
    })))
}

pub fn segment(data: &Path) -> Result<Outcome> {
    let mut sketches = [Sketch::default(), Sketch::default()];
    for batch in open_segment(data)?.epoch(0) {
        let (images, masks) = batch?;
        images
            .outer_iter()
            .for_each(|image| sketches[0].add_row(image.iter().map(|it| f64::from(*it))));
        masks
            .outer_iter()
            .for_each(|mask| sketches[1].add_row(mask.iter().map(|it| f64::from(*it))));
    }
    let check: Vec<_> = sketches.iter().flat_map(Sketch::finish).collect();
    Ok(Outcome::new(time(|| open_segment(data))?, check))
}

pub fn open_bands(data: &Path) -> Result<Batches<Array4<f32>>> {
    let granule = |scene| {
        let band = |name| {
            GeoTiff::<u16>::open(data.join(format!("granules/{scene}_{name}.tif")))?
                .quantities()
                .convert::<f32>()
        };
        let blue = band(BANDS[0])?;
        let others =
            BANDS[1..].iter().map(|name| band(name)?.regrid_like(&blue, Resampling::Bilinear));
        blue.concat(Band, others.collect::<Result<Vec<Raster<f32>>>>()?)
    };
    let patches = patches(&data.join("geo_bands.parquet"), granule)?;
    Ok(limited(patches.batches(rules().batch, |c| c.image.slice(c.window))))
}

pub fn bands(data: &Path) -> Result<Outcome> {
    let mut sketch = Sketch::default();
    for batch in open_bands(data)?.epoch(0) {
        batch?.outer_iter().for_each(|image| sketch.add_row(image.iter().map(|it| f64::from(*it))));
    }
    Ok(Outcome::new(time(|| open_bands(data))?, sketch.finish()))
}
