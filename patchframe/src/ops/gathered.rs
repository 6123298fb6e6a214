//! One value from all the rows of the dataset in a cell: a list, or a target for training.

use crate::array::DType;
use crate::dataset::cell::Contents;
use crate::dims::{Class, Time};
use crate::error::{Error, Result, bail, ensure, error};
use crate::expr::eval::cast;
use crate::expr::{Computed, Node, Origin, Verbs};
use crate::schema::internal::for_each_row;
use crate::schema::{Column, Kind, Value};
use crate::source::Classes;
use crate::transform::erased;
use crate::transform::frames::{Drawing, Event, Frames, check_class};
use arrow_array::{Int64Array, LargeListArray};
use arrow_buffer::OffsetBuffer;
use arrow_schema::Field;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gathered {
    /// Over the fields of a cell.
    pub nodes: Vec<Node>,
    pub gives: Gives,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Gives {
    /// Of this kind, with the values of the one node.
    List(Kind),
    /// A list of each [`Event`]'s numbers, from the nodes of a span and a class.
    Events { classes: usize },
    /// From the same nodes, on the grid of the array that follows the cells.
    Frames(Drawing),
}

impl Verbs for Gathered {}

impl fmt::Display for Gathered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.gives {
            Gives::List(_) => "list",
            Gives::Events { .. } => "multi_hot",
            Gives::Frames(Drawing::MultiHot { .. }) => "frames_like",
            Gives::Frames(Drawing::Numbers { .. }) => "classes_like",
            Gives::Frames(Drawing::Peaks { .. }) => "peaks_like",
        })
    }
}

/// The rows of some cells, end to end.
struct Rows {
    columns: Vec<Column>,
    cells: Vec<Range<usize>>,
}

impl Gathered {
    pub fn computed(self) -> Result<Computed> {
        match self.gives {
            Gives::List(_) => {}
            Gives::Events { classes } => Drawing::MultiHot { classes }.check()?,
            Gives::Frames(drawing) => drawing.check()?,
        }
        let (kind, gathered) = (self.kind(), Arc::new(self));
        let origin = Origin::Gathered(gathered.clone());
        Ok(Computed {
            origin,
            kind,
            code: None,
            body: Arc::new(move |inputs, _| gathered.run(inputs)),
        })
    }

    fn kind(&self) -> Kind {
        match &self.gives {
            Gives::List(kind) => kind.clone(),
            Gives::Events { .. } => Vec::<i64>::kind(),
            Gives::Frames(Drawing::Numbers { .. }) => Classes::<i64, Time>::kind(),
            Gives::Frames(_) => Classes::<f32, (Class, Time)>::kind(),
        }
    }

    fn run(&self, inputs: &[Column]) -> Result<Column> {
        let Some(cells) = inputs.first().filter(|cells| cells.len() > 0) else {
            return Ok(Column::nulls(&self.kind(), 0));
        };
        let rows = self.rows(cells)?;
        match (&self.gives, &rows.columns[..], inputs) {
            (Gives::List(kind @ Kind::List { item, .. }), [items], _) if **item == items.kind => {
                let field = Arc::new(Field::new_list_field(item.data_type(), true));
                let offsets = OffsetBuffer::from_lengths(rows.cells.iter().map(Range::len));
                let lists = LargeListArray::try_new(field, offsets, items.array()?.clone(), None)?;
                Ok(Column::plain(kind.clone(), Arc::new(lists)))
            }
            (Gives::Events { .. }, [spans, classes], _) => {
                let events = |cell: &Range<usize>| Ok(events(spans, classes, cell)?.concat());
                Column::of(rows.cells.iter().map(events).collect::<Result<Vec<_>>>()?)
            }
            (&Gives::Frames(drawing), [spans, classes], [_, arrays]) => {
                let frames = |row: usize| {
                    let mut events = events(spans, classes, &rows.cells[row])?;
                    events.sort_by_key(|&[start, stop, _]| (start, std::cmp::Reverse(stop)));
                    let axis = spans.as_slices()?.axes[0].clone();
                    erased(Frames { axis, events, drawing })?.apply(vec![arrays.get(row)?])
                };
                let frames: Vec<_> = for_each_row(cells, frames)?;
                Ok(Column { kind: self.kind(), ..Column::of(frames)? })
            }
            _ => bail!(SchemaMismatch, "`{self}` is given other values than it takes"),
        }
    }

