//! Weighted sums along one dimension after another, for resizing and blurring.

use super::bytes::sum_bytes;
use crate::array::vector::{transpose, vectorized};
use crate::array::{AnyArray, DType, ScratchArray, Shape, Working, store_nearest};
use crate::error::Result;
use crate::source::derived::{InputBlock, OutputBlock};
use crate::transform::gather::{Picks, gather};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_traits::Float;
use std::ops::Range;

/// So many lines are summed side by side, one in each lane of a few vectors.
const LANES: usize = 16;
/// Less of the weight than this is too little to divide by.
const LEAST_WEIGHT: f64 = 1e-9;

/// Weights that sum to 1 within this have lost nothing.
const ROUNDING: f64 = 2e-6;

/// The sums along one axis of a block.
pub struct Pass {
    pub axis: usize,
    /// For each element of the result, the first of the block that counts, and how many do.
    windows: Vec<(usize, usize)>,
    weights: Vec<f64>,
    /// For each, the element of the block at its centre.
    centres: Vec<Option<usize>>,
}

impl Pass {
    /// The block holds the elements `held` of the input. `place` gives the window and the central
    /// element for an element of the result, and `weight` weighs one of the input for it.
    pub fn new(
        axis: usize,
        wanted: Range<usize>,
        held: Range<usize>,
        place: impl Fn(usize) -> (Range<i64>, usize),
        weight: impl Fn(usize, usize) -> f64,
    ) -> Self {
        let mut pass = Self { axis, windows: Vec::new(), weights: Vec::new(), centres: Vec::new() };
        for at in wanted {
            let ((window, centre), known) = (place(at), pass.weights.len());
            let inside = |bound: i64| bound.clamp(held.start as i64, held.end as i64) as usize;
            let window = inside(window.start)..inside(window.end);
            pass.windows.push((window.start - held.start, window.len()));
            pass.centres.push(Some(centre - held.start));
            pass.weights.extend(window.map(|from| weight(at, from)));
            let share = pass.weights[known..].iter().sum::<f64>().recip();
            pass.weights[known..].iter_mut().for_each(|weight| *weight *= share);
        }
        pass
    }

    /// For each element of the result, the first of the block that counts, and the weights from there on.
    pub fn windows(&self) -> impl Iterator<Item = (usize, &[f64])> {
        self.each(&self.weights)
    }

    fn each<'a, W>(&'a self, mut weights: &'a [W]) -> impl Iterator<Item = (usize, &'a [W])> {
        self.windows
            .iter()
            .map(move |&(first, count)| (first, weights.split_off(..count).unwrap_or_default()))
    }

    /// Along the last axis. Lines are turned on their side, so that each weight is one product of
    /// vectors.
    fn along_lines<W: Lane>(&self, from: &AnyArray, weights: &[W], to: &mut [W]) -> Result {
        let (len, count, dtype) = (from.shape()[self.axis], self.windows.len(), from.dtype());
        let mut work = ScratchArray::new(&[LANES * (2 * len + count)], W::DTYPE)?;
        let (lines, rest) = cast_slice_mut::<_, W>(work.bytes_mut()).split_at_mut(LANES * len);
        let (columns, sums) = rest.split_at_mut(LANES * len);
        for (from, to) in
            from.bytes().chunks(LANES * len * dtype.size()).zip(to.chunks_mut(LANES * count))
        {
            let held = to.len() / count;
            W::load(dtype, from, &mut lines[..held * len]);
            lines[held * len..].fill(W::zero());
            W::transpose(lines, len, columns, LANES, [LANES, len]);
            let columns = columns.as_chunks::<LANES>().0;
            vectorized(
                #[inline(always)]
                || {
                    for (sum, (first, weights)) in
                        sums.as_chunks_mut::<LANES>().0.iter_mut().zip(self.each(weights))
                    {
                        let mut lanes = [W::zero(); LANES];
                        for (column, &weight) in columns[first..].iter().zip(weights) {
                            lanes = std::array::from_fn(|lane| lanes[lane] + column[lane] * weight);
                        }
                        *sum = lanes;
                    }
                },
            );
            W::transpose(sums, LANES, to, count, [count, held]);
        }
        Ok(())
    }

    /// Along an earlier axis, where each weight multiplies a whole slab.
    fn across_lines<W: Lane>(&self, from: &[W], shape: &[usize], weights: &[W], to: &mut [W]) {
        let slab: usize = shape[self.axis + 1..].iter().product();
        let planes = from
            .chunks_exact(shape[self.axis] * slab)
            .zip(to.chunks_exact_mut(self.windows.len() * slab));
        for (from, to) in planes {
            for (to, (first, weights)) in to.chunks_exact_mut(slab).zip(self.each(weights)) {
                vectorized(
                    #[inline(always)]
                    || {
                        to.fill(W::zero());
                        for (from, &weight) in from[first * slab..].chunks_exact(slab).zip(weights)
                        {
                            to.iter_mut()
                                .zip(from)
                                .for_each(|(sum, &value)| *sum = *sum + value * weight);
                        }
                    },
                );
            }
        }
    }
}

