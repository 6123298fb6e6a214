//! Steps on lazy arrays.

mod augmentation;
mod chains;
mod contract;
mod meaning;
mod own;
#[cfg(feature = "image")]
mod pictures;
#[cfg(feature = "resample")]
mod resampling;
mod values;

use patchframe::array::Element;
use patchframe::dims::Dims;
use patchframe::formats::Raster;
use patchframe::ndarray::{Array, Array3, Dimension};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo, Loaded};

/// Values that differ from place to place.
fn ramp(shape: (usize, usize, usize)) -> Array3<f32> {
    Array3::from_shape_fn(shape, |(band, y, x)| {
        ((band * 31 + y * y * 7 + x * 13 + x * y) % 101) as f32 - 20.0
    })
}

/// An array in memory, with what `describe` adds to its header.
fn described<T: Element, D: Dims>(
    array: Loaded<T, D>,
    describe: impl FnOnce(ItemInfo<D>) -> ItemInfo<D>,
) -> Lazy<T, D> {
    let info = describe(ItemInfo::new(array.raw_dim()));
    Handle::new(InMemory::new().with_info(array, info).unwrap()).unwrap().item(0_u64)
}

/// A raster whose pixels are `metres` wide, from `west` on.
fn placed<T: Element>(array: Array3<T>, west: f64, metres: f64) -> Raster<T> {
    described(array, |info| info.geotransform([west, metres, 0.0, 500.0, 0.0, -metres]).epsg(32614))
}

#[track_caller]
fn assert_close<D: Dimension>(found: &Array<f32, D>, due: &Array<f32, D>, tolerance: f32) {
    assert_eq!(found.shape(), due.shape());
    for (at, (a, b)) in found.iter().zip(due).enumerate() {
        let is_close =
            a == b || (a - b).abs() <= tolerance * b.abs().max(1.0) || (a.is_nan() && b.is_nan());
        assert!(is_close, "element {at} is {a}, not {b}:\n{found}\n{due}");
    }
}

#[derive(Schema, Clone)]
struct Scene {
    image: Raster<f32>,
}

fn scenes(images: impl IntoIterator<Item = Raster<f32>>) -> Result<Dataset<Scene>> {
    Dataset::from_rows(images.into_iter().map(|image| Scene { image }))
}
