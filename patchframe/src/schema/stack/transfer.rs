//! The copy into a batch that also flips, turns, converts and normalises.

use super::moves::Orientation;
use crate::array::{AnyArray, DType, Element, Shape, Target, for_each_index};
use crate::error::{Result, bail, ensure, error};
use crate::source::ArrayInfo;
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use half::f16;
use num_traits::{AsPrimitive, Float};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;

/// A last axis shorter than this, such as a pixel's colours, is copied together with the one before.
const SHORT_LINE: usize = 32;

/// A mean and a standard deviation for each position along one dimension.
#[derive(Clone, Serialize, Deserialize)]
pub struct Scaling {
    dim: Cow<'static, str>,
    bands: Arc<[Affine]>,
}

/// `(value - mean) * factor`
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Affine {
    mean: f64,
    factor: f64,
}

impl Scaling {
    pub fn new(dim: Cow<'static, str>, means: &[f64], deviations: &[f64]) -> Result<Self> {
        let (m, d) = (means.len(), deviations.len());
        ensure!(
            m == d && m > 0,
            InvalidArgument,
            "{m} means cannot go with {d} standard deviations"
        );
        let band = |(&mean, &deviation): (&f64, &f64)| {
            let usable = mean.is_finite() && deviation.is_normal() && deviation > 0.0;
            ensure!(
                usable,
                InvalidArgument,
                "cannot normalise by a mean of {mean} and a standard deviation of {deviation}"
            );
            Ok(Affine { mean, factor: deviation.recip() })
        };
        Ok(Self { dim, bands: means.iter().zip(deviations).map(band).collect::<Result<_>>()? })
    }

    /// The axis, and one entry for each position along it or one for all.
    pub fn along(&self, info: &ArrayInfo, shape: &[usize]) -> Result<(usize, &[Affine])> {
        let (axis, given, dim) = (info.dim(&self.dim)?, self.bands.len(), &self.dim);
        let len = shape[axis];
        ensure!(
            given == 1 || given == len,
            Shape,
            "`{dim}` is {len} long, but {given} means are given"
        );
        Ok((axis, &self.bands))
    }
}

