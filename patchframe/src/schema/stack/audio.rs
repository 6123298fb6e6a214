//! Mixing down and resampling, for arrays of channels by time.

use super::transfer::transfer;
use super::{Move, Moves, Recipe, Row};
use crate::array::{AnyArray, DType, Run, Shape};
use crate::dims::{Axis, Rate, Scale, Seconds, Span, Unit};
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ArrayInfo, Resolved};
use bytemuck::{cast_slice, cast_slice_mut};
use std::ops::Range;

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
    resolved.rate(TIME, rate)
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

/// The part of an axis that is data and not a window's padding, once the recipe has made the axis
/// `len` long.
pub fn data_along(
    cell: &AnyLazy,
    resolved: &Resolved,
    recipe: &Recipe,
    axis: usize,
    len: usize,
) -> Result<Range<usize>> {
    let (info, read) = (cell.info()?, resolved.shape[axis]);
    let (start, count) = (resolved.lead[axis], resolved.region[axis].len);
    let is_outside = |(run, &len): (&Run, &usize)| run.len == 0 && len > 0;
    if resolved.region.iter().zip(&resolved.shape).any(is_outside) {
        return Ok(0..0);
    }
    if count == read || (recipe.mix_down && axis == CHANNEL) {
        return Ok(0..len);
    }
    let Some(wanted) = recipe.rate.filter(|_| axis == TIME) else {
        return Ok(start..start + count);
    };
    let own = rate(info, resolved)?;
    let ratio = Rate::new(own.units().saturating_mul(wanted.into()), own.samples())?;
    let (more, fewer) = (u128::from(ratio.samples()), u128::from(ratio.units()));
    let resampled = |at: usize| match at == read {
        true => len,
        false => ((at as u128 * more + fewer / 2) / fewer).min(len as u128) as usize,
    };
    Ok(resampled(start)..resampled(start + count))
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
        if row.data.as_ref().is_some_and(|data| data.0 == TIME) && frames > 0 {
            // The fill is written afterward, and must not ring into the samples beside it.
            let (start, count) = (row.resolved.lead[TIME], row.resolved.region[TIME].len);
            for channel in cast_slice_mut::<_, f32>(floats.bytes_mut()).chunks_mut(frames) {
                channel[..start].fill(0.0);
                channel[start + count..].fill(0.0);
            }
        }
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
