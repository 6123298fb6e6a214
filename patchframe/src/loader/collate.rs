//! Takes a row out of a batch for a transform, and stacks what the transform returns.

use super::Padded;
use crate::array::{Element, Shape, describe_shape};
use crate::error::{Result, error};
use crate::schema::internal::{BatchReader, Buffers, Stacker};
use crate::schema::{Column, Value};
use crate::util::sealed::{Seal, for_tuples};
use ndarray::{Array, Array1, ArrayViewMutD, Axis, Dimension, Ix2, Ix3, Ix4, Ix5, Ix6, Slice};

/// A batch that can be taken apart: an array, a list, a [`Padded`] or a tuple of them. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an array, a list or a tuple of them",
    note = "choose the batch's fields as a tuple: `|c| (c.image, c.class)`"
)]
pub trait Unstack: Sized {
    /// One row of it.
    type Row;
    #[doc(hidden)]
    const SEAL: Seal;

    #[doc(hidden)]
    fn into_only_row(self) -> Self::Row;
    /// Keeps the first `len` elements along an axis.
    #[doc(hidden)]
    fn truncate_axis(&mut self, _axis: usize, _len: usize) {}
    #[doc(hidden)]
    fn recycle(self, _buffers: &Buffers, _most: usize) {}
}

impl<T> Unstack for Vec<T> {
    type Row = T;
    const SEAL: Seal = Seal(());

    fn into_only_row(mut self) -> T {
        self.swap_remove(0)
    }
}

impl<T: Element> Unstack for Array1<T> {
    type Row = T;
    const SEAL: Seal = Seal(());

    fn into_only_row(self) -> T {
        self[0]
    }
}

macro_rules! unstack_arrays {
    ($($rank:ty),*) => {$(
        impl<T: Element> Unstack for Array<T, $rank> {
            type Row = Array<T, <$rank as Dimension>::Smaller>;
            const SEAL: Seal = Seal(());

            fn into_only_row(self) -> Self::Row {
                self.index_axis_move(Axis(0), 0)
            }

            fn truncate_axis(&mut self, axis: usize, len: usize) {
                if len < self.len_of(Axis(axis)) {
                    *self = self.slice_axis(Axis(axis), Slice::from(..len)).as_standard_layout().into_owned();
                }
            }

            fn recycle(self, buffers: &Buffers, most: usize) {
                buffers.keep(self.into_raw_vec_and_offset().0, most);
            }
        }
    )*};
}
unstack_arrays!(Ix2, Ix3, Ix4, Ix5, Ix6);

impl<A: Unstack> Unstack for Padded<A> {
    type Row = A::Row;
    const SEAL: Seal = Seal(());

    fn into_only_row(mut self) -> A::Row {
        self.values.truncate_axis(self.axis, self.lengths[0]);
        self.values.into_only_row()
    }

    fn recycle(self, buffers: &Buffers, most: usize) {
        self.values.recycle(buffers, most);
    }
}

/// What a transform can return: an array, any [`Value`], a [`PadLast`], a [`Listed`] or a tuple of
/// them. Sealed.
#[diagnostic::on_unimplemented(
    message = "rows of `{Self}` cannot be stacked",
    note = "wrap it in `Listed` to get a `Vec`"
)]
pub trait Collate: Sized {
    /// Many of them, stacked.
    type Batch: Send + 'static;

    #[doc(hidden)]
    fn collate(rows: Vec<Self>, stacker: &mut Stacker) -> Result<Self::Batch>;
}

/// A transform's result that is gathered in a `Vec`, not stacked.
#[derive(Clone, Debug, PartialEq)]
pub struct Listed<T>(pub T);

/// A transform's array that is padded with zeros along its last axis, to give a [`Padded`].
#[derive(Clone, Debug, PartialEq)]
pub struct PadLast<A>(pub A);

#[diagnostic::do_not_recommend]
impl<T: Value> Collate for T {
    type Batch = T::Batch;

    fn collate(rows: Vec<T>, stacker: &mut Stacker) -> Result<T::Batch> {
        // The row's crops are behind it.
        stacker.shortfalls.clear();
        BatchReader::new(&[], &[Column::of(rows)?], stacker).take::<T>()
    }
}

impl<T: Send + 'static> Collate for Listed<T> {
    type Batch = Vec<T>;

    fn collate(rows: Vec<Self>, _: &mut Stacker) -> Result<Vec<T>> {
        Ok(rows.into_iter().map(|row| row.0).collect())
    }
}

impl<T: Element, D: Dimension + 'static> Collate for Array<T, D> {
    type Batch = Array<T, D::Larger>;

    fn collate(rows: Vec<Self>, stacker: &mut Stacker) -> Result<Self::Batch> {
        stack(&rows, false, stacker)
    }
}

impl<T: Element, D: Dimension + 'static> Collate for PadLast<Array<T, D>> {
    type Batch = Padded<Array<T, D::Larger>>;

    fn collate(rows: Vec<Self>, stacker: &mut Stacker) -> Result<Self::Batch> {
        let rows: Vec<_> = rows.into_iter().map(|row| row.0).collect();
        let lengths = rows.iter().map(|row| row.shape().last().map_or(1, |&len| len)).collect();
        let values = stack(&rows, true, stacker)?;
        Ok(Padded { axis: values.ndim() - 1, values, lengths, starts: Array1::zeros(rows.len()) })
    }
}

fn stack<T: Element, D: Dimension>(
    rows: &[Array<T, D>],
    pad_last: bool,
    stacker: &Stacker,
) -> Result<Array<T, D::Larger>> {
    let empty = || Shape::from_elem(0, D::NDIM.unwrap_or(0));
    let mut shape = rows.first().map_or_else(empty, |first| first.shape().into());
    let fixed = shape.len().saturating_sub(pad_last.into());
    for (at, row) in rows.iter().enumerate() {
        if row.ndim() != shape.len() || row.shape()[..fixed] != shape[..fixed] {
            let (found, first) = (describe_shape(row.shape()), describe_shape(rows[0].shape()));
            let unequal = error!(
                Shape,
                "the transform gave an array of {found}, but of {first} for the batch's first row; \
                 wrap it in `PadLast` or `Listed`"
            );
            return Err(unequal.at_position(at));
        }
        shape.iter_mut().zip(row.shape()).for_each(|(longest, &len)| *longest = len.max(*longest));
    }
    let batch = stacker.buffers.stack(rows.len(), &shape, |at, slot| {
        let row = rows[at].view().into_dyn();
        if row.len() < slot.len() {
            slot.fill(T::default());
        }
        let mut out = ArrayViewMutD::from_shape(&shape[..], slot)?;
        out.slice_each_axis_mut(|axis| Slice::from(..row.len_of(axis.axis))).assign(&row);
        Ok(())
    });
    Ok(batch?.into_dimensionality()?)
}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        impl<$($t: Unstack),*> Unstack for ($($t,)*) {
            type Row = ($($t::Row,)*);
            const SEAL: Seal = Seal(());

            fn into_only_row(self) -> Self::Row {
                ($(self.$i.into_only_row(),)*)
            }

            fn recycle(self, buffers: &Buffers, most: usize) {
                $(self.$i.recycle(buffers, most);)*
            }
        }

        impl<$($t: Collate),*> Collate for ($($t,)*) {
            type Batch = ($($t::Batch,)*);

            fn collate(rows: Vec<Self>, stacker: &mut Stacker) -> Result<Self::Batch> {
                let fields: ($(Vec<$t>,)*) = rows.into_iter().collect();
                Ok(($($t::collate(fields.$i, stacker)?,)*))
            }
        }
    };
}
for_tuples!(tuple);
