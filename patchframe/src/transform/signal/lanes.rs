//! The lines of a block along time, whatever its other dimensions are.

use crate::array::{DType, ScratchArray, Working, store_nearest};
use crate::dims::{Dimension, Time};
use crate::error::Result;
use crate::source::derived::{InputBlock, OutputBlock};
use crate::transform::lines::check_fits_single;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use std::borrow::Cow;

pub trait Sample: Working + Pod + num_traits::Float {
    const DTYPE: DType;
}

impl Sample for f32 {
    const DTYPE: DType = DType::F32;
}

impl Sample for f64 {
    const DTYPE: DType = DType::F64;
}

/// One line of a block along time. Its invalid samples are zero.
#[cfg_attr(not(feature = "signal"), allow(dead_code, reason = "resampling needs only the samples"))]
pub struct Lane<'a, W> {
    pub number: usize,
    pub samples: &'a [W],
    valid: Option<&'a [u8]>,
}

#[cfg(feature = "signal")]
impl<W> Lane<'_, W> {
    /// Its stretches of valid samples.
    pub fn runs(&self) -> Vec<std::ops::Range<usize>> {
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
        check_fits_single(block)?;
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
    if let Some(mut scratch) = scratch {
        store_nearest::<W>(cast_slice_mut(scratch.bytes_mut()), dtype, output.bytes);
    }
    Ok(())
}
