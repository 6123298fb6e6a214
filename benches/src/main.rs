//! `runner WORKLOAD DATA`: patchframe's side of the benchmark. `peers/peers.py` defines the work.

mod cloud_epoch;
mod das_windows;
mod flac_segments;
mod inputs;
mod join_merge;
mod loading;
mod manifest_open;
mod overlap_join;
#[cfg(feature = "query")]
mod query;
mod tiff_deflate;
mod tiff_epoch;
mod tiff_raw;
mod wav_segments;
mod window_explode;
mod zarr_patches;

use patchframe::{Error, Result};
use std::path::Path;
use std::time::Duration;

/// The threads that any workload may use.
const WORKERS: usize = 2;

type Workload = fn(&Path) -> Result<Outcome>;

const WORKLOADS: &[(&str, Workload)] = &[
    ("tiff_raw", tiff_raw::run),
    ("tiff_deflate", tiff_deflate::run),
    ("zarr_patches", zarr_patches::run),
    ("tiff_epoch", tiff_epoch::run),
    ("cloud_epoch", cloud_epoch::run),
    ("wav_segments", wav_segments::run),
    ("das_windows", das_windows::run),
    ("manifest_open", manifest_open::run),
    ("flac_segments", flac_segments::run),
    ("window_explode", window_explode::run),
    ("overlap_join", overlap_join::run),
    ("join_merge", join_merge::run),
    #[cfg(feature = "query")]
    ("query", query::run),
];

struct Outcome {
    time: Duration,
    check: i128,
}

fn main() -> Result {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let chosen =
        WORKLOADS.iter().find(|(name, _)| arguments.first().is_some_and(|first| first == name));
    let (Some((_, run)), [_, data]) = (chosen, &arguments[..]) else {
        let names: Vec<_> = WORKLOADS.iter().map(|(name, _)| *name).collect();
        return Err(Error::other(format!("usage: run <{}> DATA", names.join("|"))));
    };
    rayon::ThreadPoolBuilder::new().num_threads(WORKERS).build_global().map_err(Error::other)?;
    let Outcome { time, check } = run(data.as_ref())?;
    println!(r#"{{"seconds": {}, "check": {check}}}"#, time.as_secs_f64());
    Ok(())
}
