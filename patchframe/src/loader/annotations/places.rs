//! Where each label lies: first in its file, and then in an array that was made from that.

use crate::array::DType;
use crate::dataset::Frame;
use crate::dataset::cell::{Contents, column_of_subsets};
use crate::dims::{Dimension, Slice, Span, X, Y};
use crate::error::{Result, error};
use crate::expr::eval::cast;
use crate::expr::{Expr, Node};
use crate::schema::internal::{Slot, for_each_row};
use crate::schema::{Column, FieldInfo, Kind, Labels, Number, Value};
use crate::source::AnyLazy;
use crate::util::sealed::Seal;
use arrow_array::{Float64Array, UInt32Array};
use ndarray::{Array1, Array2};
use std::ops::Range;
use std::sync::Arc;

/// Where a label lies, in the pixels of its file, with `y` first as in every slice. Sealed.
///
/// A box (`N` is 4) is a `Slice<(Y, X)>` or `(y0..y1, x0..x1)`, and a point (2) is `(y, x)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the place of such a label",
    note = "a box is a `Slice<(Y, X)>` or `(b.y0..b.y1, b.x0..b.x1)`, and a point is `(p.y, p.x)`"
)]
pub trait Place<const N: usize> {
    #[doc(hidden)]
    const SEAL: Seal;

    #[doc(hidden)]
    fn slots(self) -> Vec<Slot>;
}

impl<T: Value<Present = Slice<(Y, X)>>> Place<4> for Expr<T> {
    const SEAL: Seal = Seal(());

    fn slots(self) -> Vec<Slot> {
        vec![self.0]
    }
}

impl<T: Value<Present: Number>> Place<4> for (Range<Expr<T>>, Range<Expr<T>>) {
    const SEAL: Seal = Seal(());

    fn slots(self) -> Vec<Slot> {
        let (rows, columns) = self;
        vec![rows.start.0, rows.end.0, columns.start.0, columns.end.0]
    }
}

impl<T: Value<Present: Number>> Place<2> for (Expr<T>, Expr<T>) {
    const SEAL: Seal = Seal(());

    fn slots(self) -> Vec<Slot> {
        vec![self.0.0, self.1.0]
    }
}

/// The top, bottom, left and right of a label.
type Sides = [f64; 4];
const MISSING: Sides = [f64::NAN; 4];

/// What is read of each label.
pub struct Reading {
    /// Those of its place, and then those of its further values.
    pub nodes: Vec<Node>,
    pub place_nodes: usize,
}

impl Reading {
    /// For each dataset of `cells`, one whose columns are the [`Sides`] and then the further values.
    /// It has no slices, so the loader leaves it as it is.
    pub fn of_cells(&self, cells: &Column) -> Result<Column> {
        let is_per_row = self.nodes.iter().all(Node::is_per_row);
        let contents = |row| match Contents::at(cells, row)?
            .ok_or_else(|| error!(Null, "the dataset is null"))?
        {
            // An aggregate or a window function must see only the cell's own rows.
            cell if !is_per_row => Ok(Contents { frame: cell.into_frame()?, rows: None }),
            cell => Ok(cell),
        };
        let cells: Vec<Contents<'_>> = for_each_row(cells, contents)?;
        let runs = cells.chunk_by(|a, b| Arc::ptr_eq(&a.frame, &b.frame));
        let runs =
            runs.map(|run| self.of_run(run)).collect::<Result<Vec<_>>>().map_err(|error| {
                let alone = |(at, cell)| Some((at, self.of_run(std::slice::from_ref(cell)).err()?));
                let (at, error) = cells.iter().enumerate().find_map(alone).unwrap_or((0, error));
                error.enclosed("in its dataset").at_position(at)
            })?;
        let Some(first) = runs.first() else { return Ok(Column::nulls(&Kind::Dataset(None), 0)) };
        let whole = |at| Column::concat(&runs.iter().map(|run| &run[at]).collect::<Vec<_>>());
        let columns = (0..first.len()).map(whole).collect::<Result<Vec<_>>>()?;
        let (len, fields) =
            (columns[0].len(), vec![FieldInfo::new("", Kind::Any, true); columns.len()]);
        let frame = Frame::unchecked(fields, columns, Labels::counting(len)?);
        let counts = cells.iter().map(|cell| cell.len() as u32);
        Ok(column_of_subsets(frame.into(), (0..len as u32).collect(), counts))
    }

