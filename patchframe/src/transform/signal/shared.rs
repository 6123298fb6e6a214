//! What the steps of the feature `signal` share.

use super::lanes::map_lanes;
use crate::array::DType;
use crate::dims::{Axis, Dimension, Seconds, Time};
use crate::error::Result;
use crate::source::derived::{InputBlock, OutputBlock};
use crate::source::{ArrayInfo, Reducer};
use crate::transform::affine::altered;
use crate::transform::definition::check_not_classes;
use crate::transform::lines::single;
use crate::transform::{Along, Needs};
use bytemuck::cast_slice;
use std::ops::Range;

/// `how` along time, and nothing moves along the rest.
pub fn along_time(dim: &str, how: Along) -> Along {
    if dim == Time::NAME { how } else { Along::Near(0) }
}

pub fn hertz(input: &ArrayInfo) -> Result<f64> {
    Ok(input.scale(&Axis::of::<Seconds>())?.rate.to_f64())
}

/// The header of new samples in the places of the old.
pub fn changed(input: &ArrayInfo, step: &str) -> Result<ArrayInfo> {
    check_not_classes(input, step)?;
    input.dim(Time::NAME)?;
    Ok(altered(input, single(input.dtype)))
}

/// Reads the samples that are wanted, and so many more before and after them.
pub fn read_around(needs: &mut Needs<'_>, before: usize, after: usize) -> Result {
    let Range { start, end } = needs.wanted(Time::NAME)?;
    needs.read(
        0,
        Time::NAME,
        start.saturating_sub(before) as i64
            ..end.saturating_add(after).min(i64::MAX as usize) as i64,
    )
}

/// For a step that keeps the rate: `work` changes each run of valid samples in place.
pub fn map_runs(
    block: &InputBlock<'_>,
    output: &mut OutputBlock<'_>,
    mut work: impl FnMut(&mut [f64]),
) -> Result {
    let time = block.info.dim(Time::NAME)?;
    let (skipped, mut samples) = (output.area[time].start - block.area[time].start, Vec::new());
    map_lanes::<f64>(block, output, |lane, results| {
        lane.samples.clone_into(&mut samples);
        lane.runs().into_iter().for_each(|run| work(&mut samples[run]));
        results.copy_from_slice(&samples[skipped..][..results.len()]);
        Ok(())
    })
}

/// `how` of the valid elements of `view`, with no further read if `block` holds just those.
pub fn measure(block: &InputBlock<'_>, view: &InputBlock<'_>, how: Reducer) -> Result<f64> {
    let seen = view.cell.resolve()?;
    let is_all = seen.shape[..] == *block.values.shape()
        && block.cell.resolve()?.part(block.area).region == seen.region;
    if !is_all || seen.is_padded() {
        return view.cell.reduced(how);
    }
    if block.info.dtype != DType::F32 || block.valid.is_some() || !matches!(how, Reducer::Max) {
        let mut numbers = block.values.to_floats_or_nan(block.flags())?.into_raw_vec_and_offset().0;
        numbers.retain(|number| !number.is_nan());
        return Ok(how.of(&mut numbers));
    }
    // Every clip's spectrogram asks for its greatest value, so this runs on vectors.
    let (groups, rest) = cast_slice::<_, f32>(block.values.bytes()).as_chunks::<16>();
    let greater = |a: f32, b: f32| if b > a { b } else { a };
    let most = groups
        .iter()
        .fold([f32::MIN; 16], |most, group| std::array::from_fn(|at| greater(most[at], group[at])));
    Ok(most.iter().chain(rest).copied().fold(f32::MIN, greater).into())
}
