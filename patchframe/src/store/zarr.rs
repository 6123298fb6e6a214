//! Writes one Zarr 3 array.

use crate::array::DType;
use crate::dims::AnySlice;
use crate::error::Result;
use crate::io::atomic::{self, disk};
use crate::source::{AnyLazy, OutOfBounds};
use crate::util::url::is_url;
use ndarray::Dimension;
use serde_json::json;
use std::fs;
use std::path::Path;

const CHUNK_BYTES: usize = 4 << 20;

/// Makes the folder `path`, which must be new, for a whole array.
pub fn write(path: &Path, array: &AnyLazy) -> Result {
    let array = array.out_of_bounds(OutOfBounds::Pad);
    let info = array.info()?;
    let mut chunk: Vec<usize> = info.shape.iter().map(|&len| len.max(1)).collect();
    while chunk.iter().product::<usize>() * info.dtype.size() > CHUNK_BYTES {
        chunk.iter_mut().max().into_iter().for_each(|longest| *longest = longest.div_ceil(2));
    }
    if !is_url(path) {
        fs::create_dir(path)?;
    }
    let put = |name: &str, bytes: &[u8]| {
        atomic::write_new(&path.join(name), |file| Ok(file.write_all(bytes)?))
    };
    let counts: Vec<_> =
        info.shape.iter().zip(&chunk).map(|(len, size)| len.div_ceil(*size)).collect();
    for place in ndarray::indices(counts) {
        let (mut slice, mut name) = (AnySlice::new(), String::from("c"));
        for ((dim, &size), &at) in info.dims().zip(&chunk).zip(place.slice()) {
            slice = slice.samples(dim, Some((at * size) as i64), Some(((at + 1) * size) as i64))?;
            name += &format!(".{at}");
        }
        put(&name, &array.slice(&slice)?.load()?.little_endian_bytes())?;
    }
    let fill = match info.dtype {
        DType::Bool => json!(false),
        DType::C64 | DType::C128 => json!([0, 0]),
        _ => json!(0),
    };
    let description = json!({
        "zarr_format": 3,
        "node_type": "array",
        "shape": info.shape(),
        "data_type": info.dtype.name(),
        "dimension_names": info.dims,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
        "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
        "fill_value": fill,
    });
    // Last, so that an array whose writing was cut off does not open.
    put("zarr.json", format!("{description:#}\n").as_bytes())?;
    disk::sync_folder(path);
    Ok(())
}
