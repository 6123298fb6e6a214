//! Cuts the windows of a plan into smaller ones.

use super::layout::Layout;
use super::{Grid, note_rows_without_windows};
use crate::dataset::{Dataset, Frame, Mode, Op};
use crate::dims::{Among, Axes, Tiling};
use crate::error::Result;
use crate::expr::Node;
use crate::ops::WindowPlan;
use crate::ops::plan::{SOURCE, WINDOW};
use crate::schema::{Column, FieldInfo, Kind, Ref, Schema, Windowing, With};
use crate::util::debug::clone_and_debug;
use arrow_array::UInt32Array;
use patchframe_derive::Schema;
use serde::{Deserialize, Serialize};

/// What [`refine`](Dataset::refine) adds to a plan.
#[derive(Schema)]
pub struct Parent<P: Schema> {
    /// The row of the coarser plan that this window was cut from.
    pub parent: Ref<P>,
}
clone_and_debug!(Parent<P: Schema> { parent: Ref<P> });

/// A plan of windows within the windows of another, as [`refine`](Dataset::refine) gives.
pub type Refined<S, A> = With<WindowPlan<S, A>, Parent<WindowPlan<S, A>>>;

impl<P: Schema<Root = WindowPlan<S, A>>, S: Schema, A: Axes, M: Mode> Dataset<P, M> {
    /// Plans a grid within each of this plan's windows. The new plan points at the same dataset as
    /// this one, in the same coordinates, and its `parent` field points at this plan's rows.
    ///
    /// Axes that the grid does not name keep the parent's bounds.
    ///
    /// Filter between the two steps to look closely only where it matters. To call `windows` on a
    /// plan is another thing, and warns: the new plan then points at that plan's rows.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Scene { side: i64 }
    ///
    /// let scenes = Dataset::from_rows([Scene { side: 1024 }])?;
    /// let whole = |c: Cols<Scene>| Y::between(0, c.side).cross(X::between(0, c.side));
    /// let blocks = scenes.windows(whole, Grid::new((Y(512), X(512))))?;
    /// let patches = blocks.tail(1)?.refine(Grid::new((Y(256), X(256))))?;
    /// assert_eq!(patches.row(0)?.0.window.start(), (Y(512), X(512)));
    /// assert_eq!(scenes.explode(&patches)?.len(), 4);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`windows`](Self::windows).
    pub fn refine<B: Among<A>>(&self, grid: Grid<B>) -> Result<Dataset<Refined<S, A>, M>> {
        self.derive(Refine(grid.tilings()?), &[])
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Refine(Vec<Tiling>);

impl Op for Refine {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let coarse = inputs[0];
        let fields = [coarse.position(SOURCE)?, coarse.position(WINDOW)?].map(Node::field);
        let layout = Layout::new(coarse, &fields[1], &self.0)?;
        let (parents, fine) = layout.windows(0..layout.len())?;
        let (parents, own) = (UInt32Array::from(parents), coarse.compute(&fields)?);
        let mut window = own[1].as_slices()?.take(&parents);
        for (axis, spans) in window.axes.iter().zip(&mut window.spans) {
            if let Some(fine) = fine.find(axis) {
                *spans = fine.clone();
            }
        }
        let columns = vec![
            own[0].take(&parents)?,
            window.into(),
            Column::refs(parents, coarse.labels.clone()),
        ];
        let fields = [SOURCE, WINDOW, "parent"].map(|name| FieldInfo::new(name, Kind::Any, false));
        let mut plan = Frame::new(fields.into(), columns, fine.len, None)?;
        plan.fields[1].windowing = Some(Windowing::Planned);
        plan.fields[2].starts_part = true;
        plan.inherit(coarse);
        note_rows_without_windows(&mut plan, coarse, layout.rows_with_windows());
        Ok(plan)
    }
}
