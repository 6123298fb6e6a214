//! Half-open boxes over named axes.

use super::{Axes, Axis, Coordinate, Dimension, Position, Span, Unit, Within};
use crate::error::{Result, bail, ensure};
use crate::util::sealed::Sealed;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::fmt;
use std::ops::{Range, RangeFrom, RangeTo};
use std::sync::Arc;

/// `start..end` along each axis of `A`, in the item's own coordinates.
///
/// ```
/// use patchframe::prelude::*;
///
/// let window = Slice::new((Y(0)..Y(64), X(32)..X(96)))?;
/// assert_eq!(window.start(), (Y(0), X(32)));
/// assert_eq!(window.step(X(2))?.to_string(), "y=0..64, x=32..96 step 2");
/// assert!(Slice::new(Seconds(2.0)..Seconds(1.0)).is_err());
/// # Ok::<(), patchframe::Error>(())
/// ```
pub struct Slice<A: Axes>(
    pub(crate) A::Spans,
    // rustc proves `Sized` by the last field. Without this one, `Slice<f64>` gives 24 more errors.
    pub(crate) (),
);

impl<A: Axes> Copy for Slice<A> {}
impl<A: Axes> Clone for Slice<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A: Axes> Serialize for Slice<A> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.erase().serialize(out)
    }
}

impl<'de, A: Axes> Deserialize<'de> for Slice<A> {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        AnySlice::deserialize(from)?.narrow().map_err(serde::de::Error::custom)
    }
}

impl<A: Axes> Slice<A> {
    /// From `Y(0)..Y(64)`, or a tuple of such ranges. Either bound may be left out.
    ///
    /// # Errors
    /// If a range is reversed, or a bound is not finite.
    pub fn new(bounds: impl Bounds<Axes = A>) -> Result<Self> {
        super::distinct_dims(&A::axes())?;
        let slice = Self(bounds.spans()?, ());
        slice.erase().check()?;
        Ok(slice)
    }

    /// Takes every n-th sample along one dimension, counted from the slice's start.
    ///
    /// # Errors
    /// If the step is below 1.
    pub fn step<D: Dimension + Within<A>>(self, every: D) -> Result<Self> {
        self.erase().step(D::NAME, every.get())?.narrow()
    }

    /// The first position inside. A bound that was left out is the lowest number.
    pub fn start(&self) -> A {
        A::from_ticks(|axis| self.0.as_ref()[axis].start)
    }

    /// The first position past the end. A bound that was left out is the highest number.
    pub fn end(&self) -> A {
        A::from_ticks(|axis| self.0.as_ref()[axis].stop)
    }

    /// Where the data ends and padding begins. Only a padded window ends later than this.
    pub fn real_end(&self) -> A {
        A::from_ticks(|axis| self.0.as_ref()[axis].real_stop())
    }

    /// The same slice, with its axes known only at run time.
    pub fn erase(&self) -> AnySlice {
        AnySlice { axes: A::axes().into(), spans: self.0.as_ref().into() }
    }
}

impl<A: Axes> PartialEq for Slice<A> {
    fn eq(&self, other: &Self) -> bool {
        let mut spans = self.0.as_ref().iter().zip(other.0.as_ref());
        spans.all(|(a, b)| a.no_instant() == b.no_instant())
    }
}

impl<A: Axes> Eq for Slice<A> {}

impl<A: Axes> fmt::Display for Slice<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.erase().fmt(f)
    }
}

impl<A: Axes> fmt::Debug for Slice<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Slice({self})")
    }
}

/// A [`Slice`] whose axes are known only at run time. The default one selects everything.
///
/// ```
/// use patchframe::dims::AnySlice;
///
/// let slice = AnySlice::new().samples("lat", Some(10), None)?.step("lat", 2)?;
/// assert_eq!(slice.to_string(), "lat=10.. step 2");
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "Vec<(Axis, Span)>", try_from = "Vec<(Axis, Span)>")]
pub struct AnySlice {
    pub(crate) axes: Arc<[Axis]>,
    pub(crate) spans: SmallVec<[Span; 2]>,
}

