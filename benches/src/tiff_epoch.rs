//! Every half-overlapping window of tiled, compressed GeoTIFFs, shuffled.

use crate::Outcome;
use crate::loading::{Check, measure};
use crate::rules::rules;
use crate::tiff_raw::{PATCH, SCENES, scenes};
use patchframe::Error;
use patchframe::formats::Raster;
use patchframe::loader::Batches;
use patchframe::prelude::*;
use std::collections::HashSet;
use std::path::Path;

const STRIDE: i64 = PATCH / 2;

#[derive(Schema)]
struct Scene {
    scene: u32,
    image: Raster<u8>,
}

#[derive(Schema)]
pub struct Patch {
    scene: u32,
    window: Slice<(Y, X)>,
    #[patchframe(slice_by = window)]
    pub image: Raster<u8>,
}

pub fn run(data: &Path) -> Result<Outcome> {
    let outcome = measure(Check::AnyOrder, || {
        Ok(shuffled(patches(data)?.batches(rules().batch, |c| c.image)))
    })?;
    check_mixing(data)?;
    Ok(outcome)
}

pub fn patches(data: &Path) -> Result<Dataset<Patch>> {
    let images = (0..).zip(scenes(&data.join("deflate"), SCENES * rules().scale)?);
    let scenes = Dataset::from_rows(images.map(|(scene, image)| Scene { scene, image }))?;
    let grid = Grid::new((Y(PATCH), X(PATCH))).stride((Y(STRIDE), X(STRIDE)));
    scenes.explode(&scenes.windows(|c| c.image, grid)?)?.select()
}

pub fn shuffled<B: Send + 'static>(loader: Batches<B>) -> Batches<B> {
    loader.shuffle_by_chunk(0, rules().cache_bytes / 8 * 7)
}

/// Fails unless the order that was timed mixes as well as the rules ask.
fn check_mixing(data: &Path) -> Result {
    let patches = patches(data)?;
    let loader = shuffled(patches.batches(rules().batch, |c| (c.scene, c.window, c.image)));
    let (mut scenes_seen, mut overlapping) = (0, 0);
    for batch in loader.epoch(0) {
        let (scenes, windows, _) = batch?;
        scenes_seen += scenes.iter().collect::<HashSet<_>>().len();
        let overlap = |a: usize, b: usize| {
            let ((Y(ay), X(ax)), (Y(by), X(bx))) = (windows[a].start(), windows[b].start());
            a != b && scenes[a] == scenes[b] && (ay - by).abs() < PATCH && (ax - bx).abs() < PATCH
        };
        let rows = || 0..scenes.len();
        overlapping += rows().filter(|&a| rows().any(|b| overlap(a, b))).count();
    }
    let scenes = scenes_seen as f64 / loader.batch_count()? as f64;
    let percent = 100.0 * overlapping as f64 / patches.len() as f64;
    let mixing =
        format!("a batch holds {scenes:.2} scenes, and {percent:.1}% of windows overlap in theirs");
    eprintln!("{mixing}");
    if scenes >= 7.0 && percent < 10.0 { Ok(()) } else { Err(Error::other(mixing)) }
}
