//! Twenty million windows are planned, exploded and shuffled. The time is that to the first batch.

use crate::loading::limited;
use crate::rules::rules;
use crate::{Outcome, tiff_epoch};
use patchframe::Result;
use patchframe::loader::Batches;
use patchframe::ndarray::Array4;
use std::path::Path;
use std::time::Instant;

const STRIDE: i64 = 3;

type Loader = Batches<Array4<u8>>;

/// The check is the number of windows.
pub fn run(data: &Path, shuffled: fn(Loader) -> Loader) -> Result<Outcome> {
    let began = Instant::now();
    let patches = tiff_epoch::patches(data, STRIDE)?;
    eprintln!("{} windows planned and exploded in {:.2?}", patches.len(), began.elapsed());

    let began = Instant::now();
    let loader = limited(shuffled(patches.batches(rules().batch, |c| c.image)));
    let mut epoch = loader.epoch(0);
    epoch.next().transpose()?;
    Ok(Outcome::new(began.elapsed(), patches.len()))
}