impl AnySlice {
    /// The slice that selects everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also cuts the dimension `dim`, in samples.
    ///
    /// # Errors
    /// If the range is reversed.
    pub fn samples(self, dim: &str, start: Option<i64>, end: Option<i64>) -> Result<Self> {
        self.along(Axis::samples(dim.to_owned()), span(start, end)?)
    }

    /// Also cuts the dimension `dim`, in the unit of the coordinate `C`.
    ///
    /// # Errors
    /// If the range is reversed, or a bound is not finite.
    pub fn measured<C: Coordinate>(
        self,
        dim: &str,
        start: Option<C>,
        end: Option<C>,
    ) -> Result<Self> {
        let axis = Axis { dim: dim.to_owned().into(), unit: Axis::of::<C>().unit };
        self.along(axis, span(start.map(C::get), end.map(C::get))?)
    }

    /// Takes every n-th sample of the dimension `dim`, counted from the slice's start.
    ///
    /// # Errors
    /// If the step is below 1.
    pub fn step(mut self, dim: &str, every: i64) -> Result<Self> {
        ensure!(
            every >= 1,
            InvalidArgument,
            "the step along `{dim}` must be 1 or more, not {every}"
        );
        let Some(at) = self.axes.iter().position(|axis| axis.dim == dim) else {
            return self.samples(dim, None, None)?.step(dim, every);
        };
        let span = &mut self.spans[at];
        if span.start == i64::MIN && self.axes[at].unit == Unit::SAMPLES {
            span.start = 0.min(span.stop);
        }
        span.step = every;
        Ok(self)
    }

    /// The same slice, typed.
    ///
    /// # Errors
    /// Unless its axes are those of `A`, in order.
    pub fn narrow<A: Axes>(&self) -> Result<Slice<A>> {
        let wanted = std::any::type_name::<A>();
        ensure!(*self.axes == A::axes(), SchemaMismatch, "{self} is not a slice over {wanted}");
        let mut spans = A::WHOLE;
        spans.as_mut().copy_from_slice(&self.spans);
        Ok(Slice(spans, ()))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Axis, Span)> + Clone {
        self.axes.iter().zip(self.spans.iter().copied())
    }

    /// Cuts by one more span. Spans in one unit meet now, and different units when read.
    pub(crate) fn along(mut self, axis: Axis, span: Span) -> Result<Self> {
        axis.check(span)?;
        match self.axes.iter().position(|known| *known == axis) {
            Some(at) => self.spans[at] = axis.cut(self.spans[at], span)?,
            None => {
                self.axes = self.axes.iter().cloned().chain([axis]).collect();
                self.spans.push(span);
            }
        }
        Ok(self)
    }

    pub(crate) fn cut(self, next: &Self) -> Result<Self> {
        next.iter().try_fold(self, |slice, (axis, span)| slice.along(axis.clone(), span))
    }

    fn check(&self) -> Result {
        self.iter().try_for_each(|(axis, span)| axis.check(span))
    }
}

impl Axis {
    /// Refuses a span that no slice may hold.
    pub fn check(&self, span: Span) -> Result {
        let fault = match span {
            _ if span.start > span.stop => "starts after it stops",
            _ if span.step < 1 => "has a step below 1",
            _ if span.padding < 0 || span.padding as u64 > span.stop.abs_diff(span.start) => {
                bail!(InvalidArgument, "a slice along `{self}` has more padding than length")
            }
            _ => return Ok(()),
        };
        bail!(InvalidArgument, "the slice {} {fault}", self.describe(span))
    }

    /// The positions that two spans along this axis both select.
    pub fn cut(&self, span: Span, next: Span) -> Result<Span> {
        if self.unit.is_samples() {
            return Ok(span.cut(next));
        }
        if span == next || next == Span::WHOLE || span == Span::WHOLE {
            return Ok(if span == Span::WHOLE { next } else { span });
        }
        // Steps count samples, and which samples they land on depends on each item's rate.
        ensure!(
            [span, next].iter().all(|span| span.step == 1 || span.start == span.stop),
            Unsupported,
            "{} and {} cannot be intersected; give a slice with a step in samples",
            self.describe(span),
            self.describe(next)
        );
        Ok(span.cut(next))
    }
}

