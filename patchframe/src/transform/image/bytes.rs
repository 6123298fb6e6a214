//! The weighted sums of bytes, in integers. As in Pillow, each pass is rounded to bytes.

use super::separable::Pass;
use crate::array::vector::{blend, turn_bytes};
use crate::array::{AnyArray, DType, ScratchArray, Shape};
use crate::error::Result;

/// With more bits in a weight, a sum might pass those of an `i32`.
const MOST_BITS: u32 = 22;

/// Writes `weights` as multiples of 2^-shift that still sum to 1, and gives the shift.
fn round_weights(weights: &[f64], rounded: &mut Vec<i16>) -> u32 {
    let largest = weights.iter().fold(0.0, |most, it| it.abs().max(most));
    let shift = ((f64::from(i16::MAX - 1) / largest) as u32).max(1).ilog2().min(MOST_BITS);
    let (mut sum, mut given) = (0.0, 0);
    rounded.clear();
    rounded.extend(weights.iter().map(|weight| {
        sum += weight * f64::from(1 << shift);
        let due = (sum + 0.5_f64.copysign(sum)) as i32;
        (due - std::mem::replace(&mut given, due)) as i16
    }));
    shift
}

/// Each of `planes` has lines of `slab` bytes, which the pass sums.
fn across_lines(pass: &Pass, from: &[u8], planes: usize, slab: usize, to: &mut [u8]) {
    let (taken, given, mut rounded) = (from.len() / planes, to.len() / planes, Vec::new());
    for (line, (first, weights)) in pass.windows().enumerate() {
        let shift = round_weights(weights, &mut rounded);
        for (from, to) in from.chunks_exact(taken).zip(to.chunks_exact_mut(given)) {
            blend(&from[first * slab..], &rounded, shift, &mut to[line * slab..][..slab]);
        }
    }
}

/// Runs the passes, from the last axis to the first.
pub fn sum_bytes(from: &AnyArray, passes: &[Pass], to: &mut [u8]) -> Result {
    let Some((pass, later)) = passes.split_last() else {
        to.copy_from_slice(from.bytes());
        return Ok(());
    };
    let mut shape = Shape::from(from.shape());
    let (len, count) = (shape[pass.axis], pass.windows().count());
    shape[pass.axis] = count;
    let (planes, slab) =
        (shape[..pass.axis].iter().product(), shape[pass.axis + 1..].iter().product());
    let mut between =
        (!later.is_empty()).then(|| ScratchArray::new(&shape, DType::U8)).transpose()?;
    let sums = between.as_mut().map_or(&mut *to, |between| between.bytes_mut());
    if slab > 1 {
        across_lines(pass, from.bytes(), planes, slab, sums);
    } else {
        // Lines are turned on their side, so that each weight is one product of vectors.
        let mut work = ScratchArray::new(&[len + count, planes], DType::U8)?;
        let (columns, turned) = work.bytes_mut().split_at_mut(len * planes);
        turn_bytes(from.bytes(), columns, [planes, len]);
        across_lines(pass, columns, 1, planes, turned);
        turn_bytes(turned, sums, [count, planes]);
    }
    between.map_or(Ok(()), |between| sum_bytes(&between, later, to))
}
