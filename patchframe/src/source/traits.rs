//! The trait that a new format implements.

use super::adapter::Adapter;
use super::{Capability, ItemInfo, ItemName, Lazy, Loaded, Reader};
use crate::array::{Element, Run, Runs};
use crate::dims::{Dimension, Dims, Within};
use crate::error::{Result, bail};
use ndarray::{ArrayView, ArrayViewMut};
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

/// A reader of arrays. The value itself is the recipe for reopening it.
///
/// Write [`info`](Self::info) and [`read_full`](Self::read_full) and, if the format allows,
/// [`read_partial`](Self::read_partial). The library checks dimensions and bounds, converts units,
/// pads, caches and names the item in errors.
///
/// ```
/// use patchframe::ndarray::{Array1, array};
/// use patchframe::prelude::*;
/// use patchframe::source::{Handle, ItemInfo, Runtime};
///
/// /// Item `n` counts from 0 to `n`, ten samples a second.
/// struct Ramp;
///
/// impl Source for Ramp {
///     const NAME: &str = "example.ramp";
///     type Capability = Runtime;
///     type Item = u32;
///     type Element = u32;
///     type Dims = Time;
///
///     fn info(&self, n: &u32) -> Result<ItemInfo<Time>> {
///         ItemInfo::new(*n as usize).rate(10, Seconds)
///     }
///
///     fn read_full(&self, n: &u32) -> Result<Array1<u32>> {
///         Ok((0..*n).collect())
///     }
/// }
///
/// let ramp = Handle::new(Ramp)?.item(100_u32);
/// assert_eq!(ramp.slice(Seconds(0.2)..Seconds(0.5))?.load()?, array![2, 3, 4]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait Source: Sized + Send + Sync + 'static {
    /// Identifies this kind of source in saved files.
    const NAME: &'static str;
    /// Whether there is a [`read_partial`](Self::read_partial). It is called only if so.
    const PARTIAL_READ: bool = false;
    /// Whether `read_partial` follows [`Region::step`]. If not, it is only given steps of 1.
    const STEPPED_READ: bool = false;
    /// [`Runtime`](super::Runtime), [`Reopenable`](super::Reopenable) or
    /// [`Portable`](super::Portable).
    type Capability: Capability<Self>;
    /// What names an item: a path, a string or an integer.
    type Item: ItemName;
    /// The element of its arrays.
    type Element: Element;
    /// The layout of its arrays.
    type Dims: Dims;

    /// An item's shape, rates and chunks, without reading samples. It is asked for once.
    ///
    /// # Errors
    /// If the item cannot be opened. The library names the item.
    fn info(&self, item: &Self::Item) -> Result<ItemInfo<Self::Dims>>;

    /// A whole item.
    ///
    /// # Errors
    /// If it cannot be read.
    fn read_full(&self, item: &Self::Item) -> Result<ArrayOf<Self>>;

    /// Fills `out` with `region`, which is in bounds, not empty and of the same shape.
    ///
    /// # Errors
    /// If it cannot be read. `out` is then thrown away.
    #[allow(unused_variables)]
    fn read_partial(
        &self,
        item: &Self::Item,
        region: &Region<Self::Dims>,
        out: Buffer<'_, Self>,
    ) -> Result {
        bail!(Unsupported, "the source `{}` has no `read_partial`", Self::NAME)
    }

    /// Built-in formats keep their parsed header in a reader of their own.
    #[doc(hidden)]
    fn reader(self: Arc<Self>, item: Self::Item) -> Result<Box<dyn Reader>> {
        Ok(Box::new(Adapter::open(self, item)?))
    }
}

/// An array as the source `S` returns it.
pub type ArrayOf<S> = Loaded<<S as Source>::Element, <S as Source>::Dims>;
/// The caller's memory, often one slot of a batch. It may be strided.
pub type Buffer<'a, S> =
    ArrayViewMut<'a, <S as Source>::Element, <<S as Source>::Dims as Dims>::Rank>;
/// A lazy array that reads from the source `S`.
pub type LazyOf<S> = Lazy<<S as Source>::Element, <S as Source>::Dims>;

/// A slice resolved to samples: what [`Source::read_partial`] is asked for.
pub struct Region<D>(pub(crate) Runs, PhantomData<fn() -> D>);

impl<D: Dims> Region<D> {
    pub(crate) fn new(runs: &[Run]) -> Self {
        Self(runs.into(), PhantomData)
    }

    fn run<A: Dimension>(&self) -> Run {
        let axis = D::axes().iter().position(|axis| axis.dim == A::NAME);
        self.0[axis.expect("`Within` has found the dimension")]
    }

    /// From the first sample wanted along one dimension to just past the last.
    pub fn range<A: Dimension + Within<D>>(&self, _along: fn(i64) -> A) -> Range<usize> {
        self.run::<A>().bounds()
    }

    /// The distance between the samples wanted along one dimension.
    pub fn step<A: Dimension + Within<D>>(&self, _along: fn(i64) -> A) -> usize {
        self.run::<A>().step
    }

    /// This region of a whole item.
    pub fn of<'a, T>(&self, mut item: ArrayView<'a, T, D::Rank>) -> ArrayView<'a, T, D::Rank> {
        item.slice_each_axis_inplace(|axis| {
            let run = self.0[axis.axis.index()];
            ndarray::Slice::from(run.bounds()).step_by(run.step as isize)
        });
        item
    }
}

impl<D> fmt::Debug for Region<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|run| (run.bounds(), run.step))).finish()
    }
}
