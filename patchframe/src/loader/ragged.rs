//! Array fields whose rows may differ in shape, because they are padded or listed.

use crate::array::Element;
use crate::dims::{Axes, Dimension, Dims, Within};
use crate::error::Result;
use crate::expr::{Expr, Func, LazyValue, Selection};
use crate::schema::internal::{BatchReader, RowReader, Slot, for_each_row};
use crate::schema::{ArrayValue, Value};
use crate::source::derived::AnyStep;
use crate::source::{AnyLazy, Loaded, Stacked};
use crate::transform::holder::{Operand, TakesExpr};
use crate::transform::{Holder, LazyArray};
use crate::util::debug::opaque_debug;
use crate::util::sealed::{Seal, Sealed};
use ndarray::Array1;
use std::marker::PhantomData;

/// An array field of type `A` that is [`padded`](Expr::padded) or [`listed`](Expr::listed). Steps
/// may follow, and are applied before that.
#[must_use]
pub struct Ragged<A, How>(Expr<A>, PhantomData<How>);
opaque_debug!(Ragged<A, How>);

/// Arrays batch as a [`Padded`], along the dimension `D`.
#[derive(Debug)]
pub struct AsPadded<D>(PhantomData<D>);
/// Arrays batch as a `Vec`.
#[derive(Debug)]
pub enum AsList {}

/// Arrays of unequal length, stacked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Padded<A> {
    /// The arrays, each padded at its end.
    pub values: A,
    /// Where each one's data ends. The padding of a window that passes its array's end is not data.
    pub lengths: Array1<usize>,
    /// Where each one's data begins: at 0, unless a padded window begins before its array.
    pub starts: Array1<usize>,
    /// The padded axis of `values`.
    pub(crate) axis: usize,
}

impl<A: ArrayValue> Expr<A> {
    /// In a batch, pads each array at its end to the longest along one dimension.
    ///
    /// All padding along it, a window's own too, holds the array's `fill`, or else zero.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip {
    ///     samples: Lazy<i16, Time>,
    /// }
    ///
    /// let clips = [array![1, 2, 3], array![4]].map(|samples| Clip { samples: Lazy::from_array(samples) });
    /// let loader = Dataset::from_rows(clips)?.batches(2, |c| c.samples.convert::<f32>().padded(Time));
    /// let batch = loader.epoch(0).next().unwrap()?;
    /// assert_eq!(batch.values, array![[1.0, 2.0, 3.0], [4.0, 0.0, 0.0]]);
    /// assert_eq!(batch.lengths, array![3, 1]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "pad_sequence")]
    pub fn padded<D: Dimension>(self, _along: fn(i64) -> D) -> Ragged<A, AsPadded<D>> {
        Ragged(self, PhantomData)
    }

    /// In a batch, gives a `Vec` of arrays, which may differ in shape and rate.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// let arrays = traces.batches(8, |c| c.samples.listed()).epoch(0).next().unwrap()?;
    /// assert_eq!(arrays, [array![1, 2, 3, 4, 5, 6]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn listed(self) -> Ragged<A, AsList> {
        Ragged(self, PhantomData)
    }
}

impl<A: LazyValue, D> Ragged<A, AsPadded<D>> {
    /// Pads with this instead.
    pub fn fill(self, value: A::Fill) -> Self {
        Self(self.0.fill(value), PhantomData)
    }
}

impl<A: LazyArray, How> Holder for Ragged<A, How> {
    type Array = A;
    type With<B: LazyArray> = Ragged<B, How>;
    const SEAL: Seal = Seal(());

    fn derive<B: LazyArray>(
        &self,
        steps: Vec<Result<AnyStep>>,
        others: Vec<Operand>,
    ) -> Ragged<B, How> {
        Ragged(self.0.derive::<B>(steps, others), PhantomData)
    }
}

impl<A, How, W: crate::schema::Present> TakesExpr<W> for Ragged<A, How> {}
impl<A, How> Sealed for Ragged<A, How> {}

type Row<A> = Loaded<<A as ArrayValue>::Element, <A as ArrayValue>::Dims>;

impl<T: Element, E: Dims, A, D> Selection for Ragged<A, AsPadded<D>>
where
    A: ArrayValue<Element = T, Dims = E> + Value<Loaded = Row<A>>,
    D: Dimension + Within<E>,
{
    type Loaded = Loaded<T, E>;
    type Batch = Padded<Stacked<T, E>>;

    fn slots(self, out: &mut Vec<Slot>) {
        self.0.then::<A, _>(Func::Padded(D::NAME.into())).slots(out);
    }

    fn load(row: &mut RowReader<'_>) -> Result<Self::Loaded> {
        row.load::<A>()
    }

    fn stack(batch: &mut BatchReader<'_>) -> Result<Self::Batch> {
        let dims = <E as Axes>::axes();
        let axis = dims.iter().position(|axis| axis.dim == D::NAME).expect("`Within` has found it");
        let (values, data) = batch.next(|column, stacker| {
            let cells: Vec<AnyLazy> = for_each_row(column, |row| column.get(row))?;
            stacker.stack(&cells, &dims, Some(axis))
        })?;
        Ok(Padded {
            values: values.into_dimensionality()?,
            lengths: data.iter().map(|data| data.end).collect(),
            starts: data.iter().map(|data| data.start).collect(),
            axis: axis + 1,
        })
    }
}

impl<A: ArrayValue> Selection for Ragged<A, AsList> {
    type Loaded = A::Loaded;
    type Batch = Vec<A::Loaded>;

    fn slots(self, out: &mut Vec<Slot>) {
        self.0.slots(out);
    }

    fn load(row: &mut RowReader<'_>) -> Result<Self::Loaded> {
        row.load::<A>()
    }

    fn stack(batch: &mut BatchReader<'_>) -> Result<Self::Batch> {
        batch.next(|column, stacker| {
            column.require()?;
            for_each_row(column, |row| A::load_listed(column, row, stacker))
        })
    }
}
