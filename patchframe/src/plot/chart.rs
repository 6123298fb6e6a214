//! A pair of labelled axes, and the scaling of values to colours.

use super::Picture;
use super::picture::{Area, FONT, failed};
use crate::error::Result;
use ndarray::ArrayView2;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::{BitMapBackend, Cartesian2d, ChartBuilder, ChartContext, RGBColor};
use std::ops::Range;

pub const WIDTH: usize = 800;
pub const INK: RGBColor = RGBColor(31, 100, 160);

pub type Chart<'a, 'b> =
    ChartContext<'a, BitMapBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// An axis's label and the range that it spans.
pub struct Scale<'a>(pub &'a str, pub Range<f64>);

pub fn chart(
    height: usize,
    x: Scale<'_>,
    y: Scale<'_>,
    draw: impl FnOnce(&mut Chart<'_, '_>) -> Result,
) -> Result<Picture> {
    Picture::blank(height, WIDTH)?.draw(|area: &Area<'_>| {
        let mut chart = ChartBuilder::on(area)
            .margin(12)
            .x_label_area_size(38)
            .y_label_area_size(72)
            .build_cartesian_2d(x.1, y.1)
            .map_err(failed)?;
        let mut mesh = chart.configure_mesh();
        mesh.disable_mesh()
            .label_style((FONT, 13))
            .axis_desc_style((FONT, 14))
            .x_labels(8)
            .y_labels(6);
        mesh.x_desc(x.0).y_desc(y.0).draw().map_err(failed)?;
        draw(&mut chart)
    })
}

/// Fills the chart with `values`, whose first row is the top one.
pub fn paint(
    chart: &Chart<'_, '_>,
    values: ArrayView2<'_, f64>,
    colour: impl Fn(f64) -> RGBColor,
) -> Result {
    let area = chart.plotting_area().strip_coord_spec();
    let ((width, height), (rows, columns)) = (area.dim_in_pixel(), values.dim());
    for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
        let at = (y as usize * rows / height as usize, x as usize * columns / width as usize);
        if let Some(&value) = values.get(at).filter(|value| !value.is_nan()) {
            area.draw_pixel((x as i32, y as i32), &colour(value)).map_err(failed)?;
        }
    }
    Ok(())
}

/// From the 2nd to the 98th percentile of the finite values, so that outliers hide nothing.
pub fn usual_range(values: impl Iterator<Item = f64>) -> Range<f64> {
    let mut finite: Vec<_> = values.filter(|value| value.is_finite()).collect();
    finite.sort_unstable_by(f64::total_cmp);
    let (Some(&least), Some(&most)) = (finite.first(), finite.last()) else { return 0.0..1.0 };
    let trimmed = finite[finite.len() / 50]..finite[finite.len() - 1 - finite.len() / 50];
    [trimmed, least..most].into_iter().find(|range| !range.is_empty()).unwrap_or(least..least + 1.0)
}

/// Where `value` lies in `range`, from 0 to 1.
pub fn share(value: f64, range: &Range<f64>) -> f64 {
    ((value - range.start) / (range.end - range.start)).clamp(0.0, 1.0)
}
