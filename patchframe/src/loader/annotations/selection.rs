//! Selects the boxes or points of a dataset in a cell.

use super::padding::{PerLabel, stack};
use super::places::{Place, Reading, Shown};
use super::{Annotations, RowAnnotations};
use crate::dataset::Dataset;
use crate::dataset::cell::Contents;
use crate::deferred::signature_of;
use crate::dims::{Within, X, Y};
use crate::error::{Result, ensure, error};
use crate::expr::{Cols, Computed, Expr, Func, Origin, Selection, SelfContained, arena, with_cols};
use crate::schema::internal::{BatchReader, RowReader, Slot, Stacker, for_each_row};
use crate::schema::{ArrayValue, Column, Kind, Schema};
use crate::source::Role;
use crate::util::sealed::{Seal, Sealed};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// What is read of each label beside its place: a number, a `bool` or an enum, a tuple of them, or
/// `()`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read beside boxes or points",
    note = "choose a number, a `bool` or an enum, a tuple of them, or `()`"
)]
pub trait LabelValues {
    /// Those of one row's labels.
    type Row: PerLabel;
    #[doc(hidden)]
    const SEAL: Seal;

    #[doc(hidden)]
    fn value_slots(self, out: &mut Vec<Slot>);
    #[doc(hidden)]
    fn stack_values(labels: &mut BatchReader<'_>) -> Result<Self::Row>;
}

impl LabelValues for () {
    type Row = ();
    const SEAL: Seal = Seal(());

    fn value_slots(self, _: &mut Vec<Slot>) {}

    fn stack_values(_: &mut BatchReader<'_>) -> Result {
        Ok(())
    }
}

impl<F: Selection<Batch: PerLabel>> LabelValues for F {
    type Row = F::Batch;
    const SEAL: Seal = Seal(());

    fn value_slots(self, out: &mut Vec<Slot>) {
        self.slots(out);
    }

    fn stack_values(labels: &mut BatchReader<'_>) -> Result<F::Batch> {
        F::stack(labels)
    }
}

/// Labels of `N` coordinates each, as [`boxes`](Expr::boxes) and [`points`](Expr::points) select
/// them. They batch as [`Annotations`].
#[must_use]
pub struct Placed<V, const N: usize> {
    labels: Slot,
    array: Slot,
    least_share: f64,
    values: PhantomData<V>,
}

impl<R: Schema> Expr<Dataset<R>> {
    /// A box for each row of the dataset, in the pixels of `array` as the loader delivers it.
    ///
    /// `label` gives a box's [`Place`] in the array's file, and further values such as its class.
    /// The boxes follow the array's slices, steps and augmentations, so give the same expression
    /// that the batch reads. What leaves the view is cut, and a box is dropped if nothing is left.
    /// Only the array's header is read.
    ///
    /// ```
    /// use patchframe::ndarray::{Array3, array};
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Scene { id: u8, image: Lazy<u8, (Band, Y, X)> }
    /// #[derive(Schema)]
    /// struct Tree { scene: u8, bbox: Slice<(Y, X)>, class: i64 }
    ///
    /// let scenes = Dataset::from_rows([Scene { id: 0, image: Lazy::from_array(Array3::zeros((3, 8, 8))) }])?;
    /// let trees = Dataset::from_rows([Tree { scene: 0, bbox: Slice::new((Y(1)..Y(3), X(0)..X(2)))?, class: 5 }])?;
    /// let (_images, boxes) = scenes.attach(&trees, |scene, tree| scene.id.eq(tree.scene))?.column(|c| {
    ///     let image = c.image.flip(X);
    ///     (image, c.attached.boxes(image, |tree| (tree.bbox, tree.class)))
    /// })?;
    /// assert_eq!((boxes.coordinates, boxes.values), (array![[[6.0, 1.0, 8.0, 3.0]]], array![[5]]));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn boxes<A: ArrayValue, P: Place<4>, V: LabelValues>(
        self,
        array: Expr<A>,
        label: impl FnOnce(Cols<R>) -> (P, V) + SelfContained,
    ) -> Placed<V, 4>
    where
        (Y, X): Within<A::Dims>,
    {
        self.placed("boxes", array.0, label)
    }

