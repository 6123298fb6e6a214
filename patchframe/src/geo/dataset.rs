//! The verbs on maps, as methods of a dataset.

use super::ground::Ground;
use super::{Shape, files, mosaic, split};
use crate::error::{Error, Result, bail, ensure};
use crate::source::AnyLazy;
use crate::transform::{Has, LazyArray};
use crate::{Cols, Dataset, Expr, Metres, Schema, X, Y};
use std::path::Path;

/// What a dataset of rasters or of shapes can do.
pub trait GeoDataset<S: Schema>: Sized {
    /// One lazy array of all rows' tiles, each where its coordinates put it. Only headers are read.
    ///
    /// A pixel is that of the first row that is valid there, so sort the best tiles first. Where no
    /// tile has one it is invalid, and holds the tiles' nodata value, or else zero.
    ///
    /// ```
    /// use patchframe::geo::Crs;
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tile { data: Lazy<u8, (Y, X)> }
    ///
    /// let tile = |west, pixels| Lazy::from_array(pixels).with_geotransform([west, 10.0, 0.0, 0.0, 0.0, -10.0]);
    /// let tiles = [tile(30.0, array![[3, 4]])?, tile(0.0, array![[1, 2]])?];
    /// let whole = Dataset::from_rows(tiles.map(|data| Tile { data }))?.mosaic(|c| c.data)?;
    /// assert_eq!(whole.load()?, array![[1, 2, 0, 3, 4]]);
    /// assert_eq!(whole.valid()?.load()?, array![[true, true, false, true, true]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no tile, or two differ in grid, system, type, bands or scale.
    fn mosaic<A: LazyArray + Has<(Y, X)>>(
        &self,
        tile: impl FnOnce(Cols<S>) -> Expr<A> + Send,
    ) -> Result<A>;

    /// The rows and columns that span so many metres in every row's raster, for a window or a crop:
    /// `Grid::new(scenes.pixels_in(|c| c.image, Metres(500.0))?)`.
    ///
    /// A map's own metres count where they are within 1% of those on the ground, as UTM's are.
    /// Otherwise the ground is measured, at the raster's middle.
    ///
    /// # Errors
    /// If there is no row, or the count differs between rows or is less than one.
    fn pixels_in<A: LazyArray + Has<(Y, X)>>(
        &self,
        raster: impl FnOnce(Cols<S>) -> Expr<A> + Send,
        metres: Metres,
    ) -> Result<(Y, X)>;

    /// Parts of about these fractions that lie more than `buffer` apart on the ground, whatever
    /// scenes and systems the rows are from. So no pixel is in two, even with no buffer.
    ///
    /// Each row goes with the square of side `block` that holds the centre of its `shape`, such as
    /// `c.image.footprint()`. The squares are dealt as [`split_grouped`](Dataset::split_grouped) deals
    /// keys. A row that is too near to one of a smaller part is then left out.
    ///
    /// # Errors
    /// If a shape has no place on a map, the fractions do not sum to 1, or a part would be empty.
    fn split_by_ground<const N: usize>(
        &self,
        shape: impl FnOnce(Cols<S>) -> Expr<Shape> + Send,
        block: Metres,
        buffer: Metres,
        fractions: [f64; N],
        seed: u64,
    ) -> Result<[Self; N]>;

    /// Writes the rows as features: the first [`Shape`] field in longitude and latitude, and every
    /// other field as a property. A failure leaves no file and harms none.
    ///
    /// # Errors
    /// If there is no such field, a shape is in pixels, or a table cannot hold a field.
    fn write_geojson(&self, path: impl AsRef<Path>) -> Result;
}

pub fn unread<S: Schema, A: LazyArray>(
    rows: &Dataset<S>,
    array: impl FnOnce(Cols<S>) -> Expr<A> + Send,
) -> Result<Vec<AnyLazy>> {
    rows.values(|c| array(c).unread())?.map(|it| it.map(|array| array.0)).collect()
}

impl<S: Schema> GeoDataset<S> for Dataset<S> {
    fn mosaic<A: LazyArray + Has<(Y, X)>>(
        &self,
        tile: impl FnOnce(Cols<S>) -> Expr<A> + Send,
    ) -> Result<A> {
        mosaic::mosaic(&unread(self, tile)?).map(A::of_cell)
    }

    fn pixels_in<A: LazyArray + Has<(Y, X)>>(
        &self,
        raster: impl FnOnce(Cols<S>) -> Expr<A> + Send,
        Metres(metres): Metres,
    ) -> Result<(Y, X)> {
        let mut first: Option<([i64; 2], AnyLazy)> = None;
        for raster in unread(self, raster)? {
            let sides = Ground::of(&raster.view_info()?).and_then(|ground| ground.pixel_metres());
            let sides = sides.map_err(|error| {
                Error::new(error.kind(), format!("{raster:?}: {}", error.message()))
            })?;
            let own @ [columns, rows] = sides.map(|side| (metres / side).round() as i64);
            ensure!(
                columns.min(rows) >= 1,
                InvalidArgument,
                "{metres} m are less than a pixel of {raster:?}"
            );
            let ([other_columns, other_rows], other) = first.get_or_insert((own, raster.clone()));
            ensure!(
                own == [*other_columns, *other_rows],
                Shape,
                "{metres} m are {other_rows}×{other_columns} pixels of {other:?}, and {rows}×{columns} of \
                 {raster:?}; `regrid` or `reproject` every raster to one size in metres"
            );
        }
        let Some(([columns, rows], _)) = first else {
            bail!(InvalidArgument, "there is no raster to measure")
        };
        Ok((Y(rows), X(columns)))
    }

    fn split_by_ground<const N: usize>(
        &self,
        shape: impl FnOnce(Cols<S>) -> Expr<Shape> + Send,
        block: Metres,
        buffer: Metres,
        fractions: [f64; N],
        seed: u64,
    ) -> Result<[Self; N]> {
        let shapes = self.values(shape)?.collect::<Result<Vec<_>>>()?;
        let parts = split::parts(&shapes, [block.0, buffer.0], fractions, seed)?;
        let parts = parts.into_iter().map(|rows| self.take(rows)).collect::<Result<Vec<_>>>()?;
        Ok(parts.try_into().expect("there is a part for each fraction"))
    }

    fn write_geojson(&self, path: impl AsRef<Path>) -> Result {
        files::write_geojson(self, path.as_ref())
    }
}
