//! Maps: regridding, mosaics, shapes, masks, splits and predictions.

mod annotations;
mod files;
mod masks;
mod meeting;
mod mosaics;
mod predictions;
mod references;
mod regridding;
mod systems;

use crate::support::noise;
use patchframe::geo::geometry::{Geometry, Rect};
use patchframe::geo::{Crs, Shape};
use patchframe::ndarray::{Array2, Array3};
use patchframe::prelude::*;

const WEST: f64 = 500_000.0;
const NORTH: f64 = 5_300_000.0;

type Map<T> = Lazy<T, (Band, Y, X)>;

fn utm() -> Crs {
    Crs::epsg(32632)
}

/// With its corner so many metres east and south of the usual one.
fn placed<T: patchframe::array::Element>(
    pixels: Array3<T>,
    [east, south]: [f64; 2],
    size: f64,
) -> Result<Map<T>> {
    Lazy::from_array(pixels)
        .with_geotransform([WEST + east, size, 0.0, NORTH - south, 0.0, -size])?
        .with_crs(&utm())
}

fn one_band<T>(pixels: Array2<T>) -> Array3<T> {
    pixels.insert_axis(patchframe::ndarray::Axis(0))
}

/// Between metres east and south of the usual corner.
fn plot([left, top]: [f64; 2], [right, bottom]: [f64; 2]) -> Shape {
    let rect = Rect::new((WEST + left, NORTH - top), (WEST + right, NORTH - bottom));
    Shape::new(Geometry::from(rect), &utm()).unwrap()
}

#[derive(Schema, Clone)]
struct Scene<T: Value> {
    #[patchframe(index)]
    name: String,
    image: T,
}

fn scenes<T: Value>(images: impl IntoIterator<Item = T>) -> Result<Dataset<Scene<T>>> {
    Dataset::from_rows(
        images.into_iter().zip(0..).map(|(image, at)| Scene { name: format!("s{at}"), image }),
    )
}

#[derive(Schema, Clone, Debug)]
struct Field {
    shape: Shape,
    class: u8,
}

fn fields(shapes: impl IntoIterator<Item = Shape>) -> Result<Dataset<Field>> {
    Dataset::from_rows(shapes.into_iter().zip(1..).map(|(shape, class)| Field { shape, class }))
}
