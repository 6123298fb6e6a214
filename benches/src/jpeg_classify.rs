//! Photos to a classifier's batches: crop, resize, flip and normalise. `peers/pipelines.py` defines the work.

use crate::Outcome;
use crate::loading::{limited, time};
use crate::rules::rules;
use crate::sketch::Sketch;
use patchframe::expr::if_else;
use patchframe::formats::{Image, Raster};
use patchframe::loader::Batches;
use patchframe::ndarray::{Array1, Array4};
use patchframe::prelude::*;
use patchframe::source::Handle;
use patchframe::transform::Filter;
use std::path::Path;

#[derive(Schema)]
struct Listed {
    path: String,
    label: i64,
    y: i64,
    x: i64,
    height: i64,
    width: i64,
    flip: bool,
}

#[derive(Schema)]
struct Packed {
    jpg: Raster<u8>,
    label: i64,
    y: i64,
    x: i64,
    height: i64,
    width: i64,
    flip: bool,
}

type Loader = Batches<(Array4<f32>, Array1<i64>)>;

#[derive(Schema)]
struct Crop {
    window: Slice<(Y, X)>,
    #[patchframe(slice_by = window)]
    photo: Raster<u8>,
    flip: bool,
    label: i64,
}

pub fn open(data: &Path) -> Result<Loader> {
    let pictures = Handle::new(Image::default())?;
    let crop = |Listed { path, label, y, x, height, width, flip }| {
        let window = Slice::new((Y(y)..Y(y + height), X(x)..X(x + width)))?;
        Ok(Crop { window, photo: pictures.item(data.join(path)), flip, label })
    };
    let listed = Listed::read_parquet(data.join("jpeg_classify.parquet"))?;
    batches(listed.rows()?.map(|row| crop(row?)))
}

fn open_shards(data: &Path) -> Result<Loader> {
    let crop = |Packed { jpg, label, y, x, height, width, flip }| {
        let window = Slice::new((Y(y)..Y(y + height), X(x)..X(x + width)))?;
        Ok(Crop { window, photo: jpg, flip, label })
    };
    batches(Dataset::<Packed>::from_shards(data.join("shards"))?.rows()?.map(|row| crop(row?)))
}

fn batches(crops: impl Iterator<Item = Result<Crop>>) -> Result<Loader> {
    let crops = Dataset::from_rows(crops.collect::<Result<Vec<_>>>()?)?;
    Ok(limited(crops.batches(rules().batch, |c| {
        let small = c.photo.rgb().resize((Y(224), X(224)), Filter::Bilinear);
        (if_else(c.flip, small.flip(X), small).normalize_imagenet(), c.label)
    })))
}

pub fn run(data: &Path) -> Result<Outcome> {
    measure(|| open(data), rules().cold)
}

/// The same photos and labels, as a WebDataset. A process lists a shard only once, so its first pass is timed.
pub fn run_in_shards(data: &Path) -> Result<Outcome> {
    measure(|| open_shards(data), true)
}

fn measure(open: impl Fn() -> Result<Loader>, times_first: bool) -> Result<Outcome> {
    let first = times_first.then(|| time(&open)).transpose()?;
    let mut sketches = [Sketch::default(), Sketch::default()];
    for batch in open()?.epoch(0) {
        let (images, labels) = batch?;
        images
            .outer_iter()
            .for_each(|image| sketches[0].add_row(image.iter().map(|it| f64::from(*it))));
        labels.iter().for_each(|label| sketches[1].add_row([*label as f64]));
    }
    let check: Vec<_> = sketches.iter().flat_map(Sketch::finish).collect();
    Ok(Outcome::new(first.map_or_else(|| time(open), Ok)?, check))
}
