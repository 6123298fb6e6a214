//! Reductions that stream through a tile array.

use super::TileArray;
use crate::array::{AnyArray, DType, Element, Run, Shape, for_each_index, with_element, zeroed};
use crate::error::{Result, bail, ensure, error};
use half::f16;
use ndarray::{ArrayD, IxDyn};
use num_complex::Complex;
use std::ops::Add;

/// What to reduce a [`TileArray`] to.
///
/// Sums are `i64` (`u64` if unsigned or `bool`), `f64` or `Complex<f64>`, and means `f64` or
/// `Complex<f64>`. An integer sum is exact, and an error if it does not fit. NaN spreads, except in
/// the forms that skip it: with nothing left, their sum is 0 and the others are NaN. The result
/// does not depend on the number of threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// The total.
    Sum,
    /// The arithmetic mean.
    Mean,
    /// The lowest element.
    Min,
    /// The highest element.
    Max,
    /// The total of what is not NaN.
    NanSum,
    /// The mean of what is not NaN.
    NanMean,
    /// The lowest element that is not NaN.
    NanMin,
    /// The highest element that is not NaN.
    NanMax,
    /// Whether any element is not zero.
    Any,
    /// Whether no element is zero.
    All,
}

/// The type that elements are added in.
trait Wide: Copy + Default + PartialEq + Add<Output = Self> + Send + Sync + 'static {
    fn is_below(self, other: Self) -> bool;

    #[allow(clippy::eq_op)]
    fn is_nan(self) -> bool {
        self != self
    }
}

impl Wide for i128 {
    fn is_below(self, other: Self) -> bool {
        self < other
    }
}

impl Wide for f64 {
    fn is_below(self, other: Self) -> bool {
        self < other
    }
}

impl Wide for Complex<f64> {
    fn is_below(self, _: Self) -> bool {
        false
    }
}

trait Number: Element {
    type Wide: Wide;
    type Sum: Element;
    type Mean: Element;
    fn widen(self) -> Self::Wide;
    /// The element that was widened.
    fn narrow(wide: Self::Wide) -> Self;
    fn sum(wide: Self::Wide) -> Option<Self::Sum>;
    fn mean(sum: Self::Wide, count: f64) -> Self::Mean;
}

macro_rules! numbers {
    ($($($ty:ty),*: $wide:ty, $sum:ty, $mean:ty = $widen:expr, $narrow:expr, $divide:expr;)*) => {$($(
        #[allow(clippy::useless_conversion, clippy::unnecessary_cast, clippy::unnecessary_fallible_conversions)]
        impl Number for $ty {
            type Wide = $wide;
            type Sum = $sum;
            type Mean = $mean;

            fn widen(self) -> $wide {
                ($widen as fn(Self) -> $wide)(self)
            }

            fn narrow(wide: $wide) -> Self {
                ($narrow as fn($wide) -> Self)(wide)
            }

            fn sum(wide: $wide) -> Option<$sum> {
                wide.try_into().ok()
            }

            fn mean(sum: $wide, count: f64) -> $mean {
                ($divide as fn($wide, f64) -> $mean)(sum, count)
            }
        }
    )*)*};
}
numbers! {
    bool: i128, u64, f64 = |x| x.into(), |x| x != 0, |x, n| x as f64 / n;
    u8, u16, u32, u64: i128, u64, f64 = |x| x.into(), |x| x as _, |x, n| x as f64 / n;
    i8, i16, i32, i64: i128, i64, f64 = |x| x.into(), |x| x as _, |x, n| x as f64 / n;
    f16: f64, f64, f64 = |x| x.into(), f16::from_f64, |x, n| x / n;
    f32, f64: f64, f64, f64 = |x| x.into(), |x| x as _, |x, n| x / n;
    Complex<f32>, Complex<f64>: Complex<f64>, Complex<f64>, Complex<f64> =
        |x| Complex::new(x.re.into(), x.im.into()), |x| Complex::new(x.re as _, x.im as _), |x, n| x / n;
}

/// A value so far, and how many elements went into it.
type Tally<W> = (W, u64);

fn add<W: Wide>(a: Tally<W>, b: Tally<W>) -> Tally<W> {
    (a.0 + b.0, a.1 + b.1)
}

/// The lower or the higher. A NaN that does not count is still better than nothing.
fn extreme<W: Wide, const LOWEST: bool>(a: Tally<W>, b: Tally<W>) -> Tally<W> {
    let better = if LOWEST { b.0.is_below(a.0) } else { a.0.is_below(b.0) };
    if a.1 == 0 || (b.1 > 0 && (better || b.0.is_nan())) { b } else { a }
}

impl TileArray {
    /// Reduces the whole array to one of no dimensions, on all cores and in bounded memory.
    ///
    /// # Errors
    /// If a tile cannot be read, there is a gap and no [`fill`](Self::fill), a sum does not fit,
    /// a mean or an extreme has no elements, or an extreme is asked of complex numbers.
    pub fn reduce(&self, how: Reduction) -> Result<AnyArray> {
        with_element!(self.dtype(), T => self.reduced::<T>(None, how))
    }

