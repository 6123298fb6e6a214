//! The classes of a row, as ones among zeros.

use crate::array::zeroed;
use crate::dims::{Axis, Coordinate, Time};
use crate::error::Result;
use crate::expr::{Expr, Func, Selection, arena};
use crate::schema::internal::{BatchReader, RowReader, Slot, for_each_row};
use crate::schema::{Column, Kind};
use crate::source::{AnyLazy, Role};
use crate::transform::frames::{Drawing, Timeline, check_class};
use crate::util::debug::opaque_debug;
use crate::util::sealed::Sealed;
use ndarray::{Array1, Array2, ArrayViewMut1};
use std::marker::PhantomData;

/// What `multi_hot` selects. It batches as `[rows, classes]` of `f32`. `C` is the unit of its events.
#[must_use]
pub struct MultiHot<C = Time> {
    /// A list of classes or, beside an array, of the numbers of events.
    lists: Slot,
    classes: usize,
    array: Option<Slot>,
    unit: PhantomData<C>,
}
opaque_debug!(MultiHot<C>);

impl Expr<Vec<i64>> {
    /// 1 for each of `classes` that is in the list, for labels that hold for the whole row. A
    /// number outside `0..classes` is an error. [`Vocabulary`](super::Vocabulary) has an example.
    pub fn multi_hot(self, classes: usize) -> MultiHot {
        MultiHot::new(self.0, classes, None)
    }
}

impl<C: Coordinate> MultiHot<C> {
    pub(super) fn new(lists: Slot, classes: usize, array: Option<Slot>) -> Self {
        Self { lists, classes, array, unit: PhantomData }
    }

    fn mark(lists: &Column, array: &Column, row: usize, mut out: ArrayViewMut1<f32>) -> Result {
        let mut numbers: Vec<i64> = lists.get(row)?;
        if let Kind::Array(_) = array.kind {
            let (array, axis): (AnyLazy, _) = (array.get(row)?, Axis::of::<C>());
            array.check_cut()?;
            let shown = || -> Result<Vec<i64>> {
                let (line, mut classes) = (Timeline::of(&array)?, Vec::new());
                for &event in numbers.as_chunks().0 {
                    classes.extend(line.shows(&axis, event)?.then_some(event[2]));
                }
                Ok(classes)
            };
            numbers = shown().map_err(|error| array.item.with_context(error))?;
        }
        for class in numbers {
            let class = check_class(class, out.len())?;
            out[class] = 1.0;
        }
        Ok(())
    }
}

impl<C> Sealed for MultiHot<C> {}

impl<C: Coordinate> Selection for MultiHot<C> {
    type Loaded = Array1<f32>;
    type Batch = Array2<f32>;

    // The array is a column of its own, so that the loader augments it with the others.
    fn slots(self, out: &mut Vec<Slot>) {
        let classes = self.classes;
        let count =
            Drawing::MultiHot { classes }.check().and_then(|()| Column::of([classes as u64]));
        let count = arena::call(count.map(Func::Literal), &[]);
        // Its values are never computed, so no step need refuse to interpolate them.
        let array = self.array.map(|it| arena::call(Ok(Func::Declare(Role::Quantities)), &[it]));
        let array = array.map(|array| arena::call(Ok(Func::Unread), &[array]));
        out.extend([self.lists, count, array.unwrap_or(self.lists)]);
    }

    fn load(row: &mut RowReader<'_>) -> Result<Array1<f32>> {
        let lists = row.next(|column, _| Ok(column.clone()))?;
        let classes = row.next(|column, at| column.get::<u64>(at))?;
        row.next(|array, at| {
            let mut out: Array1<f32> = zeroed(&[classes as usize])?;
            Self::mark(&lists, array, at, out.view_mut()).map(|()| out)
        })
    }

    fn stack(batch: &mut BatchReader<'_>) -> Result<Array2<f32>> {
        let mut next = || batch.next(|column, _| Ok(column.clone()));
        let (lists, count) = (next()?, next()?);
        let classes = if count.len() == 0 { 0 } else { count.get::<u64>(0)? };
        batch.next(|array, _| {
            let mut out: Array2<f32> = zeroed(&[lists.len(), classes as usize])?;
            for_each_row::<(), ()>(array, |row| Self::mark(&lists, array, row, out.row_mut(row)))?;
            Ok(out)
        })
    }
}
