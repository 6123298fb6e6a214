//! The weighted sums of bytes, in integers. As in Pillow, each pass is rounded to bytes.

use super::separable::Pass;
use crate::array::vector::{blend, turn_bytes};
use crate::array::{AnyArray, DType, ScratchArray, Shape};
use crate::error::Result;
use std::ops::Range;

/// With more bits in a weight, a sum might pass those of an `i32`.
const MOST_BITS: u32 = 22;

/// So many lines stay in the processor's cache while they are turned, summed and turned back.
const STRIP_LINES: usize = 128;

/// The weights of a pass, as multiples of a power of two that still sum to 1.
struct Rounded {
    /// For each element of the result: the first that counts, where its weights lie, and their bits.
    windows: Vec<(usize, Range<usize>, u32)>,
    weights: Vec<i16>,
}

impl Rounded {
    fn of(pass: &Pass) -> Self {
        let mut all = Vec::new();
        let window = |(first, weights): (usize, &[f64])| {
            let largest = weights.iter().fold(0.0, |most, it| it.abs().max(most));
            let shift = ((f64::from(i16::MAX - 1) / largest) as u32).max(1).ilog2().min(MOST_BITS);
            let (mut sum, mut given) = (0.0, 0);
            all.extend(weights.iter().map(|weight| {
                sum += weight * f64::from(1 << shift);
                let due = (sum + 0.5_f64.copysign(sum)) as i32;
                (due - std::mem::replace(&mut given, due)) as i16
            }));
            (first, all.len() - weights.len()..all.len(), shift)
        };
        Self { windows: pass.windows().map(window).collect(), weights: all }
    }

    /// Sums lines of `slab` bytes.
    fn across_lines(&self, from: &[u8], slab: usize, to: &mut [u8]) {
        for (to, (first, weights, shift)) in to.chunks_exact_mut(slab).zip(&self.windows) {
            blend(&from[first * slab..], &self.weights[weights.clone()], *shift, to);
        }
    }

    /// Sums along lines of `len`, which are turned on their side, so that each weight is one product
    /// of vectors.
    fn along_lines(&self, from: &[u8], len: usize, to: &mut [u8]) -> Result {
        let (lines, count) = (from.len() / len, self.windows.len());
        let strip = lines.div_ceil(lines.div_ceil(STRIP_LINES));
        let mut work = ScratchArray::new(&[len + count, strip], DType::U8)?;
        for (from, to) in from.chunks(strip * len).zip(to.chunks_mut(strip * count)) {
            let (columns, sums) = work.bytes_mut().split_at_mut(from.len());
            let (lines, sums) = (from.len() / len, &mut sums[..to.len()]);
            turn_bytes(from, columns, [lines, len]);
            self.across_lines(columns, lines, sums);
            turn_bytes(sums, to, [count, lines]);
        }
        Ok(())
    }
}

/// Runs the passes, from the last axis to the first.
pub fn sum_bytes(from: &AnyArray, passes: &[Pass], to: &mut [u8]) -> Result {
    let Some((pass, later)) = passes.split_last() else {
        to.copy_from_slice(from.bytes());
        return Ok(());
    };
    let mut shape = Shape::from(from.shape());
    let (len, rounded, slab) =
        (shape[pass.axis], Rounded::of(pass), shape[pass.axis + 1..].iter().product());
    shape[pass.axis] = rounded.windows.len();
    let mut between =
        (!later.is_empty()).then(|| ScratchArray::new(&shape, DType::U8)).transpose()?;
    let sums = between.as_mut().map_or(&mut *to, |between| between.bytes_mut());
    if slab == 1 {
        rounded.along_lines(from.bytes(), len, sums)?;
    } else {
        let planes = from
            .bytes()
            .chunks_exact(len * slab)
            .zip(sums.chunks_exact_mut(shape[pass.axis] * slab));
        planes.for_each(|(from, to)| rounded.across_lines(from, slab, to));
    }
    between.map_or(Ok(()), |between| sum_bytes(&between, later, to))
}
