//! Maps: layers meet by position, polygons become masks, and predictions come out as GeoTIFF.
//!
//! ```
//! use patchframe::geo::geometry::Rect;
//! use patchframe::geo::{Crs, Layer, Resampling, Shape};
//! use patchframe::ndarray::{Array2, array};
//! use patchframe::prelude::*;
//!
//! #[derive(Schema)]
//! struct Field { shape: Shape, crop: u8 }
//!
//! let utm = Crs::epsg(32632);
//! let scene = Lazy::<f32, (Y, X)>::from_array(Array2::ones((1, 2)))
//!     .with_geotransform([500_000.0, 20.0, 0.0, 5_000_000.0, 0.0, -20.0])?
//!     .with_crs(&utm)?
//!     .regrid(10.0, Resampling::Bilinear)?;
//!
//! let shape = Shape::new(Rect::new((500_010.0, 4_999_990.0), (500_030.0, 5_000_000.0)), &utm)?;
//! let fields = Dataset::from_rows([Field { shape: shape.to_crs(&Crs::epsg(4326))?, crop: 7 }])?;
//! let crops = Layer::new(&fields, |field| (field.shape, field.crop), 0)?;
//! assert_eq!(crops.rasterize_like(scene)?.load()?, array![[0, 7, 7, 0], [0, 0, 0, 0]]);
//! # Ok::<(), patchframe::Error>(())
//! ```
//!
//! | To | See |
//! | --- | --- |
//! | Put a raster on another grid | [`GeoSteps`] |
//! | Join tiles, or the files of bands and dates | [`GeoDataset::mosaic`], [`Cube`] |
//! | Read shapes | [`LoadShapes`], [`Annotation`] |
//! | Draw shapes as a mask | [`Layer`], [`AttachedShapes`] |
//! | Join by place, and go from maps to pixels | [`intersects`], [`Footprint`], [`ShapeExprs`] |
//! | Split by ground | [`GeoDataset::split_by_ground`] |
//! | Write results | [`Prediction`], [`write_geotiff`], [`GeoDataset::write_geojson`] |
//!
//! The traits are in the prelude, and [Maps](crate::guide::maps) has two whole programs.
//!
#![doc = include_str!("rules.md")]

mod annotations;
mod crs;
mod cube;
mod dataset;
mod files;
mod geotiff;
mod ground;
mod locate;
mod mosaic;
mod pixel;
mod plane;
mod plumbing;
mod prediction;
mod rasterize;
mod regrid;
mod shape;
mod split;
mod steps;

pub use annotations::Annotation;
pub use crs::Crs;
pub use cube::Cube;
pub use dataset::GeoDataset;
pub use files::{LoadShapes, ShapeFile};
pub use geo::geometry;
pub use geotiff::write_geotiff;
pub use prediction::{Object, Prediction};
pub use rasterize::{AttachedShapes, ClassNumber, Layer};
pub use regrid::Resampling;
pub use shape::{Footprint, Shape, ShapeExprs, contains, inside, intersects};
pub use steps::GeoSteps;

use crate::Registry;

/// The steps and functions of this module that a saved dataset or chain may name.
pub(crate) fn registry() -> Registry {
    let steps = Registry::new()
        .transform::<cube::Plane>()
        .transform::<locate::Locate>()
        .transform::<mosaic::Mosaic>()
        .transform::<regrid::Regrid>();
    shape::register(rasterize::register(steps))
}