#[doc(hidden)]
impl From<AnySlice> for Vec<(Axis, Span)> {
    fn from(slice: AnySlice) -> Self {
        slice.iter().map(|(axis, span)| (axis.clone(), span)).collect()
    }
}

#[doc(hidden)]
impl TryFrom<Vec<(Axis, Span)>> for AnySlice {
    type Error = crate::Error;

    fn try_from(cuts: Vec<(Axis, Span)>) -> Result<Self> {
        cuts.into_iter().try_fold(Self::new(), |slice, (axis, span)| slice.along(axis, span))
    }
}

impl fmt::Display for AnySlice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self.iter().map(|(axis, span)| axis.describe(span)).collect();
        f.pad(&parts.join(", "))
    }
}

impl fmt::Debug for AnySlice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "AnySlice({self})")
    }
}

fn span<P: Position>(start: Option<P>, stop: Option<P>) -> Result<Span> {
    let ticks = |bound: Option<P>, open| bound.map_or(Ok(open), P::to_ticks);
    Ok(Span::new(ticks(start, i64::MIN)?, ticks(stop, i64::MAX)?))
}

/// A constant slice: a [`Slice`], a range of coordinates, or a tuple of ranges. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a slice or a range of coordinates",
    note = "write a half-open range such as `Y(0)..Y(8)` or `Seconds(0.5)..`, or a tuple of them"
)]
pub trait Bounds: Sealed {
    /// The axes spanned.
    type Axes: Axes;
    #[doc(hidden)]
    fn spans(self) -> Result<<Self::Axes as Axes>::Spans>;
}

impl<A: Axes> Sealed for Slice<A> {}
impl<A: Axes> Bounds for Slice<A> {
    type Axes = A;

    fn spans(self) -> Result<A::Spans> {
        Ok(self.0)
    }
}

/// What cuts an array whose dimensions are known only at run time: [`Bounds`] or a borrowed
/// [`AnySlice`]. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a slice or a range of coordinates",
    note = "write a half-open range such as `Y(0)..Y(8)`, a tuple of them, or `&any_slice`"
)]
pub trait AnyBounds: Sealed {
    #[doc(hidden)]
    fn with_slice<T>(self, cut: impl FnOnce(&AnySlice) -> Result<T>) -> Result<T>;
}

#[diagnostic::do_not_recommend]
impl<B: Bounds> AnyBounds for B {
    fn with_slice<T>(self, cut: impl FnOnce(&AnySlice) -> Result<T>) -> Result<T> {
        cut(&Slice::new(self)?.erase())
    }
}

impl Sealed for &AnySlice {}
impl AnyBounds for &AnySlice {
    fn with_slice<T>(self, cut: impl FnOnce(&AnySlice) -> Result<T>) -> Result<T> {
        cut(self)
    }
}

/// `a..b`, `a..` or `..b`, over one coordinate. Sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a half-open range of coordinates")]
pub trait AxisRange: Sealed {
    /// The coordinate of its bounds.
    type Coordinate: Coordinate;
    #[doc(hidden)]
    fn span(self) -> Result<Span>;
}

macro_rules! ranges {
    ($($range:ident: |$it:ident| $start:expr, $stop:expr;)*) => {$(
        impl<C> Sealed for $range<C> {}
        impl<C: Coordinate> AxisRange for $range<C> {
            type Coordinate = C;

            fn span(self) -> Result<Span> {
                let $it = self;
                span($start, $stop)
            }
        }

        impl<C: Coordinate> Bounds for $range<C> {
            type Axes = C;

            fn spans(self) -> Result<[Span; 1]> {
                Ok([self.span()?])
            }
        }
    )*};
}
ranges! {
    Range: |range| Some(range.start.get()), Some(range.end.get());
    RangeFrom: |range| Some(range.start.get()), None;
    RangeTo: |range| None, Some(range.end.get());
}

macro_rules! tuple {
    ($($r:ident $i:tt),*) => {
        impl<$($r: AxisRange),*> Bounds for ($($r,)*) {
            type Axes = ($($r::Coordinate,)*);

            fn spans(self) -> Result<<Self::Axes as Axes>::Spans> {
                Ok([$(self.$i.span()?),*])
            }
        }
    };
}
tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
