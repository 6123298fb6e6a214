//! The volume-weighted average price of each venue, from a Parquet file, folder or glob of ticks.
//! With no argument it makes its own.

use patchframe::prelude::*;
use patchframe::query::Engine;
use std::path::{Path, PathBuf};

#[derive(Schema)]
struct Tick {
    venue: String,
    price: f64,
    size: f64,
}

#[derive(Schema)]
struct Vwap {
    #[patchframe(index)]
    venue: String,
    vwap: f64,
    trades: u64,
}

/// Three days of trades, the last of which has only cancelled ones, at a price of zero.
fn write_ticks(folder: &Path) -> Result {
    for (day, level) in [("monday", 1.0), ("tuesday", 1.1), ("wednesday", 0.0)] {
        let tick = |at: u32| Tick {
            venue: ["XPAR", "XLON", "XOSL"][at as usize % 3].into(),
            price: level * f64::from(100 + at % 3 * 10 + at % 7),
            size: f64::from(1 + at % 11),
        };
        let ticks = Dataset::from_rows((0..30_000).map(tick))?;
        ticks.write_parquet(folder.join(day).with_extension("parquet"))?;
    }
    Ok(())
}

fn main() -> Result {
    let own = tempfile::tempdir()?;
    let ticks = match std::env::args_os().nth(1) {
        Some(given) => PathBuf::from(given),
        None => write_ticks(own.path()).map(|()| own.path().to_owned())?,
    };

    let engine = Engine::new();
    let query = Tick::scan_parquet(ticks)?
        .on(&engine)
        .filter(|c| c.price.gt(0.0))?
        .group_by(|c| c.venue)?
        .agg(|venue, c| Aggs::<Vwap> {
            venue,
            vwap: (c.price * c.size).sum() / c.size.sum(),
            trades: count(),
        })?
        .sort_by(|c| c.vwap.desc())?;

    println!("{}\n\n{}", query.explain(), query.collect()?);
    let read = engine.counters();
    println!("Read {} rows of {} columns.", read.rows_read, read.columns_read);
    Ok(())
}