/// Fills `out` from `from`, which has its shape.
pub fn transfer(
    from: &mut AnyArray,
    orientation: Option<&Orientation>,
    scaling: Option<(usize, &[Affine])>,
    out: &mut Target<'_>,
) -> Result {
    let (shape, size) = (Shape::from(out.shape()), out.dtype().size());
    if shape.contains(&0) {
        return Ok(());
    }
    if from.dtype() == DType::Bool {
        from.bytes_mut().iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    let kernel = kernel(from.dtype(), out.dtype(), scaling.is_some())?;
    let dtype = out.dtype();
    let check = overflow_check(from.dtype(), dtype, scaling.map(|(_, bands)| bands));
    let (mut first, mut steps) = (0, smallvec::SmallVec::<[isize; 4]>::new());
    for axis in 0..shape.len() {
        let (source, backward) = orientation.map_or((axis, false), |axes| axes[axis]);
        let step: usize = from.shape()[source + 1..].iter().product();
        first += if backward { (shape[axis] - 1) * step } else { 0 };
        steps.push(if backward { -(step as isize) } else { step as isize });
    }
    let (bytes, strides) = out.raw();
    let (last, step) = (shape.last().map_or(1, |&len| len), steps.last().map_or(1, |&step| step));
    let joined = shape.len() > 1
        && last < SHORT_LINE
        && steps[shape.len() - 2] == step * last as isize
        && strides[shape.len() - 2] == last * size;
    let outer = shape.len().saturating_sub(1 + usize::from(joined));
    let len: usize = shape[outer..].iter().product();
    let moved = scaling.map(|(axis, bands)| follow(axis, bands, orientation));
    let scaling =
        moved.as_ref().map(|(axis, bands)| ((bands.len() > 1).then_some(*axis), &bands[..]));
    let along_line: Vec<_> = match scaling {
        Some((Some(axis), bands)) if axis >= outer => {
            let each: usize = shape[axis + 1..].iter().product();
            (0..len).map(|at| bands[at / each % bands.len()]).collect()
        }
        _ => Vec::new(),
    };
    for_each_index(&shape[..outer], |index| {
        let moved: isize = index.iter().zip(&steps).map(|(&at, step)| at as isize * step).sum();
        let offset: usize = index.iter().zip(strides).map(|(at, stride)| at * stride).sum();
        let affine = match scaling {
            Some((Some(axis), bands)) if axis < outer => &bands[index[axis]..][..1],
            Some((None, all)) => all,
            _ => &along_line,
        };
        let line = Line { bytes: from.bytes(), first: first.wrapping_add_signed(moved), step };
        let written = &mut bytes[offset..offset + len * size];
        kernel(line, affine, written);
        match check {
            Some(is_finite) if !is_finite(written) => {
                refuse_overflow(line, from.dtype(), written, dtype, scaling.is_some())
            }
            _ => Ok(()),
        }
    })
}

/// How to tell that a line of results is finite, unless no finite value can fail to be.
fn overflow_check(from: DType, to: DType, bands: Option<&[Affine]>) -> Option<fn(&[u8]) -> bool> {
    /// It never stops early, so it runs on vectors.
    fn all_finite<U: Pod + Float>(line: &[u8]) -> bool {
        cast_slice::<_, U>(line).iter().fold(true, |all, value| all & value.is_finite())
    }
    let largest = |dtype| match dtype {
        DType::F16 => f16::MAX.into(),
        DType::F32 => f32::MAX.into(),
        DType::F64 => f64::MAX,
        integer => (8.0 * integer.size() as f64).exp2(),
    };
    let passes = |band: &Affine| {
        let shifted = largest(from) + band.mean.abs();
        // The steps on the way are taken in `f32` at the least.
        shifted.max(band.factor) >= largest(DType::F32) || shifted * band.factor > largest(to)
    };
    let may_overflow = bands.map_or(largest(from) > largest(to), |bands| bands.iter().any(passes));
    match to {
        DType::F16 if may_overflow => Some(all_finite::<f16>),
        DType::F32 if may_overflow => Some(all_finite::<f32>),
        DType::F64 if may_overflow => Some(all_finite::<f64>),
        _ => None,
    }
}

/// Passes only if each result that is not finite was not so before.
#[cold]
fn refuse_overflow(line: Line<'_>, from: DType, results: &[u8], to: DType, scaled: bool) -> Result {
    let floats = |line: Line<'_>, dtype| -> Result<Vec<f64>> {
        let mut floats = vec![0.0; results.len() / to.size()];
        kernel(dtype, DType::F64, true)?(line, &[], cast_slice_mut(&mut floats));
        Ok(floats)
    };
    let after = floats(Line { bytes: results, first: 0, step: 1 }, to)?;
    let mut pairs = floats(line, from)?.into_iter().zip(after);
    let Some((value, _)) = pairs.find(|(before, after)| before.is_finite() && !after.is_finite())
    else {
        return Ok(());
    };
    let (when, cure) = match scaled {
        true => (" once it is normalised", ""),
        false => ("", ", or `normalize` it"),
    };
    Err(error!(
        Overflow,
        "{value:?} does not fit {to}{when}; `convert` the field to a wider float{cure}"
    ))
}

/// The axis and the order that the stored bands have once they are flipped and turned.
fn follow<'a>(
    stored: usize,
    bands: &'a [Affine],
    orientation: Option<&Orientation>,
) -> (usize, Cow<'a, [Affine]>) {
    match orientation.into_iter().flatten().enumerate().find(|(_, from)| from.0 == stored) {
        Some((axis, (_, true))) => (axis, bands.iter().rev().copied().collect()),
        Some((axis, _)) => (axis, bands.into()),
        None => (stored, bands.into()),
    }
}

/// Elements `step` apart, from number `first` on.
#[derive(Clone, Copy)]
struct Line<'a> {
    bytes: &'a [u8],
    first: usize,
    step: isize,
}