    /// Reduces along `dim`, which the result lacks.
    ///
    /// # Errors
    /// As for [`reduce`](Self::reduce), or if there is no such dimension.
    pub fn reduce_along(&self, dim: &str, how: Reduction) -> Result<AnyArray> {
        let (dim, _) = self.dim(dim)?;
        with_element!(self.dtype(), T => self.reduced::<T>(Some(dim), how))
    }

    fn reduced<T: Number>(&self, along: Option<usize>, how: Reduction) -> Result<AnyArray> {
        use Reduction::*;
        let count = along.map_or(self.shape().iter().product(), |dim| self.shape()[dim]);
        let needs_elements = !matches!(how, Sum | NanSum | Any | All);
        ensure!(
            count > 0 || !needs_elements,
            Shape,
            "there are no elements to take the {how:?} of"
        );
        if matches!((how, T::DTYPE), (Min | Max | NanMin | NanMax, DType::C64 | DType::C128)) {
            bail!(Unsupported, "complex numbers have no order to take the {how:?} in");
        }
        let skips = matches!(how, NanSum | NanMean | NanMin | NanMax);
        let counted = |x: T| (x.widen(), u64::from(!(skips && x.widen().is_nan())));
        let addend = |x: T| Some(counted(x)).filter(|it| it.1 > 0).unwrap_or_default();
        let not_zero = |x: T| (T::Wide::default(), u64::from(x != T::default()));
        let unfit = || error!(Overflow, "the sum does not fit {}", T::Sum::DTYPE);
        match how {
            Sum | NanSum => {
                self.fold(along, addend, add)?.finish(|it| T::sum(it.0).ok_or_else(unfit))
            }
            Mean | NanMean => {
                self.fold(along, addend, add)?.finish(|it| Ok(T::mean(it.0, it.1 as f64)))
            }
            Min | NanMin => {
                self.fold(along, counted, extreme::<_, true>)?.finish(|it| Ok(T::narrow(it.0)))
            }
            Max | NanMax => {
                self.fold(along, counted, extreme::<_, false>)?.finish(|it| Ok(T::narrow(it.0)))
            }
            Any | All => {
                let needed = if how == All { count as u64 } else { 1 };
                self.fold(along, not_zero, add)?.finish(|it| Ok(it.1 >= needed))
            }
        }
    }

    fn fold<T: Number>(
        &self,
        along: Option<usize>,
        tally: impl Fn(T) -> Tally<T::Wide> + Sync,
        merge: impl Fn(Tally<T::Wide>, Tally<T::Wide>) -> Tally<T::Wide> + Sync,
    ) -> Result<Tallies<T::Wide>> {
        let fold_block = |block: &AnyArray| {
            let (elements, shape) = (T::from_bytes(block.bytes()), block.shape());
            let (len, inner) = along
                .map_or((elements.len(), 1), |dim| (shape[dim], shape[dim + 1..].iter().product()));
            let mut tallies = vec![Tally::default(); elements.len() / len];
            for (tallies, slab) in tallies.chunks_mut(inner).zip(elements.chunks(len * inner)) {
                if let [only] = tallies {
                    *only = slab.iter().fold(*only, |so_far, &x| merge(so_far, tally(x)));
                    continue;
                }
                for line in slab.chunks(inner) {
                    tallies.iter_mut().zip(line).for_each(|(it, &x)| *it = merge(*it, tally(x)));
                }
            }
            tallies
        };
        Tallies::of(self, along, &fold_block, &merge)
    }
}

/// A tally for each element of the result.
struct Tallies<W>(ArrayD<Tally<W>>);

impl<W: Wide> Tallies<W> {
    fn of(
        array: &TileArray,
        along: Option<usize>,
        fold_block: &(dyn Fn(&AnyArray) -> Vec<Tally<W>> + Sync),
        merge: &dyn Fn(Tally<W>, Tally<W>) -> Tally<W>,
    ) -> Result<Self> {
        let kept: Vec<_> =
            (0..array.shape().len()).filter(|&dim| along.is_some_and(|it| it != dim)).collect();
        let shape: Shape = kept.iter().map(|&dim| array.shape()[dim]).collect();
        let len = crate::array::byte_size(&shape, DType::C128)? / DType::C128.size();
        let mut all = Vec::new();
        all.try_reserve_exact(len)
            .map_err(|_| error!(Limit, "there is no memory for {len} results"))?;
        all.resize(len, Tally::default());
        array.for_each_block(fold_block, &mut |block: &[Run], tallies| {
            let mut tallies = tallies.into_iter();
            for_each_index(&kept.iter().map(|&dim| block[dim].len).collect::<Shape>(), |index| {
                let along = kept.iter().zip(&shape).zip(index);
                let at =
                    along.fold(0, |before, ((&dim, len), at)| before * len + block[dim].start + at);
                all[at] = tallies.next().into_iter().fold(all[at], merge);
                Ok(())
            })
        })?;
        Ok(Self(ArrayD::from_shape_vec(&shape[..], all)?))
    }

    fn finish<R: Element>(self, result: impl Fn(Tally<W>) -> Result<R>) -> Result<AnyArray> {
        let mut results = zeroed::<R, IxDyn>(self.0.shape())?;
        for (place, &tally) in results.iter_mut().zip(&self.0) {
            *place = result(tally)?;
        }
        Ok(results.into())
    }
}
