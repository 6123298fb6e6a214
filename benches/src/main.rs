//! `runner WORKLOAD DATA [NAME=VALUE...]`: patchframe's side of the benchmark. `peers/peers.py` defines the work.

mod cloud_epoch;
mod conditions;
mod das_windows;
mod flac_segments;
mod inputs;
mod join_merge;
mod jpeg_classify;
mod loading;
mod manifest_open;
mod many_windows;
mod maps;
mod outcome;
mod overlap_join;
#[cfg(feature = "query")]
mod query;
mod rules;
mod sketch;
mod speech;
mod tiff_deflate;
mod tiff_epoch;
mod tiff_raw;
mod wav_segments;
mod window_explode;
mod zarr_patches;

use outcome::Outcome;
use patchframe::formats::{Flac, Wav};
use patchframe::{Error, Result};
use std::path::Path;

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
    ("jpeg_classify", jpeg_classify::run),
    ("log_mel", speech::log_mel),
    ("resample_speech", speech::resample),
    ("geo_segment", maps::segment),
    ("geo_bands", maps::bands),
    ("window_explode", window_explode::run),
    ("overlap_join", overlap_join::run),
    ("join_merge", join_merge::run),
    #[cfg(feature = "query")]
    ("query", query::run),
    ("tiff_16_bit", |data| conditions::sixteen_bit(data, "16_bit")),
    ("tiff_13_bands", |data| conditions::sixteen_bit(data, "13_bands")),
    ("tiff_lzw", |data| conditions::eight_bit(data, "lzw")),
    ("tiff_strips", |data| conditions::eight_bit(data, "strips")),
    ("tiff_zstd", |data| conditions::eight_bit(data, "zstd")),
    ("wav_stereo", |data| wav_segments::segments::<Wav>(data, "stereo_wav", "wav")),
    ("flac_stereo", |data| wav_segments::segments::<Flac>(data, "stereo_flac", "flac")),
    ("image_and_mask", conditions::image_and_mask),
    ("normalized", conditions::normalized),
    ("jpeg_shards", jpeg_classify::run_in_shards),
    ("raw_rows", |data| conditions::single_rows(data, "raw")),
    ("deflate_rows", |data| conditions::single_rows(data, "deflate")),
    ("many_windows", |data| many_windows::narrow(data, |loader| loader.shuffle(0))),
    ("many_windows_wide", |data| many_windows::wide(data, |loader| loader.shuffle(0))),
    ("many_windows_by_chunk", |data| many_windows::narrow(data, tiff_epoch::shuffled)),
];

fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let chosen =
        WORKLOADS.iter().find(|(name, _)| arguments.first().is_some_and(|first| first == name));
    let (Some((_, run)), [_, data, changes @ ..]) = (chosen, &arguments[..]) else {
        let names: Vec<_> = WORKLOADS.iter().map(|(name, _)| *name).collect();
        return Err(Error::other(format!("usage: run <{}> DATA [NAME=VALUE...]", names.join("|"))));
    };
    rules::set(changes)?;
    // SAFETY: no other thread has started.
    #[allow(unsafe_code)]
    unsafe {
        std::env::set_var("RAYON_NUM_THREADS", rules::rules().workers.to_string());
    }
    let Outcome { time, check } = run(data.as_ref())?;
    println!(r#"{{"seconds": {}, "check": {check}}}"#, time.as_secs_f64());
    Ok(())
}
