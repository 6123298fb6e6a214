//! netCDF of both kinds, its conventions, and HDF5 files that lead to others.

mod classic;
mod clocks;
mod links;
mod xdas;

use patchframe::formats::{Formats, OpenOptions};
use patchframe::ndarray::{Array, ArrayD};
use patchframe::source::AnyLazy;
use std::path::{Path, PathBuf};

/// A file that `tests/data/netcdf/make.py` wrote.
fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("data/netcdf").join(name)
}

fn open(path: &Path, variable: &str) -> patchframe::Result<AnyLazy> {
    Formats::new().open_with(path, &OpenOptions::new().variable(variable))
}

fn counting(shape: &[usize]) -> ArrayD<i16> {
    Array::from_iter(0..shape.iter().product::<usize>() as i16)
        .into_shape_with_order(shape)
        .unwrap()
}

/// The rate and the start, as text.
fn clock(cell: &AnyLazy) -> [String; 2] {
    let info = cell.info().unwrap();
    let both =
        [info.sample_rate().map(|it| it.to_string()), info.start_time().map(|it| it.to_string())];
    both.map(Option::unwrap_or_default)
}

/// The bounds of each gap.
fn gaps(cell: &AnyLazy) -> Vec<[usize; 2]> {
    cell.info().unwrap().gaps().iter().map(|gap| [gap.samples().start, gap.samples().end]).collect()
}
