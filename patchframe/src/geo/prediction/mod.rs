//! Runs a model over the windows of scenes, and puts what it gives back on the map.

mod objects;
mod rasters;
mod windows;

pub use objects::Object;

use crate::array::Element;
use crate::dims::{Dims, Within};
use crate::error::Result;
use crate::loader::Blend;
use crate::source::Stacked;
use crate::{Cols, Dataset, Expr, Lazy, Schema, X, Y};
use ndarray::{Array3, Array4};
use std::path::Path;
use windows::Windows;

/// How a model is run over many scenes. Windows reach every edge, and a small scene is padded.
///
/// ```
/// use patchframe::formats::{GeoTiff, Raster};
/// use patchframe::geo::{Crs, Prediction};
/// use patchframe::ndarray::{Array3, s};
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Scene { #[patchframe(index)] name: String, image: Raster<f32> }
///
/// let image = Raster::from_array(Array3::<f32>::ones((3, 100, 150)))
///     .with_geotransform([500_000.0, 10.0, 0.0, 4_000_000.0, 0.0, -10.0])?
///     .with_crs(&Crs::epsg(32632))?;
/// let (scenes, folder) = (Dataset::from_rows([Scene { name: "east".into(), image }])?, tempfile::tempdir()?);
///
/// // This stand-in for a model gives the first band, less four pixels on each side.
/// Prediction::new((Y(64), X(64)))
///     .margin(4)
///     .write_geotiffs(&scenes, |c| c.image, |batch| Ok(batch.slice(s![.., ..1, 4..60, 4..60]).to_owned()), &folder)?;
/// assert_eq!(GeoTiff::<f32>::open(folder.path().join("east.tif"))?.load()?, Array3::<f32>::ones((1, 100, 150)));
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Prediction {
    size: (Y, X),
    overlap: u32,
    margin: u32,
    batch_size: usize,
    blend: Blend,
    picks_classes: bool,
}

impl Prediction {
    /// Over windows of this size that abut, 8 at a time.
    pub fn new(size: (Y, X)) -> Self {
        Self {
            size,
            overlap: 0,
            margin: 0,
            batch_size: 8,
            blend: Blend::Mean,
            picks_classes: false,
        }
    }

    /// The pixels that neighbouring results share.
    pub fn overlap(self, pixels: u32) -> Self {
        Self { overlap: pixels, ..self }
    }

    /// The pixels on each side of a window that only give the model context. It may trim them itself,
    /// or else they are dropped. Beyond the scene they hold the array's `fill`, or else zero.
    pub fn margin(self, pixels: u32) -> Self {
        Self { margin: pixels, ..self }
    }

    /// The most windows that the model is given at once.
    pub fn batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// How overlapping results combine. By default they are averaged.
    pub fn blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    /// Writes one band of `u8`: the number of the band that scores highest, and 255 for nodata.
    pub fn arg_max(self) -> Self {
        Self { picks_classes: true, ..self }
    }

    /// Writes `LABEL.tif` below `folder` for each row, as [`write_geotiff`](super::write_geotiff) does.
    /// It is NaN, its nodata, where no band of the scene is valid.
    ///
    /// `model` gives `(windows, bands, rows, columns)`, and runs on this thread while the next batches
    /// are read. Only a strip of one scene is held at a time.
    ///
    /// # Errors
    /// If a window cannot be read, the model fails or gives another shape, or a file cannot be written.
    /// Nothing is written if an index value would lead out of `folder`, or onto a file that is
    /// being read.
    pub fn write_geotiffs<S: Schema<Index: ToString>, T: Element, D: Dims>(
        &self,
        scenes: &Dataset<S>,
        input: impl FnOnce(Cols<S>) -> Expr<Lazy<T, D>> + Send,
        mut model: impl FnMut(Stacked<T, D>) -> Result<Array4<f32>>,
        folder: impl AsRef<Path>,
    ) -> Result
    where
        (Y, X): Within<D>,
    {
        let mut model = |batch| model(batch).map(|it| it.into_dyn());
        rasters::write(self, Windows::new(self, scenes, input, &mut model)?, folder.as_ref())
    }

    /// The objects that a detector finds, each once although several windows show it.
    ///
    /// `model` gives `(windows, boxes, 6)`: x0, y0, x1, y1 in the window's pixels, a score and a class.
    /// A row whose score is not above 0 is padding. Boxes of one class from two windows are one object
    /// if they agree, by an IoU of a half, on the ground that both windows show. It gets the best box
    /// that no window has cut or, if there is none, the box around all.
    ///
    /// # Errors
    /// If a window cannot be read, or the model fails or gives another shape.
    pub fn detect<S: Schema<Index: ToString>, T: Element, D: Dims>(
        &self,
        scenes: &Dataset<S>,
        input: impl FnOnce(Cols<S>) -> Expr<Lazy<T, D>> + Send,
        mut model: impl FnMut(Stacked<T, D>) -> Result<Array3<f32>>,
    ) -> Result<Dataset<Object>>
    where
        (Y, X): Within<D>,
    {
        let mut model = |batch| model(batch).map(|it| it.into_dyn());
        Dataset::from_rows(objects::find(self, Windows::new(self, scenes, input, &mut model)?)?)
    }

    /// The columns and rows of a window without its margin.
    fn inner(&self) -> [i64; 2] {
        [self.size.1.0, self.size.0.0].map(|len| len.saturating_sub(2 * i64::from(self.margin)))
    }
}
