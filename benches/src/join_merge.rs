//! Two wide tables joined on a text key, and merged.

use crate::Outcome;
use patchframe::prelude::*;
use std::path::Path;
use std::time::Instant;

#[derive(Schema)]
struct Left {
    clip: String,
    left_label: String,
    left_count0: i64,
    left_count1: i64,
    left_count2: i64,
    left_score0: f64,
    left_score1: f64,
    left_score2: f64,
}

#[derive(Schema)]
struct Right {
    clip: String,
    right_label: String,
    right_count0: i64,
    right_count1: i64,
    right_count2: i64,
    right_score0: f64,
    right_score1: f64,
    right_score2: f64,
}

pub fn run(data: &Path) -> Result<Outcome> {
    let left = Left::read_parquet(data.join("left.parquet"))?;
    let right = Right::read_parquet(data.join("right.parquet"))?;

    let start = Instant::now();
    let plan = left.join(&right, |left, right| left.clip.eq(right.clip))?;
    let merged = left.merge(&right, &plan)?;
    let _arrow = merged.erase()?.to_record_batch()?;
    let time = start.elapsed();

    let products = merged.column(|(left, right)| left.left_count0 * right.right_count0)?;
    Ok(Outcome::new(time, products.sum()))
}
