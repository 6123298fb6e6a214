//! `tpch generate DATA SCALE` writes the tables of TPC-H as Parquet. `tpch QUERY DATA` runs one
//! query, and prints its time and then its rows, as JSON. `peers/tpch.py` drives both.

mod queries;
mod tables;

use patchframe::{Error, Result};
use std::path::Path;
use std::time::Instant;

const WORKERS: usize = 2;

fn main() -> Result {
    // SAFETY: no other thread has started.
    #[allow(unsafe_code)]
    unsafe {
        std::env::set_var("RAYON_NUM_THREADS", WORKERS.to_string());
    }
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let (query, data): (fn(&Path) -> _, _) =
        match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
            ["generate", data, scale] => {
                return tables::write(data.as_ref(), scale.parse().map_err(Error::other)?);
            }
            ["1", data] => (queries::pricing_summary, data),
            ["3", data] => (queries::shipping_priority, data),
            ["5", data] => (queries::local_supplier_volume, data),
            ["6", data] => (queries::revenue_change, data),
            ["12", data] => (queries::shipping_modes, data),
            _ => {
                return Err(Error::other(
                    "usage: tpch generate DATA SCALE | tpch <1|3|5|6|12> DATA",
                ));
            }
        };
    let start = Instant::now();
    let rows = query(data.as_ref())?.collect()?;
    println!("{}", start.elapsed().as_secs_f64());
    rows.print_json(std::io::stdout())
}
