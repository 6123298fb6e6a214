//! A dataset as the value of a field.

use crate::column::{Data, Nested, Pooled};
use crate::dataset::{Dataset, Frame, State};
use crate::error::Result;
use crate::schema::internal::present;
use crate::schema::{Column, Kind, Schema, Signature};
use std::sync::Arc;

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
    match &column.data {
        Data::Datasets(cells) => Ok(cells.get(row).map(|at| Frame::in_cell(&cells.pool[at]))),
        _ => column.mismatch("datasets"),
    }
}

present!([S: Schema] Dataset<S> => Vec<Self> {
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
