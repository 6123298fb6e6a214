//! Every kind of write, killed, short of space, raced and misled. Nothing that was stored is lost.
//!
//! `PATCHFRAME_TEST_ROUNDS=100` multiplies the rounds by that much.

pub mod child;
#[cfg(unix)]
mod confinement;
#[cfg(unix)]
mod full_disk;
mod kills;
mod kinds;
mod races;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

fn rounds(usually: usize) -> usize {
    usually * std::env::var("PATCHFRAME_TEST_ROUNDS").map_or(1, |times| times.parse().unwrap())
}

/// The same numbers on every run, from 0 to 1.
fn fractions() -> impl Iterator<Item = f64> {
    (1_u32..).map(|step| (f64::from(step) * 0.618_033_988_749_895).fract())
}

/// Every file at any depth below `folder`.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files = |path: PathBuf| match path.is_dir() {
        true => contents(&path),
        false => BTreeMap::from([(path.clone(), fs::read(path).unwrap_or_default())]),
    };
    paths.flat_map(files).collect()
}

/// The unfinished files and the locks below `folder`.
fn leftovers(folder: &Path) -> Vec<PathBuf> {
    let is_hidden = |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with('.');
    contents(folder).into_keys().filter(is_hidden).collect()
}
