//! Array cells that are read only when asked.

use super::item_info::rank_of;
use super::{AnyLazy, ArrayInfo, ItemInfo, OutOfBounds, ReadContext};
use crate::array::{AnyArray, Element, Target, zeroed};
use crate::dims::{Axes, Bounds, Coordinate, Dims, Rate, Slice, Within};
use crate::error::{Error, Result};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

/// The in-memory form of a [`Lazy<T, D>`].
pub type Loaded<T, D> = ndarray::Array<T, <D as Dims>::Rank>;
/// Several [`Loaded`] arrays stacked along a new first axis.
pub type Stacked<T, D> = ndarray::Array<T, <<D as Dims>::Rank as ndarray::Dimension>::Larger>;

/// A source, an item in it, and the part of that item in view. Cheap to clone.
///
/// Slices are absolute and compose by intersection, so repeating one changes nothing.
///
/// ```
/// use patchframe::ndarray::{Array1, array};
/// use patchframe::prelude::*;
/// use patchframe::source::OutOfBounds;
///
/// let x = Lazy::<i32, Time>::from_array(Array1::from_iter(0..10));
/// assert_eq!(x.slice(Time(2)..Time(8))?.slice(Time(5)..)?.load()?, array![5, 6, 7]);
///
/// let past_the_end = x.slice(Time(8)..Time(12))?;
/// assert!(past_the_end.load().is_err());
/// assert_eq!(past_the_end.out_of_bounds(OutOfBounds::Pad).fill(-1).load()?, array![8, 9, -1, -1]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub struct Lazy<T: Element, D: Dims>(pub(crate) AnyLazy, PhantomData<(T, D)>);

impl<T: Element, D: Dims> Lazy<T, D> {
    /// The type is checked against the header when the cell is read.
    pub(crate) fn assume(cell: AnyLazy) -> Self {
        Self(cell, PhantomData)
    }

