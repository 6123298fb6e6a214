//! How the augmentations of pictures draw their parameters.

use super::Row;
use crate::dims::{Axis, Dimension, X, Y};
use crate::error::Result;
use crate::loader::Rng;
use crate::transform::{Filter, ImageSteps};
use std::ops::Range;

pub fn resized_crop(row: &mut Row<'_>, rng: &mut Rng, size: (Y, X), area: &Range<f64>) -> Result {
    let Some((rows, columns)) = row.ruler(Y::NAME)?.zip(row.ruler(X::NAME)?) else { return Ok(()) };
    let (lens, periods) = ([rows.len, columns.len], [rows.period, columns.period]);
    // As in torchvision, a box that will not fit gives way to the largest of an allowed shape.
    let largest = [lens[0].min(lens[1] * 4 / 3), lens[1].min(lens[0] * 4 / 3)];
    let drawn = super::methods::draw_box(rng, lens, area, 4.0 / 3.0);
    for (at, (dim, names)) in
        [(Y::NAME, ["crop top", "crop height"]), (X::NAME, ["crop left", "crop width"])]
            .into_iter()
            .enumerate()
    {
        let (len, period) = (lens[at], periods[at]);
        let side = (drawn.unwrap_or(largest)[at] / period * period).max(period).min(len);
        let places = (len - side) / period + 1;
        let start = if drawn.is_some() { rng.below(places) } else { places / 2 } * period;
        row.note(names[0], start as f64);
        row.note(names[1], side as f64);
        row.cut(if at == 0 { &rows } else { &columns }, start, &Axis::samples(dim), side as i64)?;
    }
    row.move_along::<(Y, X)>(|array| array.resize(size, Filter::Bilinear))
}
