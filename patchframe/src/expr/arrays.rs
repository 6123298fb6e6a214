//! Expressions over lazy arrays. None reads a sample unless it says so.

use super::{Expr, Func, Node, Window, arena};
use crate::array::Fill;
use crate::dims::{Axes, Axis, Coordinate, Dims, Slice, Within};
use crate::error::bail;
use crate::schema::checks::CutBy;
use crate::schema::internal::{Layout, Slot};
use crate::schema::{ArrayValue, Like, Present, Propagate, Unread, Value, Windowing};
use crate::source::{AnyLazy, Classes, Lazy, OutOfBounds};
use crate::util::sealed::Seal;

/// A [`Lazy`], a [`Classes`] or an [`AnyLazy`]. Sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `Lazy` array")]
pub trait LazyValue: Present {
    #[doc(hidden)]
    const SEAL: Seal;
    /// What it is filled with: its element, or a [`Fill`] if that is known only at run time.
    type Fill: Into<Fill>;
}

impl<T: crate::array::Element, D: Dims> LazyValue for Lazy<T, D> {
    const SEAL: Seal = Seal(());
    type Fill = T;
}

impl<T: crate::array::Element, D: Dims> LazyValue for Classes<T, D> {
    const SEAL: Seal = Seal(());
    type Fill = T;
}

impl LazyValue for AnyLazy {
    const SEAL: Seal = Seal(());
    type Fill = Fill;
}

/// Marks the field that was described last.
#[doc(hidden)]
pub fn declare_uncut<T: Value<Present: LazyValue>>(layout: &mut Layout) {
    if let Some(field) = layout.fields.last_mut() {
        field.windowing = Some(Windowing::Uncut);
    }
}

type DimsOf<T> = <<T as Value>::Present as ArrayValue>::Dims;

/// The slicing in `slot`, without its check for a shared grid.
pub(super) fn on_any_grid(slot: Slot) -> Slot {
    arena::store(arena::node(slot).and_then(|cut| match cut.func() {
        Func::Slice { .. } => Node::new(Func::Slice { any_grid: true }, cut.inputs().to_vec()),
        _ => bail!(InvalidArgument, "`any_grid` must come straight after `slice` or `slice_by`"),
    }))
}

impl<T: Value> Expr<T> {
    /// Intersects the array's view with `window`. A null window gives a null array.
    ///
    /// Arrays that share one slice in samples must lie on one grid, or reading them is an error.
    pub fn slice<W: Window>(self, window: W) -> Expr<Propagate<T, W::Null, T::Present>>
    where
        T::Present: CutBy<Slice<W::Axes>>,
    {
        Expr::call(Func::Slice { any_grid: false }, &[self.0, window.window()])
    }

    /// Lets this array share its slice with arrays of another size, origin or resolution:
    /// `c.mask.slice(c.window).any_grid()`. The verb fails unless it follows [`slice`](Self::slice).
    pub fn any_grid(self) -> Self
    where
        T::Present: LazyValue,
    {
        Self::at(on_any_grid(self.0))
    }

    /// Like [`slice`](Self::slice), but `window` counts elements from the start of the view, and
    /// must stay inside it.
    pub fn slice_relative<W: Window>(self, window: W) -> Expr<Propagate<T, W::Null, T::Present>>
    where
        T::Present: CutBy<Slice<W::Axes>>,
    {
        Expr::call(Func::SliceRelative, &[self.0, window.window()])
    }

    /// The array as it is, in a row whose window is not meant to cut it. Without this, reading an
    /// array that [`explode`](crate::Dataset::explode) has put beside a window is an error.
    pub fn uncut(self) -> Self
    where
        T::Present: LazyValue,
    {
        self.then(Func::Uncut)
    }

    /// The part of the array in view, in samples.
    pub fn extent<A: ArrayValue>(self) -> Expr<Like<T, Slice<A::Dims>>>
    where
        T: Value<Present = A>,
    {
        self.then(Func::Extent(A::Dims::axes().into()))
    }

    /// The part of the array in view along one axis, in its unit: `c.audio.extent_in(Seconds)`.
    pub fn extent_in<C: Coordinate>(self, _axis: fn(C::Number) -> C) -> Expr<Like<T, Slice<C>>>
    where
        T::Present: CutBy<Slice<C>>,
    {
        self.then(Func::Extent([Axis::of::<C>()].into()))
    }

    /// The array's length along one axis, in that axis's unit: `c.audio.length(Seconds)`.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// assert_eq!(traces.column(|c| c.samples.length(Time))?, array![6]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn length<C>(self, _axis: fn(C::Number) -> C) -> Expr<Like<T, C::Number>>
    where
        T::Present: ArrayValue,
        C: Coordinate<Number: crate::schema::Number> + Within<DimsOf<T>>,
    {
        self.then(Func::Length(Axis::of::<C>()))
    }

    /// The samples in a second of the view, which a step lowers. The verb fails if the file states
    /// no rate.
    pub fn sample_rate(self) -> Expr<Like<T, f64>>
    where
        T::Present: LazyValue,
    {
        self.then(Func::SampleRate)
    }

    /// Says what happens where a slice leaves the array.
    pub fn out_of_bounds(self, outside: OutOfBounds) -> Self
    where
        T::Present: LazyValue,
    {
        self.then(Func::OutOfBounds(outside))
    }

    /// Pads with `value` instead of zero, and reads it in gaps.
    pub fn fill<A: LazyValue>(self, value: A::Fill) -> Self
    where
        T: Value<Present = A>,
    {
        self.then(Func::Fill(value.into()))
    }

    /// The share of the elements in view that are not [`valid`](crate::transform::Steps::valid), from 0
    /// to 1. It reads the array: `.filter(|c| c.image.nodata_share().lt(0.5))`.
    pub fn nodata_share(self) -> Expr<Like<T, f64>>
    where
        T::Present: LazyValue,
    {
        self.then(Func::MissingShare(None))
    }

    /// Like [`nodata_share`](Self::nodata_share), for files that do not declare their nodata value.
    pub fn nodata_share_with<A: LazyValue>(self, nodata: A::Fill) -> Expr<Like<T, f64>>
    where
        T: Value<Present = A>,
    {
        self.then(Func::MissingShare(Some(nodata.into())))
    }

    /// The array as it is, whatever augmentations the loader has.
    pub fn unaugmented(self) -> Self
    where
        T::Present: LazyValue,
    {
        self.then(Func::Unaugmented)
    }

    /// The array itself and not its elements, for a [`Function`](super::Function), `apply` or `values`.
    ///
    /// ```
    /// use patchframe::ndarray::Array1;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip { audio: Lazy<f32, Time> }
    ///
    /// let clips = Dataset::from_rows([Clip { audio: Lazy::from_array(Array1::zeros(8)) }])?;
    /// let types = clips.column(|c| c.audio.unread().try_apply(|it| Ok(it.0.info()?.dtype().to_string())))?;
    /// assert_eq!(types, ["float32"]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn unread(self) -> Expr<Like<T, Unread>>
    where
        T::Present: LazyValue,
    {
        Expr::at(self.0)
    }

    /// The same array, read into memory. It keeps its coordinates.
    pub fn materialized(self) -> Self
    where
        T::Present: LazyValue,
    {
        self.then(Func::Materialize)
    }
}