trait Lane: Working + Float + Pod {
    const DTYPE: DType;

    /// `shape` is that of `from`, and each stride is the distance between lines.
    fn transpose(
        from: &[Self],
        from_stride: usize,
        to: &mut [Self],
        to_stride: usize,
        shape: [usize; 2],
    );
}

impl Lane for f32 {
    const DTYPE: DType = DType::F32;

    fn transpose(
        from: &[f32],
        from_stride: usize,
        to: &mut [f32],
        to_stride: usize,
        shape: [usize; 2],
    ) {
        transpose(from, from_stride, to, to_stride, shape);
    }
}

impl Lane for f64 {
    const DTYPE: DType = DType::F64;

    fn transpose(
        from: &[f64],
        from_stride: usize,
        to: &mut [f64],
        to_stride: usize,
        shape: [usize; 2],
    ) {
        crate::array::vector::transpose_any(from, from_stride, to, to_stride, shape);
    }
}

/// Runs the passes, from the last axis to the first. Like Pillow, it cuts each pass's sums to `range`.
fn sum<W: Lane>(from: &AnyArray, passes: &[Pass], range: Option<[f64; 2]>, to: &mut [W]) -> Result {
    let Some((pass, later)) = passes.split_last() else {
        W::load(from.dtype(), from.bytes(), to);
        return Ok(());
    };
    let mut shape = Shape::from(from.shape());
    shape[pass.axis] = pass.windows.len();
    let mut between =
        (!later.is_empty()).then(|| ScratchArray::new(&shape, W::DTYPE)).transpose()?;
    let sums = between.as_mut().map_or(&mut *to, |between| cast_slice_mut(between.bytes_mut()));
    let weights: Vec<_> = pass.weights.iter().map(|&weight| W::from_f64(weight)).collect();
    if pass.axis + 1 == shape.len() {
        pass.along_lines(from, &weights, sums)?;
    } else if from.dtype() == W::DTYPE {
        pass.across_lines(cast_slice(from.bytes()), from.shape(), &weights, sums);
    } else {
        let mut numbers = ScratchArray::new(from.shape(), W::DTYPE)?;
        W::load(from.dtype(), from.bytes(), cast_slice_mut(numbers.bytes_mut()));
        pass.across_lines(cast_slice(numbers.bytes()), from.shape(), &weights, sums);
    }
    if let Some([low, high]) = range
        .filter(|_| pass.weights.iter().any(|weight| *weight < 0.0))
        .map(|it| it.map(W::from_f64))
    {
        sums.iter_mut().for_each(|sum| {
            *sum = if *sum < low {
                low
            } else if *sum > high {
                high
            } else {
                *sum
            }
        });
    }
    between.map_or(Ok(()), |between| sum(&between, later, range, to))
}