    /// The labels of cells that share a frame, end to end.
    fn of_run(&self, cells: &[Contents<'_>]) -> Result<Vec<Column>> {
        let (frame, rows) =
            (&cells[0].frame, cells.iter().flat_map(Contents::positions).collect::<Vec<_>>());
        let columns = frame.evaluate(&frame.bind(&self.nodes)?, Some(&rows))?;
        let (place, values) = columns.split_at(self.place_nodes);
        let sides = sides(place).map_err(|error| frame.name_row(error, Some(&rows)))?;
        let sides = (0..4).map(|side| Column::of(sides.iter().map(|sides| sides[side])));
        sides.chain(values.iter().cloned().map(Ok)).collect()
    }
}

fn sides(place: &[Column]) -> Result<Vec<Sides>> {
    if let [slices] = place {
        let spans = &slices.as_slices()?.spans;
        let bounds = |span: Span| [span.start as f64, span.real_stop() as f64];
        return for_each_row(slices, |row| {
            let [[top, bottom], [left, right]] = [0, 1].map(|axis| bounds(spans[axis].get(row)));
            Ok(if slices.is_null(row) { MISSING } else { [top, bottom, left, right] })
        });
    }
    let floats = place.iter().map(|column| cast(column, DType::F64)).collect::<Result<Vec<_>>>()?;
    let floats = floats.iter().map(Column::downcast::<Float64Array>).collect::<Result<Vec<_>>>()?;
    // A whole number names a pixel, and only that pixel's centre stays in it through a flip.
    let centre = if place[0].kind.is_integer() { 0.5 } else { 0.0 };
    for_each_row(&place[0], |row| match floats[..] {
        _ if place.iter().any(|column| column.is_null(row)) => Ok(MISSING),
        [y, x] => match [y, x].map(|it| it.value(row) + centre) {
            [y, x] if y.is_finite() && x.is_finite() => Ok([y, y, x, x]),
            _ => Ok(MISSING),
        },
        _ => {
            let sides @ [top, bottom, left, right] =
                std::array::from_fn(|at| floats[at].value(row));
            let is_box =
                sides.iter().all(|side| side.is_finite()) && top <= bottom && left <= right;
            let no_box = || {
                error!(
                    InvalidArgument,
                    "the box y={top}..{bottom}, x={left}..{right} is reversed or not finite"
                )
            };
            is_box.then_some(sides).ok_or_else(no_box)
        }
    })
}

/// One row's labels as an array shows them.
pub struct Shown {
    pub coordinates: Array2<f32>,
    pub visible: Array1<bool>,
    pub values: Vec<Column>,
}

impl Shown {
    /// `labels` is a cell from [`Reading::of_cells`], and `width` is 4 for boxes or 2 for points.
    pub fn of(
        labels: &Contents<'_>,
        array: &AnyLazy,
        width: usize,
        least_share: f64,
    ) -> Result<Self> {
        array.check_cut()?;
        let (info, (sides, values)) = (array.view_info()?, labels.frame.columns.split_at(4));
        let sides =
            sides.iter().map(Column::downcast::<Float64Array>).collect::<Result<Vec<_>>>()?;
        let (mut coordinates, mut visible, mut kept) = (Vec::new(), Vec::new(), Vec::new());
        for row in labels.positions() {
            let [top, bottom, left, right] =
                std::array::from_fn(|at| sides[at].value(row as usize));
            let has_place = if width == 2 { !top.is_nan() } else { top < bottom && left < right };
            let in_file = [(X::NAME, [left, right]), (Y::NAME, [top, bottom])];
            let seen = has_place.then(|| info.place_box(&in_file)).flatten();
            let corners = seen.filter(|seen| seen.share >= least_share - 1e-9).map(|seen| {
                let [[x0, x1], [y0, y1]] = [seen.sides[0], seen.sides[1]];
                [x0, y0, x1, y1].map(|it| it as f32)
            });
            if width == 2 || corners.is_some_and(|[x0, y0, x1, y1]| x0 < x1 && y0 < y1) {
                coordinates.extend(&corners.unwrap_or_default()[..width]);
                visible.push(corners.is_some());
                kept.push(row);
            }
        }
        let kept = UInt32Array::from(kept);
        Ok(Self {
            coordinates: Array2::from_shape_vec((kept.len(), width), coordinates)?,
            visible: visible.into(),
            values: values.iter().map(|column| column.take(&kept)).collect::<Result<_>>()?,
        })
    }
}
