//! A grid of windows over many scenes, with every column carried to each window.

use crate::Outcome;
use crate::tiff_raw::PATCH;
use patchframe::prelude::*;
use std::path::Path;
use std::time::Instant;

#[derive(Schema)]
struct Scene {
    scene: i64,
    height: i64,
    width: i64,
    label: String,
    count0: i64,
    count1: i64,
    count2: i64,
    score0: f64,
    score1: f64,
    score2: f64,
}

pub fn run(data: &Path) -> Result<Outcome> {
    let scenes = Scene::read_parquet(data.join("scenes.parquet"))?;

    let start = Instant::now();
    let grid = Grid::new((Y(PATCH), X(PATCH)));
    let plan = scenes.windows(|c| Y::between(0, c.height).cross(X::between(0, c.width)), grid)?;
    let patches = scenes.explode(&plan)?;
    let _arrow = patches.to_record_batch()?;
    let time = start.elapsed();

    let terms = patches.column(|(s, p)| p.window.start(Y) + p.window.end(X) * 2 + s.count0)?;
    Ok(Outcome::new(time, terms.sum()))
}
