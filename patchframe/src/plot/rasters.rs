//! Sheets of patches, and a plan over its scene.

use super::Picture;
use super::chart::{share, usual_range};
use super::picture::{GAP, failed};
use crate::array::{AnyArray, DType, Element};
use crate::dims::{AnySlice, Slice, X, Y};
use crate::error::{Result, ensure};
use crate::formats::Raster;
use ndarray::{Array3, Array4, ArrayRef4, ArrayView3, Axis, s};
use plotters::prelude::{Color, RGBColor, Rectangle};
use std::ops::Range;

const SCENE_SIDE: usize = 1000;
/// One for each class of a mask after 0, and round again.
const CLASS_COLOURS: [[u8; 3]; 5] =
    [[255, 40, 40], [40, 220, 255], [255, 220, 0], [220, 60, 255], [60, 255, 90]];

/// The range that is spread from black to white: all of `u8`, or else what is usual in `values`.
fn levels<T: Element>(values: impl Iterator<Item = f64>) -> Range<f64> {
    if T::DTYPE == DType::U8 { 0.0..255.0 } else { usual_range(values) }
}

/// The first three bands as red, green and blue, or the first as grey if there are fewer.
fn coloured(image: ArrayView3<'_, f64>, levels: &Range<f64>) -> Picture {
    let (bands, height, width) = image.dim();
    let pixel = |(y, x, colour)| {
        (share(image[[if bands < 3 { 0 } else { colour }, y, x]], levels) * 255.0).round() as u8
    };
    Picture { rgb: Array3::from_shape_fn((height, width, 3), pixel) }
}

fn floats<T: Element>(batch: &ArrayRef4<T>) -> Result<Array4<f64>> {
    ensure!(!batch.is_empty(), Shape, "there is nothing to draw in a batch of {:?}", batch.shape());
    Ok(AnyArray::copied(batch).to_floats()?.into_dimensionality()?)
}

fn tiles<T: Element>(images: &ArrayRef4<T>) -> Result<Vec<Picture>> {
    let images = floats(images)?;
    let levels = levels::<T>(images.iter().copied());
    Ok(images.outer_iter().map(|image| coloured(image, &levels)).collect())
}

fn sheet(tiles: &[Picture]) -> Result<Picture> {
    let (height, width) = (tiles[0].height() + GAP, tiles[0].width() + GAP);
    let columns = (tiles.len() - 1).isqrt() + 1;
    let mut sheet =
        Picture::blank(tiles.len().div_ceil(columns) * height - GAP, columns * width - GAP)?;
    for (at, tile) in tiles.iter().enumerate() {
        sheet.paste(at / columns * height, at % columns * width, tile);
    }
    Ok(sheet)
}

/// A sheet of a batch of `(Band, Y, X)` images. Elements other than `u8` are stretched to fit.
///
/// # Errors
/// If the batch is empty, or holds complex numbers.
pub fn patches<T: Element>(images: &ArrayRef4<T>) -> Result<Picture> {
    sheet(&tiles(images)?)
}

/// Like [`patches`], tinted wherever the first band of a mask is above zero, a colour a class.
///
/// # Errors
/// Also if the masks differ from the images in number or size.
pub fn patches_with_masks<T: Element, M: Element>(
    images: &ArrayRef4<T>,
    masks: &ArrayRef4<M>,
) -> Result<Picture> {
    let (mut tiles, masks) = (tiles(images)?, floats(masks)?);
    let (masks, (count, _, height, width)) = (masks.index_axis(Axis(1), 0), images.dim());
    let fit = masks.dim() == (count, height, width);
    ensure!(fit, Shape, "masks of {:?} do not fit images of {:?}", masks.shape(), images.shape());
    for ((at, y, x), &class) in masks.indexed_iter().filter(|(_, class)| **class > 0.0) {
        // 255 is how most masks of one class are stored, and takes the first colour.
        let tint = CLASS_COLOURS[(class.ceil() as usize - 1) % 254 % CLASS_COLOURS.len()];
        for (level, tint) in tiles[at].rgb.slice_mut(s![y, x, ..]).iter_mut().zip(tint) {
            *level = ((3 * u16::from(*level) + 2 * u16::from(tint)) / 5) as u8;
        }
    }
    sheet(&tiles)
}

/// The part of `scene` in view, with the outline of each window. A large scene is thinned.
///
/// # Errors
/// If the scene cannot be read, or is empty.
pub fn plan<T: Element>(
    scene: &Raster<T>,
    windows: impl IntoIterator<Item = Slice<(Y, X)>>,
) -> Result<Picture> {
    let (shape, extent) = (scene.shape()?, scene.extent()?);
    ensure!(
        shape[0] * shape[1] * shape[2] > 0,
        Shape,
        "there is nothing to draw in an empty scene"
    );
    let step = shape[1].max(shape[2]).div_ceil(SCENE_SIDE) as i64;
    let thinning = AnySlice::new().samples("band", None, Some(shape[0].min(3) as i64))?;
    let thinning = thinning.step("y", step)?.step("x", step)?;
    let pixels: Array3<f64> =
        scene.erase().slice_relative(&thinning)?.load()?.to_floats()?.into_dimensionality()?;
    let [_, y, x] = extent.0;
    let pixel = |at: i64, span: crate::dims::Span| {
        (at.saturating_sub(span.start) / (span.step * step)).clamp(-1, SCENE_SIDE as i64 + 1) as i32
    };
    coloured(pixels.view(), &levels::<T>(pixels.iter().copied())).draw(|area| {
        windows.into_iter().try_for_each(|window| {
            let ((Y(top), X(left)), (Y(bottom), X(right))) = (window.start(), window.end());
            let corners =
                [(pixel(left, x), pixel(top, y)), (pixel(right, x) - 1, pixel(bottom, y) - 1)];
            area.draw(&Rectangle::new(corners, RGBColor(255, 220, 0).stroke_width(1)))
                .map_err(failed)
        })
    })
}
