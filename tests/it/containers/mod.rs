//! Arrays and tables that are read in place from tar, zip and Parquet files.

mod archives;
#[cfg(feature = "cloud")]
mod cloud;
mod columns;
mod samples;

use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::formats::{Formats, Npy, write_npy};
use patchframe::ndarray::{Array2, s};
use patchframe::prelude::*;
use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;
use zip::CompressionMethod;

type Members = Vec<(String, Vec<u8>)>;
type Grids = Npy<u32, (Y, X)>;

fn grid(seed: usize) -> Array2<u32> {
    Array2::from_shape_fn((40, 300), |(y, x)| (seed << 16 | y << 9 | x) as u32)
}

fn npy(seed: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_npy(&mut bytes, &grid(seed).into()).unwrap();
    bytes
}

fn tar_of(members: &Members) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    archive.into_inner().unwrap()
}

fn zip_of(members: &Members, method: CompressionMethod) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        let options = zip::write::SimpleFileOptions::default().compression_method(method);
        archive.start_file(name, options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The members in each kind of archive, under the names of those.
fn archives(members: &Members) -> [(&'static str, Vec<u8>); 3] {
    [
        ("a.tar", tar_of(members)),
        ("stored.ZIP", zip_of(members, CompressionMethod::Stored)),
        ("deflated.zip", zip_of(members, CompressionMethod::Deflated)),
    ]
}

#[derive(Schema)]
struct Sample {
    #[patchframe(index)]
    key: String,
    data: Lazy<u32, (Y, X)>,
    cls: u64,
}

/// Samples that each hold their own number.
fn shard(numbers: std::ops::Range<usize>) -> Vec<u8> {
    let sample = |at| {
        [(format!("{at:04}.npy"), npy(at)), (format!("{at:04}.cls"), format!("{at}\n").into())]
    };
    tar_of(&numbers.flat_map(sample).collect())
}

/// The numbers of the samples, once each array is seen to be its own.
fn numbers(
    loader: patchframe::loader::Epoch<(
        patchframe::ndarray::Array3<u32>,
        patchframe::ndarray::Array1<u64>,
    )>,
) -> Vec<u64> {
    let mut all = Vec::new();
    for (arrays, numbers) in loader.map(Result::unwrap) {
        assert!(
            arrays
                .outer_iter()
                .zip(&numbers)
                .all(|(array, &number)| array == grid(number as usize))
        );
        all.extend(numbers);
    }
    all
}
