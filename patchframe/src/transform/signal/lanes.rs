//! What the steps along time share: lines of samples, whatever the other dimensions are.

use crate::array::{DType, ScratchArray, Working};
use crate::dims::{Axis, Dimension, Seconds, Time};
use crate::error::Result;
use crate::source::derived::{InputBlock, OutputBlock};
use crate::source::{ArrayInfo, Reduction};
use crate::transform::affine::altered;
use crate::transform::definition::check_not_classes;
use crate::transform::lines::single;
use crate::transform::{Along, Needs};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::borrow::Cow;
use std::ops::Range;

pub trait Sample: Working + Pod {
    const DTYPE: DType;
}

impl Sample for f32 {
    const DTYPE: DType = DType::F32;
}

impl Sample for f64 {
    const DTYPE: DType = DType::F64;
}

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

/// One line of a block along time. Its invalid samples are zero.
pub struct Lane<'a, W> {
    pub number: usize,
    pub samples: &'a [W],
    valid: Option<&'a [u8]>,
}

impl<W> Lane<'_, W> {
    /// Its stretches of valid samples.
    pub fn runs(&self) -> Vec<Range<usize>> {
        let Some(valid) = self.valid else {
            return std::iter::once(0..self.samples.len()).collect();
        };
        let mut end = 0;
        let run = |flags: &[u8]| {
            end += flags.len();
            (flags[0] != 0).then(|| end - flags.len()..end)
        };
        valid.chunk_by(|a, b| a == b).filter_map(run).collect()
    }
}

/// Line number `lane` of an array that has `len` elements along time, and `inner` after each.
fn line<T: Copy>(all: &[T], lane: usize, len: usize, inner: usize) -> Cow<'_, [T]> {
    let plane = &all[lane / inner * len * inner..][..len * inner];
    match inner {
        1 => plane.into(),
        _ => plane.iter().skip(lane % inner).step_by(inner).copied().collect(),
    }
}

/// The lines of a block along time.
pub struct Lanes<'a> {
    block: &'a InputBlock<'a>,
    converted: Option<ScratchArray>,
    pub count: usize,
    len: usize,
    inner: usize,
}

impl<'a> Lanes<'a> {
    pub fn of<W: Sample>(block: &'a InputBlock<'a>) -> Result<Self> {
        let (shape, time) = (block.values.shape(), block.info.dim(Time::NAME)?);
        let mut converted = None;
        if block.info.dtype != W::DTYPE || block.valid.is_some() {
            let numbers = cast_slice_mut::<_, W>(
                converted.insert(ScratchArray::new(shape, W::DTYPE)?).bytes_mut(),
            );
            W::load(block.info.dtype, block.values.bytes(), numbers);
            let flagged = numbers.iter_mut().zip(block.flags().unwrap_or_default());
            flagged.filter(|(_, valid)| **valid == 0).for_each(|(number, _)| *number = W::zero());
        }
        let inner = shape[time + 1..].iter().product();
        Ok(Self {
            block,
            converted,
            count: shape[..time].iter().product::<usize>() * inner,
            len: shape[time],
            inner,
        })
    }

    /// `W` is the type that they were made with.
    pub fn samples<W: Sample>(&self, lane: usize) -> Cow<'_, [W]> {
        let bytes = self.converted.as_ref().unwrap_or(&self.block.values).bytes();
        line(if bytes.is_empty() { &[] } else { cast_slice(bytes) }, lane, self.len, self.inner)
    }
}

/// Has `work` fill each line of the result from that line of `block`. The result may have further
/// dimensions just before time, and those of a line are in C order.
pub fn map_lanes<W: Sample>(
    block: &InputBlock<'_>,
    output: &mut OutputBlock<'_>,
    mut work: impl FnMut(Lane<'_, W>, &mut [W]) -> Result,
) -> Result {
    let lanes = Lanes::of::<W>(block)?;
    let (dtype, inner) = (output.dtype(), lanes.inner);
    let parts = if dtype.is_complex() { 2 } else { 1 };
    let written = output.shape.iter().product::<usize>() / lanes.count * parts;
    let is_direct = dtype == W::DTYPE || dtype.is_complex();
    let mut scratch =
        (!is_direct).then(|| ScratchArray::new(&output.shape, W::DTYPE)).transpose()?;
    let results: &mut [W] =
        cast_slice_mut(scratch.as_mut().map_or(&mut *output.bytes, |it| it.bytes_mut()));
    let mut apart = vec![W::zero(); if inner > 1 { written } else { 0 }];
    for number in 0..lanes.count {
        let (samples, valid) =
            (lanes.samples(number), block.flags().map(|all| line(all, number, lanes.len, inner)));
        let lane = Lane { number, samples: &samples, valid: valid.as_deref() };
        let plane = &mut results[number / inner * written * inner..][..written * inner];
        if inner == 1 {
            work(lane, plane)?;
            continue;
        }
        work(lane, &mut apart)?;
        let places = plane.chunks_exact_mut(parts).skip(number % inner).step_by(inner);
        places
            .zip(apart.chunks_exact(parts))
            .for_each(|(place, element)| place.copy_from_slice(element));
    }
    if let Some(scratch) = scratch {
        W::store(cast_slice(scratch.bytes()), dtype, output.bytes);
    }
    Ok(())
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
pub fn measure(block: &InputBlock<'_>, view: &InputBlock<'_>, how: Reduction) -> Result<f64> {
    let seen = view.cell.resolve()?;
    let is_all = seen.shape[..] == *block.values.shape()
        && block.cell.resolve()?.part(block.area).region == seen.region;
    if !is_all || seen.is_padded() {
        return view.cell.reduced(how);
    }
    if block.info.dtype != DType::F32 || block.valid.is_some() || !matches!(how, Reduction::Max) {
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
