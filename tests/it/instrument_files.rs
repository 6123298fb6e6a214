//! What the tests of HDF5, TDMS and miniSEED share.

use crate::array_files::ACCESSES;
use patchframe::array::Element;
use patchframe::dims::AnySlice;
use patchframe::formats::{Formats, OpenOptions};
use patchframe::ndarray::{ArrayD, Slice};
use patchframe::source::AnyLazy;
use patchframe::{ErrorKind, Result};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::path::Path;

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(6);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

pub fn open(path: &Path, options: OpenOptions) -> Result<AnyLazy> {
    Formats::new().open_with(path, &options)
}

pub fn variable(name: &str) -> OpenOptions {
    OpenOptions::new().variable(name)
}

/// Checks the whole array and some stepped boxes of it, with either kind of access and from a URL.
#[track_caller]
pub fn assert_reads<T: Element>(
    path: &Path,
    options: OpenOptions,
    fill: Option<T>,
    expected: &ArrayD<T>,
) {
    let places = ACCESSES.map(|access| (path.to_owned(), access)).into_iter();
    #[cfg(feature = "cloud")]
    let places = places.chain([(crate::cloud::uploaded(path), ACCESSES[0])]);
    for (path, access) in places {
        let cell = open(&path, options.clone().access(access)).unwrap();
        let cell = fill.map_or(cell.clone(), |fill| cell.fill(fill));
        assert_eq!(cell.load().unwrap().to_array::<T>().unwrap(), expected);
        for (part, step) in [(2, 1), (3, 2), (7, 5)] {
            let range = |len: usize| len / part..len - len / (2 * part);
            let mut slice = AnySlice::new();
            for (dim, &len) in cell.info().unwrap().dims().zip(expected.shape()) {
                let bounds =
                    slice.samples(dim, Some(range(len).start as i64), Some(range(len).end as i64));
                slice = bounds.unwrap().step(dim, step as i64).unwrap();
            }
            let wanted =
                expected.slice_each_axis(|axis| Slice::from(range(axis.len)).step_by(step));
            let found = cell.slice(&slice).unwrap().load().unwrap();
            assert_eq!(found.to_array::<T>().unwrap(), wanted, "{slice:?}");
        }
    }
}

/// Checks that opening or reading fails, and that the error names the file and the cause.
#[track_caller]
pub fn assert_refused(path: &Path, options: OpenOptions, kind: ErrorKind, cause: &str) {
    let error = open(path, options).and_then(|cell| cell.load()).unwrap_err();
    assert_eq!((error.kind(), error.file()), (kind, Some(path)), "{error}");
    assert!(error.message().contains(cause), "{error}");
}
