//! The step that puts a raster on another grid.

mod kernel;
mod mapping;
mod resampling;

pub use resampling::Resampling;

use super::Crs;
use super::crs::Projection;
use super::ground::{Ground, plane_size};
use super::pixel::with_pixel;
use super::plane::{Affine, Bounds};
use crate::array::Fill;
use crate::error::{Result, bail, ensure};
use crate::source::{AnyLazy, ArrayInfo, Portable};
use crate::transform::{Along, Input, Needs, Output, Transform};
use crate::{Dimension, X, Y, limits};
use mapping::Mapping;
use serde::{Deserialize, Serialize};

/// A border this share of a pixel past a line of the grid lies on it.
const SLACK: f64 = 1e-6;
/// A raster's outline in another system is found from so many points along each side, and inside.
const SAMPLES: usize = 32;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Target {
    /// The grid of a second input.
    Like,
    Sized {
        crs: Option<Crs>,
        size: f64,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Regrid {
    pub target: Target,
    pub how: Resampling,
}

/// The smallest box in `crs` around a raster.
fn outline_in(source: &Ground, crs: &Crs) -> Result<Bounds> {
    let (there, mut points) = (Projection::between(source.crs()?, crs)?, Vec::new());
    for at in 0..(SAMPLES + 1).pow(2) {
        let shares = [at % (SAMPLES + 1), at / (SAMPLES + 1)].map(|it| it as f64 / SAMPLES as f64);
        points.extend(there.point(source.to_map.apply(source.pixels().at(shares)))?);
    }
    ensure!(
        !points.is_empty(),
        OutOfBounds,
        "the raster at {source} has no place in {}",
        crs.name()
    );
    if crs.is_geographic() && !source.crs()?.is_geographic() {
        let (back, to_pixels) =
            (Projection::between(crs, &source.crs()?.approximate())?, source.to_map.inverse()?);
        for lat in [-90.0, 90.0] {
            let pole = Bounds::around(back.point([0.0, lat])?.map(|at| to_pixels.apply(at)));
            if pole.meets(source.pixels()) {
                points.extend([[-180.0, lat], [180.0, lat]]);
            }
        }
    }
    Ok(Bounds::around(points))
}

impl Regrid {
    fn ground(&self, inputs: &[ArrayInfo]) -> Result<Ground> {
        let source = Ground::of(&inputs[0])?;
        let (crs, size) = match (&self.target, inputs) {
            (Target::Like, [_, other]) => return Ground::of(other),
            (Target::Sized { crs, size }, [_]) => (crs, *size),
            _ => bail!(InvalidArgument, "`regrid` cannot take {} inputs", inputs.len()),
        };
        let bounds = crs.as_ref().map_or(Ok(source.bounds()), |crs| outline_in(&source, crs))?;
        let low = bounds.low.map(|it| (it / size + SLACK).floor());
        let high =
            [0, 1].map(|axis| (bounds.high[axis] / size - SLACK).ceil().max(low[axis] + 1.0));
        let (lens, most) = ([high[0] - low[0], high[1] - low[1]], limits::MAP_SIDE);
        ensure!(
            lens.iter().all(|len| *len <= most as f64),
            Limit,
            "pixels of size {size} give a side of more than {most}; the size is in the system's own unit"
        );
        let to_map =
            Affine::of_geotransform([low[0] * size, size, 0.0, high[1] * size, 0.0, -size]);
        Ok(Ground { crs: crs.clone().or(source.crs), to_map, size: lens.map(|len| len as usize) })
    }

    fn mapping(&self, source: &ArrayInfo, result: &ArrayInfo) -> Result<Mapping> {
        let (mut source, result) = (Ground::of(source)?, Ground::of(result)?);
        // Pixels are looked up in the source, so it is that way that may be approximate.
        if matches!(&self.target, Target::Sized { crs: Some(crs), .. } if *crs != crs.exact()) {
            source.crs = source.crs.map(|crs| crs.approximate());
        }
        Mapping::new(&source, &result)
    }
}

impl Transform for Regrid {
    const NAME: &str = "patchframe.regrid";
    type Capability = Portable;
    type Input = Vec<AnyLazy>;
    type Output = AnyLazy;

    fn check(&self) -> Result {
        if let Target::Sized { size, .. } = self.target {
            ensure!(
                size > 0.0 && size.is_finite(),
                InvalidArgument,
                "a pixel's size must be above 0, not {size}"
            );
        }
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        if [Y::NAME, X::NAME].contains(&dim) { Along::Mapped } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (source, target) = (&inputs[0], self.ground(inputs)?);
        plane_size(source)?;
        with_pixel!(source.dtype(), _T => Ok(()))?;
        self.how.suiting(source)?;
        let info =
            source.regridded(target.size[1], target.size[0], target.to_map.geotransform())?;
        let info = info.with_reference_system(target.crs.as_ref().map(Crs::text));
        if let Target::Like = self.target {
            let (source, mapping) = (Ground::of(source)?, self.mapping(source, &info)?);
            ensure!(
                mapping.meets(&source, &target)?,
                OutOfBounds,
                "the raster at {source} does not meet the grid at {target}; pair rasters by `intersects` of their footprints"
            );
        }
        Ok(info)
    }

    fn coarsening(&self, inputs: &[ArrayInfo]) -> Result<f64> {
        // An overview of classes may have been averaged.
        if !self.how.suiting(&inputs[0])?.is_weighted() {
            return Ok(1.0);
        }
        let result = self.info(inputs)?;
        self.mapping(&inputs[0], &result)?.finest(Ground::of(&result)?.pixels())
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let source = &needs.inputs()[0];
        let (mapping, wanted) = (
            self.mapping(source, needs.result())?,
            [needs.wanted(X::NAME)?, needs.wanted(Y::NAME)?],
        );
        let spans = mapping.spans(&wanted, self.how.suiting(source)?)?;
        for (dim, span) in [X::NAME, Y::NAME].into_iter().zip(spans) {
            needs.read(0, dim, span.start as i64..span.end as i64)?;
        }
        (1..needs.inputs().len()).try_for_each(|other| needs.read(other, Y::NAME, 0..0))
    }

    fn run(&self, input: Input<'_, Self::Input>, mut output: Output<'_, AnyLazy>) -> Result {
        let source = &input.split()[0];
        let (mapping, how) =
            (self.mapping(source.info(), output.info())?, self.how.suiting(source.info())?);
        with_pixel!(output.info().dtype(), T => kernel::resample::<T>(source, &mapping, how, &mut output))
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }

    fn is_identity(&self, inputs: &[ArrayInfo], result: &ArrayInfo) -> bool {
        inputs[0].shape() == result.shape()
            && self.mapping(&inputs[0], result).is_ok_and(|it| it.is_identity())
    }
}
