//! A dataset as the value of a field.

use super::{Dataset, Frame, State};
use crate::column::{Data, Nested, Pooled};
use crate::error::Result;
use crate::schema::internal::present;
use crate::schema::{Column, Kind, Schema, Signature};
use arrow_array::UInt32Array;
use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

/// Rows of one frame, listed cell after cell.
struct Listing {
    frame: Arc<Frame>,
    rows: Vec<u32>,
}

/// A cell that points at rows of a frame which other cells share. A frame of its own would take
/// twenty times the memory.
struct Subset {
    listing: Arc<Listing>,
    part: Range<u32>,
}

/// What a cell holds: these rows of a frame, or all.
#[derive(Clone)]
pub struct Contents<'a> {
    pub frame: Arc<Frame>,
    pub rows: Option<&'a [u32]>,
}

impl<'a> Contents<'a> {
    pub fn of(cell: &'a Arc<dyn Nested>) -> Self {
        if let Some(Subset { listing, part }) = (&**cell as &dyn Any).downcast_ref() {
            let rows = &listing.rows[part.start as usize..part.end as usize];
            return Self { frame: listing.frame.clone(), rows: Some(rows) };
        }
        let cell: Arc<dyn Any + Send + Sync> = cell.clone();
        Self { frame: cell.downcast().expect("any other cell is a frame"), rows: None }
    }

    /// Those of one row of a column, unless it is null.
    pub fn at(column: &'a Column, row: usize) -> Result<Option<Self>> {
        match &column.data {
            Data::Datasets(cells) => Ok(cells.get(row).map(|at| Self::of(&cells.pool[at]))),
            _ => column.mismatch("datasets"),
        }
    }

    pub fn len(&self) -> usize {
        self.rows.map_or(self.frame.len(), <[_]>::len)
    }

    /// Where its rows are in the frame.
    pub fn positions(&self) -> impl Iterator<Item = u32> + use<'a> {
        let rows = self.rows;
        (0..self.len()).map(move |at| rows.map_or(at as u32, |rows| rows[at]))
    }

    pub fn into_frame(self) -> Result<Arc<Frame>> {
        match self.rows {
            Some(rows) => Ok(self.frame.take(&rows.to_vec().into())?.into()),
            None => Ok(self.frame),
        }
    }
}

fn summary(len: usize) -> String {
    format!("[{len} {}]", if len == 1 { "row" } else { "rows" })
}

impl Nested for Frame {
    fn summary(&self) -> String {
        summary(self.len())
    }
}

impl Nested for Subset {
    fn summary(&self) -> String {
        summary(self.part.len())
    }
}

/// A column whose cells are runs of `rows` of `frame`, as long as `counts` say. No run has a row
/// twice.
pub fn column_of_subsets(
    frame: Arc<Frame>,
    rows: Vec<u32>,
    counts: impl IntoIterator<Item = u32>,
) -> Column {
    let kind = Kind::Dataset(Some(frame.signature().into()));
    let listing = Arc::new(Listing { frame, rows });
    let subset = |part| Arc::new(Subset { listing: listing.clone(), part }) as Arc<dyn Nested>;
    // All empty cells are the first.
    let (mut pool, mut end) = (vec![subset(0..0)], 0);
    let at = UInt32Array::from_iter_values(counts.into_iter().map(|count| {
        if count == 0 {
            return 0;
        }
        end += count;
        pool.push(subset(end - count..end));
        pool.len() as u32 - 1
    }));
    Column { kind, data: Data::Datasets(Pooled { at, pool: pool.into() }) }
}

/// A column of these datasets. Its kind is `signature`, or else the fields that all of them have.
pub fn column_of(
    cells: impl IntoIterator<Item = Option<Arc<Frame>>>,
    signature: Option<Arc<Signature>>,
) -> Column {
    let mut frames = Vec::new();
    let mut place = |frame| {
        frames.push(frame);
        frames.len() as u32 - 1
    };
    let at = cells.into_iter().map(|cell| cell.map(&mut place)).collect();
    let signature = signature.or_else(|| {
        let first = frames.first()?.signature();
        frames.iter().all(|frame| first.accepts(&frame.signature())).then(|| first.into())
    });
    let pool = Arc::new(frames.into_iter().map(|frame| frame as Arc<dyn Nested>).collect());
    Column { kind: Kind::Dataset(signature), data: Data::Datasets(Pooled { at, pool }) }
}

/// The dataset in one row, unless it is null.
pub fn cell(column: &Column, row: usize) -> Result<Option<Arc<Frame>>> {
    Contents::at(column, row)?.map(Contents::into_frame).transpose()
}

present!(SavedOnly [S: Schema] Dataset<S> => Vec<Self> {
    fn kind() -> Kind {
        Kind::Dataset(None)
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        Ok(column_of(values.map(|value| value.map(|dataset| dataset.state.frame)), None))
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        match cell(column, row)? {
            Some(frame) => Self::checked(State::of(frame)),
            None => column.mismatch("a dataset"),
        }
    }

    fn validate(column: &Column) -> Result {
        crate::schema::internal::load_all::<Option<Self>, Vec<_>>(column).map(drop)
    }
});