impl Line<'_> {
    /// The common steps have loops of their own, which the compiler turns into vector code.
    #[inline]
    fn map<S: Pod, U: Pod>(self, to: &mut [u8], change: impl Fn(usize, S) -> U) {
        let from: &[S] = cast_slice(self.bytes);
        let to = cast_slice_mut::<u8, U>(to).iter_mut().enumerate();
        match self.step {
            1 => to.zip(&from[self.first..]).for_each(|((at, to), &from)| *to = change(at, from)),
            -1 => to
                .zip(from[..=self.first].iter().rev())
                .for_each(|((at, to), &from)| *to = change(at, from)),
            step => to.for_each(|(at, to)| {
                *to = change(at, from[self.first.wrapping_add_signed(at as isize * step)]);
            }),
        }
    }
}

/// Takes no [`Affine`], one for the whole line, or one for each element.
type Kernel = fn(Line<'_>, &[Affine], &mut [u8]);

fn kernel(from: DType, to: DType, scaled: bool) -> Result<Kernel> {
    fn copy<S: Pod>(line: Line<'_>, _: &[Affine], to: &mut [u8]) {
        line.map(to, |_, value: S| value);
    }
    fn widen<S: Pod + AsPrimitive<U>, U: Pod>(line: Line<'_>, _: &[Affine], to: &mut [u8]) {
        line.map(to, |_, value: S| value.as_());
    }
    fn scale<S: Sample, U: Sample>(line: Line<'_>, affine: &[Affine], to: &mut [u8])
    where
        f32: AsPrimitive<U>,
        f64: AsPrimitive<U>,
    {
        let apply = |value: S, Affine { mean, factor }| match fits_f32::<S>() && fits_f32::<U>() {
            true => ((AsPrimitive::<f32>::as_(value) - mean as f32) * factor as f32).as_(),
            false => ((AsPrimitive::<f64>::as_(value) - mean) * factor).as_(),
        };
        match *affine {
            [] => line.map::<S, U>(to, |_, value| apply(value, Affine { mean: 0.0, factor: 1.0 })),
            [all] => line.map::<S, U>(to, |_, value| apply(value, all)),
            _ => line.map::<S, U>(to, |at, value| apply(value, affine[at])),
        }
    }
    fn reading<S: Sample>(to: DType) -> Option<Kernel> {
        Some(match to {
            DType::F16 => scale::<S, f16>,
            DType::F32 => scale::<S, f32>,
            DType::F64 => scale::<S, f64>,
            DType::I32 => widen::<S, i32>,
            DType::I64 => widen::<S, i64>,
            _ => return None,
        })
    }
    let kernel = match from {
        _ if from == to && !scaled => Some(match from.size() {
            1 => copy::<u8> as Kernel,
            2 => copy::<u16>,
            4 => copy::<u32>,
            8 => copy::<[u32; 2]>,
            _ => copy::<[u64; 2]>,
        }),
        DType::Bool | DType::U8 => reading::<u8>(to),
        DType::U16 => reading::<u16>(to),
        DType::U32 => reading::<u32>(to),
        DType::U64 => reading::<u64>(to),
        DType::I8 => reading::<i8>(to),
        DType::I16 => reading::<i16>(to),
        DType::I32 => reading::<i32>(to),
        DType::I64 => reading::<i64>(to),
        DType::F16 => reading::<f16>(to),
        DType::F32 => reading::<f32>(to),
        DType::F64 => reading::<f64>(to),
        DType::C64 | DType::C128 => None,
    };
    let Some(kernel) = kernel else { bail!(SchemaMismatch, "{from} cannot be converted to {to}") };
    Ok(kernel)
}

/// A real number.
trait Sample:
    Pod + Element + AsPrimitive<f32> + AsPrimitive<f64> + AsPrimitive<i32> + AsPrimitive<i64>
{
}
impl<T> Sample for T where
    T: Pod + Element + AsPrimitive<f32> + AsPrimitive<f64> + AsPrimitive<i32> + AsPrimitive<i64>
{
}

/// Whether `f32` holds every value of `T`, so that arithmetic needs nothing wider.
const fn fits_f32<T: Element>() -> bool {
    size_of::<T>() <= 2 || matches!(T::DTYPE, DType::F32)
}
