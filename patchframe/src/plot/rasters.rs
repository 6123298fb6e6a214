//! Sheets of patches, and a plan over its scene.

use super::Picture;
use super::chart::{share, usual_range};
use super::picture::{GAP, failed};
use crate::array::{AnyArray, DType, Element};
use crate::dims::{AnySlice, Slice, X, Y};
use crate::error::{Result, ensure};
use crate::formats::Raster;
use crate::loader::Annotations;
use ndarray::{Array3, Array4, ArrayRef4, ArrayView3, Axis, aview1, s};
use plotters::prelude::{Color, RGBColor, Rectangle};
use std::ops::Range;

const SCENE_SIDE: usize = 1000;
const OUTLINE: [u8; 3] = [255, 220, 0];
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
    sheet(&tinted(images, masks)?)
}

/// Like [`patches`], with the outline of each box, or a cross at each point that is visible.
///
/// # Errors
/// Also if the labels are those of another number of rows.
pub fn patches_with_boxes<T: Element, V>(
    images: &ArrayRef4<T>,
    boxes: &Annotations<V>,
) -> Result<Picture> {
    sheet(&outlined(tiles(images)?, boxes)?)
}

/// Both [`patches_with_masks`] and [`patches_with_boxes`].
///
/// # Errors
/// As for those.
pub fn patches_with_masks_and_boxes<T: Element, M: Element, V>(
    images: &ArrayRef4<T>,
    masks: &ArrayRef4<M>,
    boxes: &Annotations<V>,
) -> Result<Picture> {
    sheet(&outlined(tinted(images, masks)?, boxes)?)
}

fn outlined<V>(mut tiles: Vec<Picture>, labels: &Annotations<V>) -> Result<Vec<Picture>> {
    let ((rows, most, width), images) = (labels.coordinates.dim(), tiles.len());
    let fit = rows == images && labels.visible.dim() == (rows, most) && [2, 4].contains(&width);
    ensure!(fit, Shape, "labels of {:?} do not fit {images} images", labels.coordinates.shape());
    for ((row, at), _) in labels.visible.indexed_iter().filter(|(_, visible)| **visible) {
        let (tile, place) = (&mut tiles[row], labels.coordinates.slice(s![row, at, ..]));
        // The pixels that it touches. A box may end on the far border of its last.
        let pixels = |axis: usize, len: usize| {
            let first = (place[axis] as usize).min(len - 1);
            [
                first,
                (place[axis + width - 2].ceil() as usize).saturating_sub(1).clamp(first, len - 1),
            ]
        };
        let ([left, right], [top, bottom]) = (pixels(0, tile.width()), pixels(1, tile.height()));
        let lines = match width {
            2 => vec![
                [top.saturating_sub(2), top + 2, left, left],
                [top, top, left.saturating_sub(2), left + 2],
            ],
            _ => vec![
                [top, top, left, right],
                [bottom, bottom, left, right],
                [top, bottom, left, left],
                [top, bottom, right, right],
            ],
        };
        for [top, bottom, left, right] in lines {
            let (bottom, right) = (bottom.min(tile.height() - 1), right.min(tile.width() - 1));
            tile.rgb.slice_mut(s![top..=bottom, left..=right, ..]).assign(&aview1(&OUTLINE));
        }
    }
    Ok(tiles)
}

fn tinted<T: Element, M: Element>(
    images: &ArrayRef4<T>,
    masks: &ArrayRef4<M>,
) -> Result<Vec<Picture>> {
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
    Ok(tiles)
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
            area.draw(&Rectangle::new(
                corners,
                RGBColor(OUTLINE[0], OUTLINE[1], OUTLINE[2]).stroke_width(1),
            ))
            .map_err(failed)
        })
    })
}