    /// Wraps an array that is already in memory.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.load()?, array![[1, 2, 3], [4, 5, 6]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn from_array(array: Loaded<T, D>) -> Self {
        let dims = D::axes().into_iter().map(|axis| axis.dim);
        let info = ArrayInfo::new(dims, array.shape(), T::DTYPE);
        Self::assume(AnyLazy::in_memory(AnyArray::from(array), info))
    }

    /// Like [`from_array`](Self::from_array), with so many `samples` to one `unit`.
    ///
    /// ```
    /// use patchframe::formats::Audio;
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let sound = Audio::from_array_with_rate(array![[0.0, 0.5, 1.0]], 2, Seconds)?;
    /// assert_eq!(sound.slice(Seconds(1.0)..)?.load()?, array![[1.0]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the rate is not positive.
    pub fn from_array_with_rate<C, R>(
        array: Loaded<T, D>,
        samples: R,
        unit: fn(C::Number) -> C,
    ) -> Result<Self>
    where
        C: Coordinate + Within<D>,
        R: TryInto<Rate, Error: Into<Error>>,
    {
        let info = ItemInfo::<D>::new(array.raw_dim()).rate(samples, unit)?.0;
        let info = ArrayInfo { dtype: T::DTYPE, ..info };
        Ok(Self::assume(AnyLazy::in_memory(AnyArray::from(array), info)))
    }

    /// The header of the whole item, whatever part is in view.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// let column = image.slice(X(0)..X(1))?;
    /// assert_eq!((column.info()?.shape(), column.view_info()?.shape()), (&[2, 3][..], &[2, 1][..]));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the item cannot be opened, or is not of this element type and these dimensions.
    pub fn info(&self) -> Result<&ArrayInfo> {
        self.0.check(T::DTYPE, &D::axes())?;
        self.0.info()
    }

    /// The header of the part in view, as if that were an array of its own: its shape, rates,
    /// start time and geotransform.
    ///
    /// # Errors
    /// As for [`shape`](Self::shape).
    pub fn view_info(&self) -> Result<ArrayInfo> {
        self.info()?;
        self.0.view_info()
    }

    /// The shape that [`load`](Self::load) gives.
    ///
    /// # Errors
    /// As for [`info`](Self::info), or if the view leaves the item or needs a rate that it lacks.
    pub fn shape(&self) -> Result<D::Rank> {
        self.info()?;
        Ok(rank_of::<D>(&self.0.resolve()?.shape))
    }

    /// The samples in a second of the view, which a step lowers. `None` if the item states no rate.
    ///
    /// # Errors
    /// If the item cannot be opened, or the view does not suit it.
    pub fn sample_rate(&self) -> Result<Option<Rate>> {
        self.0.sample_rate()
    }

    /// Reads the part in view.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.slice(Y(1)..)?.load()?, array![[4, 5, 6]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`shape`](Self::shape), or if the data is damaged.
    pub fn load(&self) -> Result<Loaded<T, D>> {
        self.info()?;
        let resolved = self.0.resolve()?;
        let mut array = zeroed(&resolved.shape).map_err(|error| self.0.item.with_context(error))?;
        T::write_bytes(array.as_slice_mut().expect("a new array is contiguous"), &mut |bytes| {
            let mut out = Target::new(bytes, &resolved.shape, T::DTYPE);
            self.0.read_into(&resolved, &mut out, &ReadContext::default())
        })?;
        Ok(array)
    }

    /// The part in view, in samples.
    ///
    /// # Errors
    /// As for [`shape`](Self::shape).
    pub fn extent(&self) -> Result<Slice<D>> {
        self.extent_over()
    }

    /// The part in view along one axis, in that axis's unit: `audio.extent_in(Seconds)`.
    ///
    /// # Errors
    /// As for [`shape`](Self::shape), or if the item has no rate for the unit.
    pub fn extent_in<C: Coordinate + Within<D>>(&self, _: fn(C::Number) -> C) -> Result<Slice<C>> {
        self.extent_over()
    }

    fn extent_over<A: Axes>(&self) -> Result<Slice<A>> {
        self.info()?;
        let mut spans = A::WHOLE;
        for (span, axis) in spans.as_mut().iter_mut().zip(A::axes()) {
            *span = self.0.extent_along(&axis)?;
        }
        Ok(Slice(spans, ()))
    }

    /// Along each dimension of what is loaded, the part that is data and not padding.
    ///
    /// # Errors
    /// As for [`shape`](Self::shape).
    pub fn real_part(&self) -> Result<Vec<Range<usize>>> {
        self.0.real_part()
    }

    /// Intersects the view with `bounds`, given in the item's coordinates. Opens nothing.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.slice((Y(0)..Y(1), X(1)..))?.load()?, array![[2, 3]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a range is reversed, or a bound is not finite.
    pub fn slice(&self, bounds: impl Bounds<Axes: Within<D>>) -> Result<Self> {
        self.0.slice(&Slice::new(bounds)?.erase()).map(Self::assume)
    }

    /// Like [`slice`](Self::slice), but `bounds` count elements from the start of the view.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// assert_eq!(image.slice(X(1)..)?.slice_relative(X(1)..X(2))?.load()?, array![[3], [6]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// Also if the item cannot be opened, or `bounds` leave the view.
    pub fn slice_relative(&self, bounds: impl Bounds<Axes: Within<D>>) -> Result<Self> {
        self.0.slice_relative(&Slice::new(bounds)?.erase()).map(Self::assume)
    }

    /// Lets an array be read as it is, although its row has a window that does not cut it.
    #[must_use]
    pub fn uncut(&self) -> Self {
        Self::assume(self.0.uncut())
    }

    /// Says what happens if the view leaves the item.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    /// let edge = image.slice(X(2)..X(4))?;
    /// assert!(edge.load().is_err());
    /// assert_eq!(edge.out_of_bounds(OutOfBounds::Pad).fill(9).load()?, array![[3, 9], [6, 9]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[must_use]
    pub fn out_of_bounds(&self, outside: OutOfBounds) -> Self {
        Self::assume(self.0.out_of_bounds(outside))
    }

    /// Pads with `value` instead of zero, and reads it in gaps.
    #[must_use]
    pub fn fill(&self, value: T) -> Self {
        Self::assume(self.0.fill(value))
    }

    /// The same lazy array, with its element type and dimensions known only at run time.
    pub fn erase(&self) -> AnyLazy {
        self.0.clone()
    }
}

impl<T: Element, D: Dims> Clone for Lazy<T, D> {
    fn clone(&self) -> Self {
        Self::assume(self.0.clone())
    }
}

impl<T: Element, D: Dims> fmt::Debug for Lazy<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
