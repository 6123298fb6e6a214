//! Plans windows, gives each a row, and slices the row's arrays, in one verb.

use super::awaiting::{concerned, shared_axes};
use super::extents::{extent_node, measured_arrays};
use super::{Extent, Grid, PlanWindows};
use crate::dataset::{Coupling, Dataset, Frame, Mode, Op, check_positions};
use crate::dims::{Axes, Slice};
use crate::error::Result;
use crate::expr::{Cols, Expr, Func, Node, SelfContained, with_cols};
use crate::ops::couple::SetFields;
use crate::ops::explode::Explode;
use crate::ops::plan::{WINDOW, WindowPlan};
use crate::schema::internal::{Cursor, Derived, PlanWins, RowReader, Slots, View};
use crate::schema::{Ref, RowId, Schema, Value, With};
use crate::util::names::Both;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Deref;

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// One row for each window of a grid over `extent`, with every array of the row sliced by it.
    ///
    /// The rows keep their fields, and gain `window` and `source`. The windows are those of
    /// [`windows`](Self::windows). An array is sliced along the window's dimensions that it has,
    /// unless it is declared `#[patchframe(uncut)]`. Only headers are read.
    ///
    /// The slices are stored with the arrays, so `select` may drop the window, and the result can
    /// be cut again. An array that is computed from another is computed from that one's window,
    /// unless the windows were planned on the computed array itself.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Trace { station: String, samples: Lazy<i32, Time> }
    ///
    /// let samples = Lazy::from_array(array![0, 1, 2, 3, 4]);
    /// let traces = Dataset::from_rows([Trace { station: "north".into(), samples }])?;
    /// let clips = traces.cut(|c| c.samples, Grid::new(Time(2)))?;
    /// assert_eq!(clips.column(|c| c.samples)?, array![[0, 1], [2, 3]]);
    ///
    /// let last = clips.row(1)?;
    /// assert_eq!((last.window.start(), last.station.as_str()), (Time(2), "north"));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `windows`, or if the arrays of a row do not lie on one grid, or a window leaves the
    /// part to which an array is already sliced.
    #[doc(alias = "patches", alias = "tile", alias = "chips")]
    pub fn cut<T: Value<Present: Extent<A>>, A: Axes>(
        &self,
        extent: impl FnOnce(Cols<S>) -> Expr<T> + SelfContained,
        grid: Grid<A>,
    ) -> Result<Dataset<Cut<S, A>, M>> {
        let fields = self.fields();
        let extent =
            with_cols::<S, _, _>(fields, extent, |extent| extent_node::<T, A>(extent, fields))?;
        self.derive(CutWindows(PlanWindows { extent, tilings: grid.tilings()? }), &[])
    }
}

/// A row of `S` as one window sees it, as [`cut`](Dataset::cut) gives.
///
/// Closures and rows reach the fields of `S` by name, beside `source` and `window`. Where `S` has
/// one of those names too, `(*c).source` is its own. Rows are numbered from 0.
pub struct Cut<S: Schema, A: Axes> {
    /// The row, with its arrays sliced.
    pub row: S,
    /// The row that it was cut from.
    pub source: Ref<S::Root>,
    /// Where, in the item's coordinates.
    pub window: Slice<A>,
}

impl<S: Schema, A: Axes> Deref for Cut<S, A> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.row
    }
}

impl<S: Schema<Index: Clone> + Clone, A: Axes> Clone for Cut<S, A> {
    fn clone(&self) -> Self {
        Self { row: self.row.clone(), source: self.source.clone(), window: self.window }
    }
}

impl<S: Schema<Index: fmt::Debug> + fmt::Debug, A: Axes> fmt::Debug for Cut<S, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { row, source, window } = self;
        let mut text = f.debug_struct("Cut");
        text.field("row", row).field("source", source).field("window", window).finish()
    }
}

type Plan<S, A> = WindowPlan<<S as Schema>::Root, A>;

impl<S: Schema, A: Axes> Derived for Cut<S, A> {}
impl<S: Schema, A: Axes> Schema for Cut<S, A> {
    type Index = RowId;
    type Root = Self;
    type Fields<V: View> = <With<S, Plan<S, A>> as Schema>::Fields<V>;
    type Names = Both<S::Names, <Plan<S, A> as Schema>::Names, PlanWins>;

    fn handles<V: View>(cursor: &mut Cursor<'_>) -> Self::Fields<V> {
        With::<S, Plan<S, A>>::handles::<V>(cursor)
    }

    fn slots<V: View>(fields: Self::Fields<V>, out: &mut Slots) {
        With::<S, Plan<S, A>>::slots::<V>(fields, out);
    }

    fn read(row: &mut RowReader<'_>) -> Result<Self> {
        let With(row, WindowPlan { source, window }) = With::<S, Plan<S, A>>::read(row)?;
        Ok(Self { row, source, window })
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CutWindows(PlanWindows);

impl CutWindows {
    /// The arrays to slice. One that is computed from another follows that other, unless the
    /// windows were planned on it, and so count in its own samples.
    fn arrays(&self, rows: &Frame) -> Vec<usize> {
        let axes: Vec<_> = self.0.tilings.iter().map(|tiling| tiling.axis.clone()).collect();
        let (couplings, measured) = (&rows.couplings, measured_arrays(&self.0.extent));
        let computed = measured.iter().flat_map(Node::fields).filter(|&at| couplings.replaces(at));
        let needed_whole: Vec<_> = computed.flat_map(|at| couplings.origins(at)).collect();
        let mut arrays = concerned(rows, &axes);
        arrays.retain(|at| !needed_whole.contains(at));
        let follows = |at: usize| {
            couplings.replaces(at) && couplings.origins(at).any(|from| arrays.contains(&from))
        };
        arrays.iter().copied().filter(|&at| !follows(at)).collect()
    }
}

impl Op for CutWindows {
    fn check(&self, inputs: &[&Frame]) -> Result {
        check_positions(self.0.extent.fields(), inputs[0].fields.len())
    }

    fn describe(&self, inputs: &[&Frame]) -> String {
        format!("cut({})", self.0.arguments_text(inputs[0]))
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        // Slices in force are stored first, so that the new window replaces no earlier one in them.
        let (arrays, plan) = (self.arrays(inputs[0]), self.0.run(inputs)?);
        let mut rows = with_views_stored(inputs[0], &arrays)?;
        for own in rows.fields.iter_mut().filter(|own| own.name() == WINDOW) {
            own.shadowed = true;
        }
        let mut frame = Explode.run(&[&rows, &plan])?;
        let at = frame.position(WINDOW)?;
        let axes = frame.columns[at].as_slices()?.axes.clone();
        let slicing = |&output: &usize| {
            let window = match shared_axes(&frame.fields[output], &axes) {
                shared if shared.len() == axes.len() => Node::field(at),
                shared => Node::field(at).then(Func::Along(shared.into()))?,
            };
            let inputs = vec![Node::field(output), window];
            Ok(Coupling { output, rule: Node::new(Func::Slice { any_grid: false }, inputs)? })
        };
        let slicings = arrays.iter().map(slicing).collect::<Result<Vec<_>>>()?;
        frame.couplings.add(slicings, &frame.fields)?;
        with_views_stored(&frame, &arrays)
    }
}

/// The frame with the couplings of these arrays run, where that reads no samples.
fn with_views_stored(frame: &Frame, arrays: &[usize]) -> Result<Frame> {
    let mut fields = Vec::new();
    for &at in arrays {
        fields.extend((!frame.is_costly(&Node::field(at))?).then_some(at));
    }
    SetFields::Consume { fields, reads: false }.run(&[frame])
}
