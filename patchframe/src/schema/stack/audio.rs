//! Mixing down and resampling, for arrays of channels by time.

use super::transfer::transfer;
use super::{Move, Moves, Recipe, Row};
use crate::array::{AnyArray, DType, Shape};
use crate::dims::{Axis, Rate, Scale, Seconds, Span, Unit};
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ArrayInfo, Resolved};
use bytemuck::{cast_slice, cast_slice_mut};

const CHANNEL: usize = 0;
const TIME: usize = 1;

/// One thread's buffers and filters.
#[derive(Default)]
pub struct Workspace {
    floats: Option<AnyArray>,
    result: Option<AnyArray>,
    #[cfg(feature = "resample")]
    resampler: super::resample::Resampler,
}

/// The rate of the samples in view.
fn rate(info: &ArrayInfo, resolved: &Resolved) -> Result<Rate> {
    let rate = info.scale(&Axis::of::<Seconds>())?.rate;
    Rate::new(rate.samples(), rate.units().saturating_mul(resolved.spans[TIME].step as u64))
}

fn resamples(info: &ArrayInfo, resolved: &Resolved, recipe: &Recipe) -> bool {
    recipe.rate.is_some_and(|wanted| rate(info, resolved).ok() != wanted.try_into().ok())
}

/// Whether the recipe changes this array's channels or rate.
pub fn changes(info: &ArrayInfo, resolved: &Resolved, recipe: &Recipe) -> bool {
    (recipe.mix_down && resolved.shape[CHANNEL] > 1) || resamples(info, resolved, recipe)
}

/// The shape of an array once the recipe is applied.
pub fn shape(cell: &AnyLazy, resolved: &Resolved, moves: &Moves, recipe: &Recipe) -> Result<Shape> {
    let (info, mut shape) = (cell.info()?, resolved.shape.clone());
    if recipe.mix_down {
        ensure!(shape[CHANNEL] > 0, Shape, "there is no channel to mix down");
        shape[CHANNEL] = 1;
    }
    if let Some(wanted) = recipe.rate.filter(|_| resamples(info, resolved, recipe)) {
        let clock = |rate| Scale { unit: Unit::SECONDS, rate, origin: 0 };
        let (own, seconds) = (clock(rate(info, resolved)?), Axis::of::<Seconds>());
        let samples =
            |clock: &Scale, nanos| Ok(clock.to_samples(Span::new(0, nanos), 0)?.stop as usize);
        // The duration as it was asked for, so that equal durations are equally long at any rate.
        let crops = moves.0.iter().filter_map(|step| match step {
            Move::Crop { axis, size, .. } if *axis == seconds => Some(*size),
            _ => None,
        });
        let extent = cell.extent_along(&seconds)?;
        let mut asked = crops.chain([extent.stop - extent.start]);
        let read = |&nanos: &i64| samples(&own, nanos).is_ok_and(|len| len == shape[TIME]);
        let nanos = asked.find(read).map_or_else(|| own.position(shape[TIME] as i64), Ok)?;
        let len: Result<usize> = samples(&clock(wanted.try_into()?), nanos);
        shape[TIME] = len?;
    }
    Ok(shape)
}

impl Workspace {
    /// `stored` in `f32`, with the shape of `row`.
    pub fn remix(
        &mut self,
        stored: &mut AnyArray,
        row: &Row,
        recipe: &Recipe,
    ) -> Result<&mut AnyArray> {
        let frames = stored.shape()[TIME];
        let floats = if stored.dtype() == DType::F32 {
            stored
        } else {
            let floats = AnyArray::reusing(self.floats.take(), stored.shape(), DType::F32)?;
            let floats = self.floats.insert(floats);
            transfer(stored, None, None, &mut floats.target())?;
            floats
        };
        let result = AnyArray::reusing(self.result.take(), &row.shape, DType::F32)?;
        let result = self.result.insert(result);
        if recipe.mix_down && frames > 0 {
            mix_into_first(cast_slice_mut(floats.bytes_mut()), frames);
        }
        let from: &[f32] = &cast_slice(floats.bytes())[..row.shape[CHANNEL] * frames];
        let to: &mut [f32] = cast_slice_mut(result.bytes_mut());
        match recipe.rate {
            #[cfg(feature = "resample")]
            Some(wanted) if resamples(row.cell.info()?, &row.resolved, recipe) => {
                let rates = (rate(row.cell.info()?, &row.resolved)?, wanted);
                self.resampler.resample(from, to, row.shape[CHANNEL], rates)?;
            }
            _ => to.copy_from_slice(from),
        }
        Ok(result)
    }
}

/// Makes the first channel the mean of all.
fn mix_into_first(samples: &mut [f32], frames: usize) {
    let channels = (samples.len() / frames) as f32;
    let (first, others) = samples.split_at_mut(frames);
    for other in others.chunks_exact(frames) {
        first.iter_mut().zip(other).for_each(|(sum, sample)| *sum += sample);
    }
    first.iter_mut().for_each(|sum| *sum /= channels);
}
