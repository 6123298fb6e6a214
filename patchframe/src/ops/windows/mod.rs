//! Plans a regular grid of windows over each row.

pub(crate) mod around;
pub(crate) mod awaiting;
pub(crate) mod cut;
mod extents;
mod layout;
mod pieces;
pub(crate) mod random;
pub(crate) mod refine;

pub use cut::Cut;
pub use pieces::Pieces;
pub use refine::{Parent, Refined};

use super::plan::{SOURCE, WINDOW, WindowPlan};
use crate::array::Element;
use crate::column::Slices;
use crate::dataset::{Dataset, Frame, Mode, Op};
use crate::dims::{Among, AnySlice, Axes, Dims, Edge, Slice, Tiling, Within};
use crate::error::{Result, WarningKind};
use crate::expr::{Cols, Expr, Node, SelfContained, with_cols};
use crate::schema::{Column, FieldInfo, Kind, Labels, Schema, Value, Windowing};
use crate::source::{AnyLazy, Classes, Lazy};
use crate::util::sealed::Seal;
use crate::util::sealed::{Decoy, Never};
use extents::extent_node;
use layout::Layout;
use serde::{Deserialize, Serialize};

/// Where a plan's metadata counts the rows that gave no window.
const WITHOUT_WINDOWS: &str = "patchframe.rows_without_windows";

/// A regular tiling. By default windows abut, and one that does not fit is dropped.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Grid<A> {
    size: A,
    stride: Option<A>,
    offset: Option<A>,
    edge: Edge,
}

#[diagnostic::on_unimplemented(
    message = "this grid's size is in `{A}`, so its stride and offset cannot be in `{Self}`"
)]
pub trait InAxes<A> {
    fn same(self) -> A;
}

#[diagnostic::do_not_recommend]
impl<A> InAxes<A> for A {
    fn same(self) -> A {
        self
    }
}

/// The size of a window: `A` itself, which is [`Axes`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a coordinate or a tuple of coordinates",
    note = "say what it measures: `X(64)`, `(Y(64), X(64))` or `Seconds(1.0)`"
)]
pub trait Size<A> {
    #[doc(hidden)]
    fn axes(self) -> A;
}

#[diagnostic::do_not_recommend]
impl<A: Axes> Size<A> for A {
    fn axes(self) -> A {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T: Never> Size<Decoy> for T {
    fn axes(self) -> Decoy {
        self.decoy()
    }
}

impl<A: Axes> Grid<A> {
    /// Windows of this size: `(Y(256), X(256))`, `Seconds(1.0)`.
    pub fn new(size: impl Size<A>) -> Self {
        Self { size: size.axes(), stride: None, offset: None, edge: Edge::Drop }
    }

    /// The step from one window to the next.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// let windows = traces.cut(|c| c.samples, Grid::new(Time(4)).stride(Time(2)))?;
    /// assert_eq!(windows.column(|c| c.samples)?, array![[1, 2, 3, 4], [3, 4, 5, 6]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn stride(self, stride: impl InAxes<A>) -> Self {
        Self { stride: Some(stride.same()), ..self }
    }

    /// Where the first window starts, from the start of the extent.
    pub fn offset(self, offset: impl InAxes<A>) -> Self {
        Self { offset: Some(offset.same()), ..self }
    }

    /// What to do with a window that would pass the end.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { samples: Lazy<i32, Time> }
    ///
    /// let traces = Dataset::from_rows([Trace { samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// let windows = traces.cut(|c| c.samples, Grid::new(Time(4)).edge(Edge::Pad))?;
    /// assert_eq!(windows.column(|c| c.samples)?, array![[1, 2, 3, 4], [5, 6, 0, 0]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn edge(self, edge: Edge) -> Self {
        Self { edge, ..self }
    }

