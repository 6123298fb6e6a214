//! The one pass that normalises, standardises and scales.

use super::lines::CHUNK;
use crate::array::vector::vectorized;
use crate::array::{DType, Working};
use crate::error::{Result, bail};
use crate::source::derived::{InputBlock, OutputBlock};
use crate::source::{ArrayInfo, Role};
use bytemuck::{Pod, cast_slice_mut};
use num_traits::Float;

/// `(value - mean) * factor + offset`
#[derive(Clone, Copy)]
pub struct Line {
    pub mean: f64,
    pub factor: f64,
    pub offset: f64,
}

/// The result of a step that keeps its input's origin known, so that unlike files stay unlike.
pub fn altered(input: &ArrayInfo, dtype: DType) -> ArrayInfo {
    let mut info = input.computed(dtype);
    let meaning = info.meaning_mut();
    (meaning.role, meaning.coding) = (Role::Quantities, input.meaning().coding.clone());
    info
}

/// `lines` has one entry for all, or one for each position of the block along `axis`. Invalid
/// elements become `blank`.
pub fn apply(
    input: &InputBlock<'_>,
    axis: Option<usize>,
    lines: &[Line],
    blank: f64,
    output: &mut OutputBlock<'_>,
) -> Result {
    let shape = input.values.shape();
    let run = shape[axis.filter(|_| lines.len() > 1).map_or(0, |axis| axis + 1)..].iter().product();
    let is_plain = |line: &Line| {
        [line.mean, line.factor, line.offset]
            .iter()
            .all(|it| *it == 0.0 || (*it as f32).is_normal())
    };
    let is_small =
        |line: &Line| (255.0 + line.mean.abs()) * line.factor.abs() + line.offset.abs() < 1e30;
    let is_picture =
        (input.info.dtype, output.dtype()) == (DType::U8, DType::F32) && input.valid.is_none();
    if is_picture && run > 0 && lines.iter().all(|line| is_plain(line) && is_small(line)) {
        apply_to_bytes(input.values.bytes(), run, lines, cast_slice_mut(output.bytes));
        return Ok(());
    }
    match input.info.dtype.fits_f32() && output.dtype().fits_f32() && lines.iter().all(is_plain) {
        true => apply_in::<f32>(input, DType::F32, run, lines, blank, output),
        false => apply_in::<f64>(input, DType::F64, run, lines, blank, output),
    }
}

/// Each line holds for `run` elements in turn.
/// In one pass, since nothing can overflow.
fn apply_to_bytes(from: &[u8], run: usize, lines: &[Line], to: &mut [f32]) {
    vectorized(
        #[inline(always)]
        || {
            for ((to, from), line) in
                to.chunks_mut(run).zip(from.chunks(run)).zip(lines.iter().cycle())
            {
                let (mean, factor, offset) =
                    (line.mean as f32, line.factor as f32, line.offset as f32);
                to.iter_mut()
                    .zip(from)
                    .for_each(|(to, &from)| *to = (f32::from(from) - mean) * factor + offset);
            }
        },
    );
}

fn apply_in<W: Working + Float + Pod>(
    input: &InputBlock<'_>,
    working: DType,
    run: usize,
    lines: &[Line],
    blank: f64,
    output: &mut OutputBlock<'_>,
) -> Result {
    /// A shorter run, such as a pixel's colours, is not worth a loop of its own.
    const SHORT: usize = 32;
    let (from, to, count) = (input.info.dtype, output.dtype(), output.shape.iter().product());
    let lines: Vec<_> =
        lines.iter().map(|it| [it.mean, it.factor, it.offset].map(W::from_f64)).collect();
    let (most, mut buffer, mut start) = (W::from_f64(to.range()[1]), [W::zero(); CHUNK], 0);
    while start < count {
        let end = (start + CHUNK).min(if run < SHORT { count } else { (start / run + 1) * run });
        let (stored, out) = (
            &input.values.bytes()[start * from.size()..end * from.size()],
            &mut output.bytes[start * to.size()..end * to.size()],
        );
        let numbers = if to == working { cast_slice_mut(out) } else { &mut buffer[..end - start] };
        W::load(from, stored, numbers);
        let mut all_fit = true;
        let mut change = |it: &mut W, [mean, factor, offset]: [W; 3]| {
            *it = (*it - mean) * factor + offset;
            all_fit &= Float::abs(*it) <= most;
        };
        if run < SHORT {
            (start..)
                .zip(&mut *numbers)
                .for_each(|(at, it)| change(it, lines[at / run % lines.len()]));
        } else {
            let line = lines[start / run % lines.len()];
            vectorized(
                #[inline(always)]
                || numbers.iter_mut().for_each(|it| change(it, line)),
            );
        }
        if let Some(flags) = input.flags() {
            let (pairs, blank) = (numbers.iter_mut().zip(&flags[start..end]), W::from_f64(blank));
            pairs.for_each(|(it, valid)| *it = if *valid == 0 { blank } else { *it });
        }
        for at in (0..numbers.len()).filter(|&at| !all_fit && Float::abs(numbers[at]) > most) {
            let mut before = [0.0_f64];
            f64::load(from, &stored[at * from.size()..][..from.size()], &mut before);
            if let [value] = before
                && value.is_finite()
            {
                bail!(
                    Overflow,
                    "{value:?} does not fit {to} once it is normalised; if it marks missing data, hide it with `valid_where`"
                );
            }
        }
        if to != working {
            W::store(&buffer[..end - start], to, out);
        }
        start = end;
    }
    Ok(())
}
