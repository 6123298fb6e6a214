//! Plans a regular grid of windows over each row.

use super::plan::{SOURCE, WindowPlan};
use crate::array::Element;
use crate::dataset::{Dataset, Frame, Mode, Op};
use crate::dims::{Among, AnySlice, Axes, Axis, Dims, Edge, RunWindows, Slice, Tiling, Within};
use crate::error::{Result, WarningKind, ensure};
use crate::expr::{Cols, Expr, Func, Node, SelfContained, arena, with_cols};
use crate::limits;
use crate::schema::column::Slices;
use crate::schema::{Column, FieldInfo, Kind, Schema, Value};
use crate::sealed::Seal;
use crate::source::{AnyLazy, Lazy};
use std::sync::Arc;

/// Where a plan's metadata counts the rows that gave no window.
const WITHOUT_WINDOWS: &str = "patchframe.rows_without_windows";

/// A regular tiling. By default windows abut, and one that does not fit is dropped.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Grid<A> {
    size: A,
    stride: A,
    offset: Option<A>,
    edge: Edge,
}

impl<A: Axes> Grid<A> {
    /// Windows of this size: `(Y(256), X(256))`, `Seconds(1.0)`.
    pub fn new(size: A) -> Self {
        Self { size, stride: size, offset: None, edge: Edge::Drop }
    }

    /// The step from one window to the next.
    pub fn stride(self, stride: A) -> Self {
        Self { stride, ..self }
    }

    /// Where the first window starts, from the start of the extent.
    pub fn offset(self, offset: A) -> Self {
        Self { offset: Some(offset), ..self }
    }

    /// What to do with a window that would pass the end.
    pub fn edge(self, edge: Edge) -> Self {
        Self { edge, ..self }
    }

    pub(crate) fn tilings(self) -> Result<Vec<Tiling>> {
        let (axes, size, stride) = (A::axes(), self.size.to_ticks()?, self.stride.to_ticks()?);
        crate::dims::distinct_dims(&axes)?;
        let offset = self.offset.map_or(Ok(vec![0; axes.len()]), A::to_ticks)?;
        let tiling = |(at, axis)| Tiling {
            axis,
            size: size[at],
            stride: stride[at],
            offset: offset[at],
            edge: self.edge,
        };
        Ok(axes.into_iter().enumerate().map(tiling).collect())
    }
}

/// What windows over the axes `A` can be planned on: an array, or a slice in the same units. Sealed.
#[diagnostic::on_unimplemented(
    message = "windows cannot be planned over `{Self}`",
    note = "give an array field, a slice field, or a slice such as `Y::between(c.top, c.bottom)`"
)]
pub trait Extent<A> {
    #[doc(hidden)]
    const SEAL: Seal;
}

impl<T: Element, D: Dims, A: Within<D>> Extent<A> for Lazy<T, D> {
    const SEAL: Seal = Seal(());
}

impl<B: Axes, A: Among<B>> Extent<A> for Slice<B> {
    const SEAL: Seal = Seal(());
}

impl<A> Extent<A> for AnyLazy {
    const SEAL: Seal = Seal(());
}

impl<A> Extent<A> for AnySlice {
    const SEAL: Seal = Seal(());
}

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Plans a grid of windows over each row's `extent`: an array, or a slice.
    ///
    /// Windows follow the rows' order, then the axes as listed, the last one fastest. A null array
    /// or slice gives none. Only headers are read. An array with gaps is planned run by run: each
    /// run is an extent of its own.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Event { start: f64, end: f64 }
    ///
    /// let events = Dataset::from_rows([Event { start: 0.0, end: 1.0 }])?;
    /// let grid = Grid::new(Seconds(0.3)).stride(Seconds(0.1));
    /// let plan = events.windows(|c| Seconds::between(c.start, c.end), grid)?;
    /// assert_eq!(plan.len(), 8);
    /// assert_eq!(plan.row(7)?.window, Slice::new(Seconds(0.7)..Seconds(1.0))?);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a size or a stride is not positive, an extent has no end, a column of bounds holds a
    /// null, or a window cannot be shifted into its extent.
    pub fn windows<T: Value<Present: Extent<A>>, A: Axes>(
        &self,
        extent: impl FnOnce(Cols<S>) -> Expr<T> + SelfContained,
        grid: Grid<A>,
    ) -> Result<Dataset<WindowPlan<S::Root, A>, M>> {
        let extent = with_cols::<S, _, _>(self.fields(), extent, |extent| arena::node(extent.0))?;
        let extent = match T::kind() {
            Kind::Array(_) => extent.then(Func::Extent(A::axes().into()))?,
            _ => requiring_bounds(&extent, self.fields())?,
        };
        self.derive(PlanWindows { extent, tilings: grid.tilings()? }, &[])
    }
}

impl<S: Schema, A: Axes> Dataset<WindowPlan<S, A>> {
    /// How many rows gave no window when this plan was made.
    pub fn rows_without_windows(&self) -> u64 {
        self.metadata().get(WITHOUT_WINDOWS).and_then(serde_json::Value::as_u64).unwrap_or(0)
    }
}

