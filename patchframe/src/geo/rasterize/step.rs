//! The step that draws a layer on the grid of an array, which is not read.

use super::scan::Canvas;
use super::stored::Stored;
use super::{ClassNumber, Layer};
use crate::array::Fill;
use crate::error::{Error, Result, bail};
use crate::geo::Crs;
use crate::geo::crs::Projection;
use crate::geo::ground::Ground;
use crate::geo::plane::{Bounds, Point};
use crate::geo::shape::{Primitive, Shape, rings};
use crate::source::{AnyLazy, ArrayInfo, Portable};
use crate::transform::{Along, Input, Needs, Output, Transform};
use crate::{Classes, Dimension, X, Y};
use geo::LineString;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::ops::Range;

/// A shape in degrees is cut this many beyond the raster, since a projection may fail further off.
const DEGREES_BEYOND: f64 = 10.0;

pub struct Rasterize<T>(pub Layer<T>);

impl<T: ClassNumber> Serialize for Rasterize<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Stored::from(&self.0).serialize(serializer)
    }
}

impl<'de, T: ClassNumber> Deserialize<'de> for Rasterize<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer)?.try_into().map(Self).map_err(serde::de::Error::custom)
    }
}

impl<T: ClassNumber> Transform for Rasterize<T> {
    const NAME: &'static str = T::NAME;
    type Capability = Portable;
    type Input = AnyLazy;
    type Output = Classes<T, (Y, X)>;

    fn along(&self, dim: &str) -> Along {
        if [Y::NAME, X::NAME].contains(&dim) { Along::Near(0) } else { Along::Mapped }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (raster, groups) = (&inputs[0], &self.0.index.groups);
        let (mut meets, mut apart) =
            (self.0.is_everywhere, String::from("the layer has no shapes"));
        for group in groups {
            let ground = Ground::for_shapes_in(&group.crs, raster)?;
            meets |= group
                .parts_in(ground.reach(ground.pixels(), &group.crs)?, ground.crs()?)
                .next()
                .is_some();
            if !meets {
                apart = format!(
                    "the raster at {ground} does not meet the shapes at {} in {}",
                    group.bounds,
                    group.crs.name()
                );
            }
        }
        if !meets {
            bail!(
                OutOfBounds,
                "{apart}; check their systems, and keep only rasters that are labelled or, if all are, say `everywhere()` of the layer"
            );
        }
        let dims = [(Y::NAME, raster.length(Y::NAME)?), (X::NAME, raster.length(X::NAME)?)];
        Ok(raster.computed(T::DTYPE).along(dims))
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        needs.read(0, Y::NAME, 0..0)
    }

    fn run(&self, _: Input<'_, AnyLazy>, mut output: Output<'_, Self::Output>) -> Result {
        let (layer, info, window) =
            (&self.0, output.info(), [output.range(X::NAME)?, output.range(Y::NAME)?]);
        let (rows, columns) = output.values().dim();
        let values = output.values().into_slice().expect("a block is contiguous");
        values.fill(layer.background);
        let Some(first) = layer.index.groups.first() else { return Ok(()) };
        let ground = Ground::for_shapes_in(&first.crs, info)?;
        let pixels = Bounds {
            low: window.clone().map(|it| it.start as f64),
            high: window.clone().map(|it| it.end as f64),
        };
        let mut canvas = Canvas::new(window, [columns, rows]);
        // A line's pixels lie up to one beside it.
        for (at, shape) in
            layer.index.near(ground.crs()?, |crs| ground.reach(pixels.grown([2.0; 2]), crs))?
        {
            let mut mark = |cells: Range<usize>| values[cells].fill(layer.classes[at]);
            draw(shape, &ground, &mut canvas, &mut mark).map_err(|error| {
                Error::new(error.kind(), format!("shape {}: {}", at + 1, error.message()))
            })?;
        }
        Ok(())
    }

    fn fill(&self, _: &[Option<Fill>]) -> Option<Fill> {
        Some(self.0.background.into())
    }
}

/// The box to which a shape is cut before it is projected, if it reaches far beyond the raster.
fn limit(shape: &Shape, ground: &Ground, crs: &Crs) -> Result<Option<Bounds>> {
    let own = shape.bounds();
    if shape.crs() == crs
        || own.size().iter().all(|side| *side < DEGREES_BEYOND)
        || !shape.crs().is_geographic()
    {
        return Ok(None);
    }
    let near = ground.reach(ground.pixels(), shape.crs())?.grown([DEGREES_BEYOND; 2]);
    Ok(Some(near).filter(|near| near.meets(own) && near.within(own) != own))
}

/// Sutherland and Hodgman's clipping. What lay outside runs along the box's border.
fn clipped(mut points: Vec<Point>, limit: Bounds) -> Vec<Point> {
    for (axis, border, inward) in
        [0, 1].into_iter().flat_map(|it| [(it, limit.low[it], 1.0), (it, limit.high[it], -1.0)])
    {
        let is_inside = |at: Point| (at[axis] - border) * inward >= 0.0;
        let mut kept = Vec::from_iter(points.first().copied().filter(|at| is_inside(*at)));
        for &[from, to] in points.array_windows() {
            if is_inside(from) != is_inside(to) {
                kept.push(
                    Bounds { low: from, high: to }
                        .at([(border - from[axis]) / (to[axis] - from[axis]); 2]),
                );
            }
            kept.extend(is_inside(to).then_some(to));
        }
        if points.len() > 1 && points.first() == points.last() {
            kept.extend(kept.first().copied());
        }
        points = kept;
    }
    points
}

fn draw(
    shape: &Shape,
    ground: &Ground,
    canvas: &mut Canvas,
    mark: &mut dyn FnMut(Range<usize>),
) -> Result {
    let (projection, to_pixels) =
        (Projection::between(shape.crs(), ground.crs()?)?, ground.to_map.inverse()?);
    let limit = limit(shape, ground, ground.crs()?)?;
    let placed = |points: Vec<Point>| {
        let mut points = if let Some(limit) = limit { clipped(points, limit) } else { points };
        points.iter_mut().try_for_each(|at| {
            projection.required(*at).map(|moved| *at = to_pixels.apply(moved))
        })?;
        Ok::<_, Error>(points)
    };
    let line = |line: &LineString| placed(line.coords().map(|&at| at.into()).collect());
    let mut parts = Vec::new();
    shape.for_each_part(|part| parts.push(part));
    for part in parts {
        match part {
            Primitive::Point(at) => {
                placed(vec![at])?.into_iter().for_each(|at| canvas.line(at, at, mark))
            }
            Primitive::Line(own) => {
                line(own)?.array_windows().for_each(|&[from, to]| canvas.line(from, to, mark))
            }
            Primitive::Polygon(polygon) => {
                canvas.polygon(&rings(polygon).map(line).collect::<Result<Vec<_>>>()?, mark)
            }
        }
    }
    Ok(())
}
