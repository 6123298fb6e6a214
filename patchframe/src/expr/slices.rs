//! Expressions over slices. An axis is named by passing its constructor: `c.span.start(Seconds)`.

use super::operand::literal;
use super::{Expr, Func, Operand, PerRow, arena};
use crate::dims::{Among, Axes, Axis, Bounds, Coordinate, Slice};
use crate::schema::internal::Slot;
use crate::schema::{Like, Nullability, Propagate, Required, SliceValue, Value};
use crate::util::sealed::Sealed;

/// A slice expression or a constant slice. Sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a slice or a range of coordinates")]
pub trait Window: Sealed {
    /// The axes spanned.
    type Axes: Axes;
    /// Whether it may be null.
    type Null: Nullability;
    #[doc(hidden)]
    fn window(self) -> Slot;
}

impl<T: Value<Present: SliceValue>> Window for Expr<T> {
    type Axes = AxesOf<T>;
    type Null = T::Null;

    fn window(self) -> Slot {
        self.0
    }
}

impl<B: Bounds> Window for B {
    type Axes = B::Axes;
    type Null = Required;

    fn window(self) -> Slot {
        Slice::new(self).map_or_else(|error| arena::store(Err(error)), literal)
    }
}

type Either<A, B, T> = <<A as Nullability>::Or<B> as Nullability>::Of<T>;

/// Builds slices from columns of bounds: `Seconds::between(c.start, c.end)`.
pub trait Between: Coordinate {
    /// The slice `start..end` of each row; null if either bound is.
    fn between<A, B>(start: A, end: B) -> Expr<Either<A::Null, B::Null, Slice<Self>>>
    where
        A: Operand<Self::Number, PerRow>,
        B: Operand<Self::Number, PerRow>,
    {
        Expr::call(Func::Between(Axis::of::<Self>()), &[start.slot(), end.slot()])
    }
}

impl<C: Coordinate> Between for C {}

#[diagnostic::on_unimplemented(
    message = "a slice over `{Self}` does not line up with one over `{A}`",
    note = "both need the same axes, in the same order and units"
)]
pub trait SameAxes<A> {}
impl<A> SameAxes<A> for A {}

/// These axes, then `Next`.
#[diagnostic::on_unimplemented(message = "cannot add the axis `{Next}` to a slice over `{Self}`")]
pub trait Append<Next> {
    type Out: Axes;
}

impl<A: Coordinate, Next: Coordinate> Append<Next> for A {
    type Out = (A, Next);
}

macro_rules! append {
    ($(($($c:ident),*))*) => {$(
        impl<$($c: Coordinate,)* Next: Coordinate> Append<Next> for ($($c,)*) {
            type Out = ($($c,)* Next);
        }
    )*};
}
append!((A, B)(A, B, C)(A, B, C, D));

type AxesOf<T> = <<T as Value>::Present as SliceValue>::Axes;
type Crossed<T, W> = Slice<<AxesOf<T> as Append<<W as Window>::Axes>>::Out>;

impl<T: Value> Expr<T> {
    /// Whether two slices share a position along every axis. Touching is not overlap.
    /// A slice of no length is an instant, and overlaps the slices that hold its position.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { start: f64, end: f64 }
    ///
    /// let calls = Dataset::from_rows([(0.0, 1.0), (0.5, 1.5)].map(|(start, end)| Call { start, end }))?;
    /// let second = Slice::new(Seconds(1.0)..Seconds(2.0))?;
    /// assert_eq!(calls.column(|c| Seconds::between(c.start, c.end).overlaps(second))?.to_vec(), [false, true]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn overlaps<W>(self, other: W) -> Expr<Propagate<T, W::Null, bool>>
    where
        T::Present: SliceValue,
        W: Window<Axes: SameAxes<AxesOf<T>>>,
    {
        Expr::call(Func::Overlaps, &[self.0, other.window()])
    }

    /// The positions in both slices. If they do not overlap, it has no length and overlaps nothing.
    pub fn intersect<W>(self, other: W) -> Expr<Propagate<T, W::Null, T::Present>>
    where
        T::Present: SliceValue,
        W: Window<Axes: SameAxes<AxesOf<T>>>,
    {
        Expr::call(Func::Intersect, &[self.0, other.window()])
    }

    /// The product of the slice's lengths, each in its own unit.
    pub fn volume(self) -> Expr<Like<T, f64>>
    where
        T::Present: SliceValue,
    {
        self.then(Func::Volume)
    }

    /// Where the slice starts along one axis.
    pub fn start<C>(self, _axis: fn(C::Number) -> C) -> Expr<Like<T, C::Number>>
    where
        T::Present: SliceValue,
        C: Coordinate<Number: crate::schema::Present> + Among<AxesOf<T>>,
    {
        self.then(Func::Start(Axis::of::<C>()))
    }

    /// Where the slice ends along one axis.
    pub fn end<C>(self, _axis: fn(C::Number) -> C) -> Expr<Like<T, C::Number>>
    where
        T::Present: SliceValue,
        C: Coordinate<Number: crate::schema::Present> + Among<AxesOf<T>>,
    {
        self.then(Func::End(Axis::of::<C>()))
    }

    /// Adds an axis: `Y::between(c.y0, c.y1).cross(X::between(c.x0, c.x1))`.
    pub fn cross<W: Window>(self, other: W) -> Expr<Propagate<T, W::Null, Crossed<T, W>>>
    where
        T::Present: SliceValue<Axes: Append<W::Axes>>,
    {
        let axes = <AxesOf<T> as Append<W::Axes>>::Out::axes();
        let func = crate::dims::distinct_dims(&axes).map(|()| Func::Intersect);
        Expr::at(arena::call(func, &[self.0, other.window()]))
    }
}