    /// Like [`boxes`](Self::boxes), for points: `|p| ((p.y, p.x), p.class)`.
    ///
    /// Every point keeps its place among those of its row. One that is null, not finite or out of
    /// view is not `visible`, and lies at 0, 0. An integer stands for the centre of that pixel.
    pub fn points<A: ArrayValue, P: Place<2>, V: LabelValues>(
        self,
        array: Expr<A>,
        label: impl FnOnce(Cols<R>) -> (P, V) + SelfContained,
    ) -> Placed<V, 2>
    where
        (Y, X): Within<A::Dims>,
    {
        self.placed("points", array.0, label)
    }

    fn placed<P: Place<N>, V: LabelValues, const N: usize>(
        self,
        name: &'static str,
        array: Slot,
        label: impl FnOnce(Cols<R>) -> (P, V),
    ) -> Placed<V, N> {
        let finish = |(place, values): (P, V)| {
            let mut slots = place.slots();
            let place_nodes = slots.len();
            values.value_slots(&mut slots);
            Ok(Reading { nodes: arena::nodes(&slots)?, place_nodes })
        };
        let function = || {
            let signature = signature_of(&arena::node(self.0)?)?;
            signature.check::<R>()?;
            let reading = with_cols::<R, _, _>(&signature.fields, label, finish)?;
            let body = Arc::new(move |cells: &[Column], _| reading.of_cells(&cells[0]));
            Ok(Func::Computed(Computed {
                code: None,
                origin: Origin::Named(name),
                kind: Kind::Dataset(None),
                body,
            }))
        };
        Placed {
            labels: arena::call(function(), &[self.0]),
            array,
            least_share: 0.0,
            values: PhantomData,
        }
    }
}

impl<V> Placed<V, 4> {
    /// Drops a box of which less than this share of the area is in view, from 0 to 1.
    pub fn at_least(self, share: f64) -> Self {
        Self { least_share: share, ..self }
    }
}

impl<V: LabelValues, const N: usize> Placed<V, N> {
    fn row(
        [labels, share, array]: &[Column; 3],
        row: usize,
        stacker: &mut Stacker,
    ) -> Result<RowAnnotations<V::Row>> {
        let labels =
            Contents::at(labels, row)?.ok_or_else(|| error!(Null, "the dataset is null"))?;
        let Shown { coordinates, visible, values } =
            Shown::of(&labels, &array.get(row)?, N, share.get(row)?)?;
        let values = V::stack_values(&mut BatchReader::new(&[], &values, stacker))?;
        Ok(RowAnnotations { coordinates, visible, values })
    }
}

impl<V, const N: usize> Sealed for Placed<V, N> {}

impl<V: LabelValues, const N: usize> Selection for Placed<V, N> {
    type Loaded = RowAnnotations<V::Row>;
    type Batch = Annotations<<V::Row as PerLabel>::Padded>;

    // The array is a column of its own, so that the loader augments it with the others.
    fn slots(self, out: &mut Vec<Slot>) {
        let share = self.least_share;
        let constant = || {
            ensure!(
                (0.0..=1.0).contains(&share),
                InvalidArgument,
                "a share is from 0 to 1, not {share}"
            );
            Ok(Func::Literal(Column::of([share])?))
        };
        // Its values are never computed, so no step need refuse to interpolate them.
        let array = arena::call(Ok(Func::Declare(Role::Quantities)), &[self.array]);
        let array = arena::call(Ok(Func::Unread), &[array]);
        out.extend([self.labels, arena::call(constant(), &[]), array]);
    }

    fn load(row: &mut RowReader<'_>) -> Result<Self::Loaded> {
        let mut next = || row.next(|column, _| Ok(column.clone()));
        let (labels, share) = (next()?, next()?);
        row.next(|array, at| {
            Self::row(&[labels, share, array.clone()], at, &mut Stacker::default())
        })
    }

    fn stack(batch: &mut BatchReader<'_>) -> Result<Self::Batch> {
        let mut next = || batch.next(|column, _| Ok(column.clone()));
        let (labels, share) = (next()?, next()?);
        batch.next(|array, stacker| {
            let columns = [labels, share, array.clone()];
            stack(for_each_row(array, |row| Self::row(&columns, row, stacker))?, N)
        })
    }
}

impl<V, const N: usize> fmt::Debug for Placed<V, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Placed").finish_non_exhaustive()
    }
}
