//! Plans one window on each box or event.

use super::extents::{Extents, extent_node};
use super::{Extent, Grid, no_windows_yet, with_windows};
use crate::column::Slices;
use crate::dataset::{Dataset, Frame, Mode, Op};
use crate::dims::{Axes, Axis, Edge, Span, Tiling};
use crate::error::{Result, ensure, error};
use crate::expr::{Cols, Expr, Node, SelfContained, with_cols};
use crate::ops::WindowPlan;
use crate::schema::{Schema, Value};
use serde::{Deserialize, Serialize};

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Plans one window of `size` centred on each row's `target`, wherever that puts it. An instant
    /// is a target of no length, and a null target gives no window.
    ///
    /// A window that cannot be centred exactly lies half a step early.
    ///
    /// A window may leave its file. The array's [`out_of_bounds`](crate::Expr::out_of_bounds) then
    /// decides what is read, so `OutOfBounds::Pad` keeps every event centred.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Pick { at: f64 }
    ///
    /// let picks = Dataset::from_rows([Pick { at: 12.5 }])?;
    /// let plan = picks.windows_around(|c| Seconds::between(c.at, c.at), Seconds(4.0))?;
    /// assert_eq!(plan.row(0)?.window, Slice::new(Seconds(10.5)..Seconds(14.5))?);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a size is not positive, a target has no end, or a column of bounds holds a null.
    pub fn windows_around<T: Value<Present: Extent<A>>, A: Axes>(
        &self,
        target: impl FnOnce(Cols<S>) -> Expr<T> + SelfContained,
        size: A,
    ) -> Result<Dataset<WindowPlan<S::Root, A>, M>> {
        let fields = self.fields();
        let target =
            with_cols::<S, _, _>(fields, target, |target| extent_node::<T, A>(target, fields))?;
        self.derive(WindowsAround { target, extent: None, sizes: Grid::new(size).tilings()? }, &[])
    }

    /// Like [`windows_around`](Self::windows_around), where the closure gives a target and then the
    /// extent to stay in. `edge` decides on a window that would leave it or cross a gap, and a
    /// target whose centre is outside gives no window. Under [`Edge::Pad`], a window that would begin
    /// before its extent begins with it, and what passes the extent's end is padded.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Pick { at: i64, samples: Lazy<i32, Time> }
    ///
    /// let picks = Dataset::from_rows([Pick { at: 5, samples: Lazy::from_array(array![1, 2, 3, 4, 5, 6]) }])?;
    /// let plan = picks.windows_around_within(|c| (Time::between(c.at, c.at), c.samples), Time(4), Edge::Shift)?;
    /// assert_eq!(plan.row(0)?.window, Slice::new(Time(2)..Time(6))?);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `windows_around`, or if an extent is too small to shift a window into.
    pub fn windows_around_within<T, E, A: Axes>(
        &self,
        target_and_extent: impl FnOnce(Cols<S>) -> (Expr<T>, Expr<E>) + SelfContained,
        size: A,
        edge: Edge,
    ) -> Result<Dataset<WindowPlan<S::Root, A>, M>>
    where
        T: Value<Present: Extent<A>>,
        E: Value<Present: Extent<A>>,
    {
        let fields = self.fields();
        let (target, extent) =
            with_cols::<S, _, _>(fields, target_and_extent, |(target, extent)| {
                Ok((
                    extent_node::<T, A>(target, fields)?,
                    Some(extent_node::<E, A>(extent, fields)?),
                ))
            })?;
        self.derive(
            WindowsAround { target, extent, sizes: Grid::new(size).edge(edge).tilings()? },
            &[],
        )
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WindowsAround {
    target: Node,
    extent: Option<Node>,
    /// Their strides and offsets are not used.
    sizes: Vec<Tiling>,
}

impl Op for WindowsAround {
    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (input, axes) = (inputs[0], self.sizes.iter().map(|tiling| &tiling.axis));
        self.sizes.iter().try_for_each(Tiling::check)?;
        let targets = Extents::new(input, &self.target, axes.clone())?;
        let extents = self.extent.as_ref().map(|extent| Extents::new(input, extent, axes.clone()));
        let extents = extents.transpose()?;
        let window = |row: usize| -> Result<Option<Vec<Span>>> {
            if targets.is_null(row) || extents.as_ref().is_some_and(|extents| extents.is_void(row))
            {
                return Ok(None);
            }
            let along = |(axis, tiling): (usize, &Tiling)| {
                let (window, centre) = centred(tiling, targets.along(row, axis)?.0)?;
                let Some(extents) = &extents else { return Ok(Some(window)) };
                let (extent, gaps) = extents.along(row, axis)?;
                run_at(centre, extent, &gaps).map_or(Ok(None), |run| confined(tiling, window, run))
            };
            self.sizes.iter().enumerate().map(along).collect()
        };
        let (mut source, mut windows) = (Vec::new(), Vec::new());
        for row in 0..input.len() {
            if let Some(spans) =
                window(row).map_err(|error| error.at_row(input.labels.quoted(row)))?
            {
                source.push(row as u32);
                windows.extend(spans);
            }
        }
        let (axes, len): (std::sync::Arc<[Axis]>, _) = (axes.cloned().collect(), source.len());
        let along = |axis| windows.iter().copied().skip(axis).step_by(axes.len()).collect();
        let spans = (0..axes.len()).map(along).collect();
        with_windows(
            no_windows_yet(input, source.iter().copied())?,
            source,
            Slices { axes, spans, validity: None, len },
        )
    }
}

