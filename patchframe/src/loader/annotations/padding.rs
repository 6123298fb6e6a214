//! Stacks rows of boxes or points, and takes them apart again.

use super::{Annotations, RowAnnotations};
use crate::array::{Element, zeroed};
use crate::error::{Result, error};
use crate::loader::{Collate, Unstack};
use crate::schema::internal::Stacker;
use crate::util::sealed::{Seal, for_tuples};
use ndarray::{Array1, Array2, Array3, s};

/// Further values of one row's labels: an `Array1`, a tuple of them, or `()`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be padded beside boxes or points",
    note = "choose numbers, `bool`s or enums; for text, use `position_in(..).required()`"
)]
pub trait PerLabel: Sized + Send + 'static {
    /// Those of many rows.
    type Padded: Send + 'static;
    #[doc(hidden)]
    const SEAL: Seal;

    #[doc(hidden)]
    fn pad(rows: Vec<Self>, counts: &[usize]) -> Result<Self::Padded>;
}

fn most(counts: &[usize]) -> usize {
    counts.iter().copied().max().unwrap_or(0)
}

impl PerLabel for () {
    type Padded = ();
    const SEAL: Seal = Seal(());

    fn pad(_: Vec<()>, _: &[usize]) -> Result {
        Ok(())
    }
}

impl<T: Element> PerLabel for Array1<T> {
    type Padded = Array2<T>;
    const SEAL: Seal = Seal(());

    fn pad(rows: Vec<Self>, counts: &[usize]) -> Result<Array2<T>> {
        let mut padded: Array2<T> = zeroed(&[rows.len(), most(counts)])?;
        for (at, (row, &count)) in rows.iter().zip(counts).enumerate() {
            if row.len() != count {
                let unequal = error!(Shape, "there are {} values for {count} labels", row.len());
                return Err(unequal.at_position(at));
            }
            padded.slice_mut(s![at, ..count]).assign(row);
        }
        Ok(padded)
    }
}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        impl<$($t: PerLabel),*> PerLabel for ($($t,)*) {
            type Padded = ($($t::Padded,)*);
            const SEAL: Seal = Seal(());

            fn pad(rows: Vec<Self>, counts: &[usize]) -> Result<Self::Padded> {
                let fields: ($(Vec<$t>,)*) = rows.into_iter().collect();
                Ok(($($t::pad(fields.$i, counts)?,)*))
            }
        }
    };
}
for_tuples!(tuple);

/// `width` is the number of coordinates of each label.
pub fn stack<V: PerLabel>(
    rows: Vec<RowAnnotations<V>>,
    width: usize,
) -> Result<Annotations<V::Padded>> {
    let counts: Vec<_> = rows.iter().map(|row| row.coordinates.nrows()).collect();
    let mut coordinates: Array3<f32> = zeroed(&[rows.len(), most(&counts), width])?;
    for (at, row) in rows.iter().enumerate() {
        let (count, found) = row.coordinates.dim();
        if found != width {
            let unequal = error!(
                Shape,
                "labels have {found} coordinates here, and {width} in the batch's first row"
            );
            return Err(unequal.at_position(at));
        }
        coordinates.slice_mut(s![at, ..count, ..]).assign(&row.coordinates);
    }
    let rest = rows.into_iter().map(|row| (row.visible, row.values)).collect();
    let (visible, values) = <(Array1<bool>, V)>::pad(rest, &counts)?;
    Ok(Annotations { coordinates, visible, values, counts: counts.into() })
}

impl<V: PerLabel> Collate for RowAnnotations<V> {
    type Batch = Annotations<V::Padded>;

    fn collate(rows: Vec<Self>, _: &mut Stacker) -> Result<Self::Batch> {
        let width = rows.first().map_or(0, |first| first.coordinates.ncols());
        stack(rows, width)
    }
}

// A batch of one row has no padding.
impl<V: Unstack> Unstack for Annotations<V> {
    type Row = RowAnnotations<V::Row>;
    const SEAL: Seal = Seal(());

    fn into_only_row(self) -> Self::Row {
        let (coordinates, visible, values) =
            (self.coordinates, self.visible, self.values).into_only_row();
        RowAnnotations { coordinates, visible, values }
    }
}

impl Unstack for () {
    type Row = ();
    const SEAL: Seal = Seal(());

    fn into_only_row(self) {}
}
