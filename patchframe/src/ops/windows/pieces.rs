//! A window plan that is made a piece at a time.

use super::extents::extent_node;
use super::layout::{Layout, check_size};
use super::{Extent, Grid, no_windows_yet, with_windows};
use crate::dataset::{Dataset, Frame};
use crate::dims::Axes;
use crate::error::{Result, ensure};
use crate::expr::{Cols, Expr, SelfContained, with_cols};
use crate::ops::WindowPlan;
use crate::schema::{Column, Labels, Schema, Value};
use crate::util::debug::opaque_debug;
use std::marker::PhantomData;

impl<S: Schema> Dataset<S> {
    /// The plan of [`windows`](Self::windows), as ordinary plans of at most `rows` rows each.
    ///
    /// Only the piece in hand takes memory, and the whole may pass
    /// [`limits::ROWS`](crate::limits::ROWS). The pieces share one identity, and their index values
    /// run on, so `concat_rows` puts any of them back together.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Archive { samples: i64 }
    ///
    /// let archives = Dataset::from_rows([Archive { samples: 1 << 50 }])?;
    /// let grid = Grid::new(Time(1024));
    /// let mut pieces = archives.windows_in_pieces(|c| Time::between(0, c.samples), grid, 100)?;
    /// assert_eq!(pieces.total(), 1 << 40);
    /// assert_eq!(pieces.nth(2).unwrap()?.row(0)?.window.start(), Time(204_800));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `windows`, or if `rows` is zero or past the limit.
    pub fn windows_in_pieces<T: Value<Present: Extent<A>>, A: Axes>(
        &self,
        extent: impl FnOnce(Cols<S>) -> Expr<T> + SelfContained,
        grid: Grid<A>,
        rows: usize,
    ) -> Result<Pieces<S::Root, A>> {
        ensure!(rows > 0, InvalidArgument, "a piece of a plan has at least one row");
        check_size(rows as u64)?;
        let (input, fields) = (self.frame(), self.fields());
        let extent =
            with_cols::<S, _, _>(fields, extent, |extent| extent_node::<T, A>(extent, fields))?;
        let layout = Layout::new(input, &extent, &grid.tilings()?)?;
        let empty = no_windows_yet(input, layout.rows_with_windows())?;
        Ok(Pieces { layout, empty, next: 0, rows: rows as u64, types: PhantomData })
    }
}

/// An iterator over the pieces of a window plan. Skipping pieces costs nothing.
#[must_use]
pub struct Pieces<S, A> {
    layout: Layout,
    /// What the pieces have in common.
    empty: Frame,
    next: u64,
    rows: u64,
    types: PhantomData<fn() -> (S, A)>,
}
opaque_debug!(Pieces<S, A>);

impl<S, A> Pieces<S, A> {
    /// The number of windows in all pieces together.
    pub fn total(&self) -> u64 {
        self.layout.len()
    }

    fn piece(&self, numbers: std::ops::Range<u64>) -> Result<Frame> {
        let labels = Labels::new(Some(self.empty.identity()), Column::of(numbers.clone())?);
        let (source, window) = self.layout.windows(numbers)?;
        Ok(Frame { labels, ..with_windows(self.empty.clone(), source, window)? })
    }
}

impl<S: Schema, A: Axes> Iterator for Pieces<S, A> {
    type Item = Result<Dataset<WindowPlan<S, A>>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Self::Item> {
        let start = self.next.saturating_add(self.rows.saturating_mul(skipped as u64));
        self.next = start.saturating_add(self.rows).min(self.total());
        (start < self.next).then(|| self.piece(start..self.next).map(Dataset::from_frame))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = usize::try_from((self.total() - self.next).div_ceil(self.rows)).ok();
        (left.unwrap_or(usize::MAX), left)
    }
}