    fn rows(&self, column: &Column) -> Result<Rows> {
        let is_per_row = self.nodes.iter().all(Node::is_per_row);
        let contents = |row| match Contents::at(column, row)? {
            None => Err(error!(Null, "the dataset is null")),
            // An aggregate or a window function must see only the cell's own rows.
            Some(cell) if !is_per_row => Ok(Contents { frame: cell.into_frame()?, rows: None }),
            Some(cell) => Ok(cell),
        };
        let cells: Vec<Contents<'_>> = for_each_row(column, contents)?;
        let in_its_cell = |error: Error| {
            let alone = |(at, cell)| Some((at, self.of_run(std::slice::from_ref(cell)).err()?));
            let (at, error) = cells.iter().enumerate().find_map(alone).unwrap_or((0, error));
            error.enclosed("in its dataset").at_position(at)
        };
        let runs = cells.chunk_by(|a, b| Arc::ptr_eq(&a.frame, &b.frame));
        let runs = runs.map(|run| self.of_run(run)).collect::<Result<Vec<_>>>();
        let runs = runs.map_err(in_its_cell)?;
        let whole = |at| Column::concat(&runs.iter().map(|run| &run[at]).collect::<Vec<_>>());
        let mut end = 0;
        let range = |cell: &Contents<'_>| {
            end += cell.len();
            end - cell.len()..end
        };
        Ok(Rows {
            columns: (0..self.nodes.len()).map(whole).collect::<Result<_>>()?,
            cells: cells.iter().map(range).collect(),
        })
    }

    /// The columns of cells that share a frame.
    fn of_run(&self, cells: &[Contents<'_>]) -> Result<Vec<Column>> {
        let frame = &cells[0].frame;
        let fits = self.nodes.iter().flat_map(Node::fields).all(|at| at < frame.fields.len());
        ensure!(fits, SchemaMismatch, "`{self}` reads a field that the dataset lacks");
        let rows: Vec<_> = cells.iter().flat_map(Contents::positions).collect();
        let bound = frame.bind(&self.nodes)?;
        let mut columns = frame.evaluate(&bound, Some(&rows))?;
        let count = match self.gives {
            Gives::List(_) => return Ok(columns),
            Gives::Events { classes } => Some(classes),
            Gives::Frames(drawing) => drawing.classes(),
        };
        if let [spans, classes] = &mut columns[..] {
            let is_timed = spans.as_slices()?.axes.len() == 1;
            ensure!(is_timed, SchemaMismatch, "an event is a slice along `time` alone");
            let named =
                |error: Error| frame.name_row(error.in_field(bound.fields[1].name()), Some(&rows));
            *classes = cast(classes, DType::I64).map_err(named)?;
            let check = |row| match spans.is_null(row) {
                true => Ok(()),
                false if classes.is_null(row) => Err(error!(Null, "the event's class is null")),
                false => {
                    let class = classes.get(row)?;
                    count.map_or(Ok(()), |count| check_class(class, count).map(drop))
                }
            };
            for_each_row::<(), ()>(classes, check).map_err(named)?;
        }
        Ok(columns)
    }
}

/// Those of one cell, without any that is null or overlaps nothing.
fn events(spans: &Column, classes: &Column, rows: &Range<usize>) -> Result<Vec<Event>> {
    let (spans, classes) = (spans.as_slices()?, classes.downcast::<Int64Array>()?);
    let event = |row| {
        let span = spans.spans[0].get(row);
        (span.start < span.reach()).then(|| [span.start, span.real_stop(), classes.value(row)])
    };
    Ok(rows.clone().filter(|&row| !spans.is_null(row)).filter_map(event).collect())
}