/// Half a pair of bounds is a fault in the data, where a null slice is only an absent one.
fn requiring_bounds(extent: &Node, fields: &[FieldInfo]) -> Result<Node> {
    extent.rewrite(&mut |node| match node.func() {
        Func::Intersect => Ok(None),
        Func::Between(_) => {
            let require = |bound: &Node| {
                bound.clone().then(Func::Required(Some(bound.describe(fields).into())))
            };
            let bounds = node.inputs().iter().map(require).collect::<Result<_>>()?;
            Node::new(node.func().clone(), bounds).map(Some)
        }
        _ => Ok(Some(node.clone())),
    })
}

/// The arrays whose extents `extent` lies within.
fn measured_arrays(extent: &Node) -> Vec<Node> {
    match extent.func() {
        Func::Extent(_) => extent.inputs().to_vec(),
        Func::Intersect | Func::Required(_) => {
            extent.inputs().iter().flat_map(measured_arrays).collect()
        }
        _ => Vec::new(),
    }
}

#[derive(Debug)]
pub struct PlanWindows {
    extent: Node,
    tilings: Vec<Tiling>,
}

impl PlanWindows {
    /// Each row that has windows, with those along each axis.
    fn windows(&self, input: &Frame) -> Result<Vec<(u32, Vec<RunWindows>)>> {
        let extents = input.compute_one(&self.extent)?;
        let extents = extents.as_slices()?;
        let along = self.tilings.iter().map(|tiling| Ok((tiling, extents.along(&tiling.axis)?)));
        let along = along.collect::<Result<Vec<_>>>()?;
        let arrays = input.compute(&measured_arrays(&self.extent))?;
        let arrays = arrays.iter().map(Column::as_arrays).collect::<Result<Vec<_>>>()?;
        let mut rows = Vec::new();
        for row in (0..extents.len).filter(|&row| !extents.is_null(row)) {
            let is_empty = |span: crate::dims::Span| span.start >= span.real_stop();
            if along.iter().any(|(_, spans)| is_empty(spans.get(row))) {
                continue;
            }
            let windows = along.iter().map(|(tiling, spans)| {
                let mut gaps = Vec::new();
                for cell in arrays.iter().filter_map(|arrays| arrays.get(row)) {
                    gaps.extend(cell.gaps_along(&tiling.axis)?);
                }
                tiling.windows_by_run(spans.get(row), gaps)
            });
            let windows: Vec<_> =
                windows.collect::<Result<_>>().map_err(|e| e.at_row(input.labels.quoted(row)))?;
            if windows.iter().all(|windows| windows.len() > 0) {
                rows.push((row as u32, windows));
            }
        }
        Ok(rows)
    }
}

fn product(windows: &[RunWindows]) -> u64 {
    windows.iter().fold(1, |count, windows| count.saturating_mul(windows.len()))
}

impl Op for PlanWindows {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let input = inputs[0];
        self.tilings.iter().try_for_each(Tiling::check)?;
        let rows = self.windows(input)?;
        let total =
            rows.iter().fold(0_u64, |total, (_, windows)| total.saturating_add(product(windows)));
        let most = limits::ROWS;
        ensure!(
            total <= most as u64,
            Limit,
            "{total} windows pass the limit of {most} rows in one plan"
        );

        let source = rows
            .iter()
            .flat_map(|(row, windows)| std::iter::repeat_n(*row, product(windows) as usize));
        let along = |axis: usize| {
            let spans = rows.iter().flat_map(|(_, windows)| {
                let (own, repeats) = (&windows[axis], product(&windows[axis + 1..]) as usize);
                let spans = (0..product(&windows[..axis])).flat_map(move |_| own.iter());
                spans.flat_map(move |span| std::iter::repeat_n(span, repeats))
            });
            spans.collect()
        };
        let axes: Arc<[Axis]> = self.tilings.iter().map(|tiling| tiling.axis.clone()).collect();
        let spans = (0..axes.len()).map(along).collect();
        let window = Slices { axes, spans, validity: None, len: total as usize };
        let mut plan = window_plan(input, source.collect(), window)?;

        let without = input.len() - rows.len();
        plan.metadata.insert(WITHOUT_WINDOWS.into(), without.into());
        if without > 0 {
            plan.warn(
                WarningKind::NoWindow,
                format!("{without} of {} rows gave no window", input.len()),
            );
        }
        Ok(plan)
    }
}

/// The plan that cuts each `window` from the row of `input` that `source` gives.
pub fn window_plan(input: &Frame, source: Vec<u32>, window: Slices) -> Result<Frame> {
    let len = source.len();
    let columns = vec![Column::refs(source.into(), input.labels.clone()), window.into()];
    let fields = [SOURCE, "window"].map(|name| FieldInfo::new(name, Kind::Any, false));
    let mut plan = Frame::new(fields.into(), columns, len, None)?;
    plan.inherit(input);
    if input
        .fields
        .first()
        .is_some_and(|field| *field.name == *SOURCE && matches!(field.kind, Kind::Ref(_)))
    {
        let message = "windows were planned over a plan, so `source` names that plan's rows";
        plan.warn(WarningKind::PlanOverPlan, message.into());
    }
    Ok(plan)
}
