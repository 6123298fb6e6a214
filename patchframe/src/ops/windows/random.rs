//! Plans windows at seeded random places.

use super::extents::extent_node;
use super::layout::{check_size, tile};
use super::{Extent, Grid, no_windows_yet, with_windows};
use crate::array::check_room;
use crate::column::Slices;
use crate::dataset::{Dataset, Frame, Mode, Op};
use crate::dims::{Axes, Span, Tiling};
use crate::error::Result;
use crate::expr::{Cols, Expr, Node, SelfContained, with_cols};
use crate::ops::WindowPlan;
use crate::schema::{Schema, Value};
use crate::util::random::Rng;
use serde::{Deserialize, Serialize};

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Plans `count` windows of `size` in each row's `extent`, each equally likely to lie anywhere
    /// that it fits. A row with no room gives none, and no window crosses a gap.
    ///
    /// A row's windows depend only on `seed`, its index value and its extent, on every platform and
    /// in every release. A larger `count` adds windows after the same first ones.
    ///
    /// Windows are drawn with replacement. For a new crop in each epoch, use the loader's
    /// [`random_crop`](crate::loader::Augment::random_crop).
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Recording { seconds: f64 }
    ///
    /// let recordings = Dataset::from_rows([60.0, 0.5].map(|seconds| Recording { seconds }))?;
    /// let plan = recordings.random_windows(|c| Seconds::between(0.0, c.seconds), Seconds(1.0), 8, 42)?;
    /// assert_eq!((plan.len(), plan.rows_without_windows()), (8, 1));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`windows`](Self::windows).
    pub fn random_windows<T: Value<Present: Extent<A>>, A: Axes>(
        &self,
        extent: impl FnOnce(Cols<S>) -> Expr<T> + SelfContained,
        size: A,
        count: usize,
        seed: u64,
    ) -> Result<Dataset<WindowPlan<S::Root, A>, M>> {
        let fields = self.fields();
        let extent =
            with_cols::<S, _, _>(fields, extent, |extent| extent_node::<T, A>(extent, fields))?;
        let mut places = Grid::new(size).tilings()?;
        places.iter_mut().for_each(|tiling| tiling.stride = 1);
        self.derive(RandomWindows { extent, places, count, seed }, &[])
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RandomWindows {
    extent: Node,
    /// The grid of every window that may be drawn.
    places: Vec<Tiling>,
    count: usize,
    seed: u64,
}

impl Op for RandomWindows {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let input = inputs[0];
        let rows = tile(input, &self.extent, &self.places)?;
        check_size((rows.len() as u64).saturating_mul(self.count as u64))?;
        let len = rows.len() * self.count;
        check_room(len, size_of::<u32>() + (self.places.len() + 1) * size_of::<Span>(), "windows")?;
        let mut source = Vec::with_capacity(len);
        let mut spans: Vec<_> = self.places.iter().map(|_| Vec::with_capacity(len)).collect();
        for (row, windows) in &rows {
            let label = input.labels.text(*row as usize);
            let mut random = Rng::new(self.seed, 0, "windows", label.as_bytes());
            for _ in 0..self.count {
                source.push(*row);
                for (spans, windows) in spans.iter_mut().zip(windows) {
                    spans.push(windows.get(random.below_u64(windows.len())));
                }
            }
        }
        let axes = self.places.iter().map(|tiling| tiling.axis.clone()).collect();
        let spans = spans.into_iter().map(FromIterator::from_iter).collect();
        let window = Slices { axes, spans, validity: None, len: source.len() };
        with_windows(no_windows_yet(input, rows.iter().map(|(row, _)| *row))?, source, window)
    }
}
