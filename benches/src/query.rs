//! Scan, filter, group, aggregate and sort, from a Parquet file.

use crate::Outcome;
use patchframe::prelude::*;
use std::path::Path;
use std::time::Instant;

#[derive(Schema)]
struct Tick {
    venue: String,
    price: f64,
    size: f64,
}

#[derive(Schema)]
struct Vwap {
    venue: String,
    vwap: f64,
}

pub fn run(data: &Path) -> Result<Outcome> {
    let start = Instant::now();
    let result = Tick::scan_parquet(data.join("ticks.parquet"))?
        .filter(|c| c.price.gt(0.0))?
        .group_by(|c| c.venue)?
        .agg(|venue, c| Aggs::<Vwap> { venue, vwap: (c.price * c.size).sum() / c.size.sum() })?
        .sort_by(|c| c.vwap.desc())?
        .collect()?;
    let time = start.elapsed();

    Ok(Outcome::new(time, (result.column(|c| c.vwap)?.sum() * 1000.0).round() as i128))
}
