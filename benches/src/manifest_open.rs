//! Opens a saved array of a million tiles, and reads one window across two of them.

use crate::Outcome;
use crate::das_windows::{LOCI, SAMPLES};
use crate::rules::rules;
use patchframe::formats::Das;
use patchframe::prelude::*;
use patchframe::source::{Handle, ItemInfo};
use patchframe::tiles::{Scan, TileArray};
use std::path::Path;
use std::time::Instant;

const TILES: usize = 1_000_000;
const TILE_SHAPE: [usize; 2] = [2000, 500];

pub fn run(data: &Path) -> Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let saved = folder.path().join("fibre.tiles");
    let tile = |number| (data.join(format!("das/{number:07}.h5")), ItemInfo::new(TILE_SHAPE));
    let files = Handle::new(Das::<i16>::default())?;
    Scan::along("time").known(&files, (0..TILES * rules().scale).map(tile))?.save(&saved)?;

    let began = Instant::now();
    let strain = TileArray::open(&saved)?.lazy::<i16, (Time, Distance)>()?;
    let window = strain.slice((Time(1500)..Time(1500 + SAMPLES), ..Distance(LOCI)))?.load()?;
    let time = began.elapsed();
    let samples = window.as_slice().expect("a loaded array is contiguous");
    Ok(Outcome::new(time, crc32fast::hash(bytemuck::cast_slice(samples))))
}