/// The sums as elements of the type of `from`, in an array of `shape`.
fn sum_rounded<W: Lane>(
    from: &AnyArray,
    passes: &[Pass],
    shape: &[usize],
    to: &mut [u8],
) -> Result {
    let dtype = from.dtype();
    if dtype == DType::U8 {
        return sum_bytes(from, passes, to);
    }
    let mut sums = ScratchArray::new(shape, W::DTYPE)?;
    let sums = cast_slice_mut::<_, W>(sums.bytes_mut());
    sum(from, passes, dtype.is_exact().then(|| dtype.range()), sums)?;
    store_nearest(sums, dtype, to);
    Ok(())
}

/// Writes the weighted sums of the valid elements. An element of the result is valid if that at its
/// centre is, and otherwise holds that one's value. `passes` are in the order of their axes.
pub fn convolve(input: &InputBlock<'_>, passes: &[Pass], output: &mut OutputBlock<'_>) -> Result {
    match input.info.dtype.fits_f32() {
        true => convolve_in::<f32>(input, passes, output),
        false => convolve_in::<f64>(input, passes, output),
    }
}

fn convolve_in<W: Lane>(
    input: &InputBlock<'_>,
    passes: &[Pass],
    output: &mut OutputBlock<'_>,
) -> Result {
    let dtype = output.dtype();
    *output.valid = Some(None);
    if dtype == W::DTYPE && input.valid.is_none() {
        return sum::<W>(&input.values, passes, None, cast_slice_mut(output.bytes));
    }
    let Some(valid) = &input.valid else {
        return sum_rounded::<W>(&input.values, passes, &output.shape, output.bytes);
    };
    let mut sums = ScratchArray::new(&output.shape, W::DTYPE)?;
    let sums = cast_slice_mut::<_, W>(sums.bytes_mut());
    let (mut data, mut weights) =
        (ScratchArray::new(valid.shape(), W::DTYPE)?, ScratchArray::new(&output.shape, W::DTYPE)?);
    let (numbers, weights) =
        (cast_slice_mut::<_, W>(data.bytes_mut()), cast_slice_mut::<_, W>(weights.bytes_mut()));
    W::load(dtype, input.values.bytes(), numbers);
    numbers
        .iter_mut()
        .zip(valid.bytes())
        .filter(|(_, valid)| **valid == 0)
        .for_each(|(it, _)| *it = W::zero());
    sum(&data, passes, None, sums)?;
    sum(valid, passes, None, weights)?;
    sums.iter_mut().zip(&*weights).for_each(|(sum, weight)| *sum = *sum / *weight);
    let mut means = ScratchArray::new(&output.shape, dtype)?;
    store_nearest(sums, dtype, means.bytes_mut());
    if dtype.is_exact() {
        // Away from what is invalid, the rounding must be that of a part that has no mask.
        let mut plain = ScratchArray::new(&output.shape, dtype)?;
        let mut zeroed = ScratchArray::new(valid.shape(), dtype)?;
        W::store(cast_slice(data.bytes()), dtype, zeroed.bytes_mut());
        sum_rounded::<W>(&zeroed, passes, &output.shape, plain.bytes_mut())?;
        let pairs = means
            .bytes_mut()
            .chunks_exact_mut(dtype.size())
            .zip(plain.bytes().chunks_exact(dtype.size()));
        let unhidden = pairs
            .zip(&*weights)
            .filter(|(_, weight)| (Working::to_f64(**weight) - 1.0).abs() < ROUNDING);
        unhidden.for_each(|((mean, plain), _)| mean.copy_from_slice(plain));
    }

    let centres: Vec<Picks> = passes.iter().map(|pass| (pass.axis, pass.centres.clone())).collect();
    output.wants_mask = true;
    gather(input, &centres, None, output)?;
    let flags = output.valid.iter().flatten().flat_map(|valid| valid.bytes());
    let elements =
        output.bytes.chunks_exact_mut(dtype.size()).zip(means.bytes().chunks_exact(dtype.size()));
    for (((element, mean), valid), weight) in elements.zip(flags).zip(weights) {
        if *valid != 0 && Working::to_f64(*weight) > LEAST_WEIGHT {
            element.copy_from_slice(mean);
        }
    }
    Ok(())
}