/// The window on `target`, and the position of the target's centre.
fn centred(Tiling { axis, size, .. }: &Tiling, target: Span) -> Result<(Span, i64)> {
    ensure!(
        target.is_bounded(),
        InvalidArgument,
        "the target {} has no end",
        axis.describe(target)
    );
    let twice_centre = i128::from(target.start) + i128::from(target.real_stop());
    let start = i64::try_from((twice_centre - i128::from(*size)).div_euclid(2)).ok();
    let window = start.and_then(|start| Some(Span::new(start, start.checked_add(*size)?)));
    let window = window.filter(|window| window.is_bounded()).ok_or_else(|| {
        error!(Overflow, "a window on {} lies too far from zero", axis.describe(target))
    })?;
    Ok((window, twice_centre.div_euclid(2) as i64))
}

/// The part of `extent` between gaps that holds `position`.
fn run_at(position: i64, extent: Span, gaps: &[Span]) -> Option<Span> {
    let (mut start, mut stop) = (extent.start, extent.real_stop());
    for gap in gaps {
        if gap.start > position {
            stop = stop.min(gap.start);
        } else {
            start = start.max(gap.stop);
        }
    }
    (start..stop).contains(&position).then(|| Span::new(start, stop))
}

fn confined(
    Tiling { axis, size, edge, .. }: &Tiling,
    window: Span,
    run: Span,
) -> Result<Option<Span>> {
    let inside = window.cut(run);
    Ok(Some(match edge {
        _ if inside == window => window,
        Edge::Drop => return Ok(None),
        Edge::Clip => inside,
        // Only an end can be padded, so a window that begins too early moves inward.
        Edge::Pad => {
            let stop = inside.start.saturating_add(*size);
            Span { padding: stop.saturating_sub(run.stop).max(0), ..Span::new(inside.start, stop) }
        }
        Edge::Shift => {
            let fits = run.stop.abs_diff(run.start) >= size.unsigned_abs();
            let extent = axis.describe(run);
            ensure!(
                fits,
                Shape,
                "the extent {extent} is smaller than a window, so none can be shifted into it"
            );
            let start = window.start.clamp(run.start, run.stop - size);
            Span::new(start, start + size)
        }
    }))
}