    pub(crate) fn tilings(self) -> Result<Vec<Tiling>> {
        let (axes, size) = (A::axes(), self.size.to_ticks()?);
        let stride = self.stride.map_or(Ok(size.clone()), A::to_ticks)?;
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

impl<T: Element, D: Dims, A: Within<D>> Extent<A> for Classes<T, D> {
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
    /// Plans a grid of windows over each row's `extent`: an array, or a slice. Use it to look at or
    /// change the plan before it is applied, and otherwise [`cut`](Self::cut).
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
        let fields = self.fields();
        let extent =
            with_cols::<S, _, _>(fields, extent, |extent| extent_node::<T, A>(extent, fields))?;
        self.derive(PlanWindows { extent, tilings: grid.tilings()? }, &[])
    }
}

impl<P: Schema<Root = WindowPlan<S, A>>, S: Schema, A: Axes> Dataset<P> {
    /// How many rows gave no window when this plan was made.
    pub fn rows_without_windows(&self) -> u64 {
        self.metadata().get(WITHOUT_WINDOWS).and_then(serde_json::Value::as_u64).unwrap_or(0)
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PlanWindows {
    extent: Node,
    tilings: Vec<Tiling>,
}

impl PlanWindows {
    fn arguments_text(&self, input: &Frame) -> String {
        let tiling = |Tiling { axis, size, stride, .. }: &Tiling| {
            let (size, stride) = (axis.unit.describe(*size), axis.unit.describe(*stride));
            format!(", {} {size} every {stride}", axis.dim)
        };
        let tilings: String = self.tilings.iter().map(tiling).collect();
        format!("{}{tilings}", input.describe([&self.extent]))
    }
}

impl Op for PlanWindows {
    fn describe(&self, inputs: &[&Frame]) -> String {
        format!("windows({})", self.arguments_text(inputs[0]))
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let layout = Layout::new(inputs[0], &self.extent, &self.tilings)?;
        let (source, window) = layout.windows(0..layout.len())?;
        with_windows(no_windows_yet(inputs[0], layout.rows_with_windows())?, source, window)
    }
}

/// A plan over `input` that has its records and warnings, and no rows.
fn no_windows_yet(
    input: &Frame,
    rows_with_windows: impl ExactSizeIterator<Item = u32>,
) -> Result<Frame> {
    let source = Column::refs(Vec::<u32>::new().into(), input.labels.clone());
    let fields = [SOURCE, WINDOW].map(|name| FieldInfo::new(name, Kind::Any, false));
    let mut plan = Frame::new(fields.into(), vec![source, Slices::whole(0).into()], 0, None)?;
    plan.fields[1].windowing = Some(Windowing::Planned);
    plan.inherit(input);
    plan.warnings = input.with_file_warnings();
    let is_source =
        |field: &FieldInfo| field.name() == SOURCE && matches!(field.kind, Kind::Ref(_));
    if input.fields.first().is_some_and(is_source) {
        let message = "windows were planned over a plan, so `source` names that plan's rows; \
                       `refine` keeps the first source";
        plan.warn(WarningKind::PlanOverPlan, message.into());
    }
    note_rows_without_windows(&mut plan, input, rows_with_windows);
    Ok(plan)
}

/// `rows_with_windows` ascend.
fn note_rows_without_windows(
    plan: &mut Frame,
    input: &Frame,
    rows_with_windows: impl ExactSizeIterator<Item = u32>,
) {
    let (rows, without) = (input.len(), input.len() - rows_with_windows.len());
    plan.metadata.insert(WITHOUT_WINDOWS.into(), without.into());
    if without > 0 {
        let first = rows_with_windows.zip(0..).take_while(|(row, at)| row == at).count();
        let first = input.labels.quoted(first);
        let message =
            format!("{without} of {rows} rows gave no window, of which the first is row {first}");
        plan.warn(WarningKind::NoWindow, message);
    }
}

/// The plan that cuts each `window` from the row that `source` gives.
fn with_windows(mut plan: Frame, source: Vec<u32>, window: Slices) -> Result<Frame> {
    plan.labels = Labels::counting(source.len())?;
    let rows = plan.columns[0].as_refs()?.pool.clone();
    plan.columns = vec![Column::refs(source.into(), rows), window.into()];
    plan.fields[1].kind = plan.columns[1].kind.clone();
    Ok(plan)
}
