//! Rows in memory as a table. A row's place is its position.

use super::relation;
use crate::column::Wire;
use crate::dataset::Frame;
use crate::error::Result;
use crate::expr::Restriction;
use crate::query::Engine;
use crate::query::fusion::names::Names;
use crate::query::fusion::places::copied;
use crate::query::fusion::relation::Relation;
#[cfg(feature = "cluster")]
use crate::query::fusion::remote::SentRows;
use crate::query::fusion::source::{Job, RowSource};
use crate::schema::{Column, Kind};
use crate::tables::scan::{PIECE_ROWS, Piece};
use arrow_array::cast::AsArray;
use arrow_array::types::UInt64Type;
use arrow_array::{ArrayRef, UInt32Array, UInt64Array};
use arrow_schema::DataType;
use std::sync::Arc;

pub fn rows(
    frame: &Arc<Frame>,
    name: &str,
    travels: bool,
    counted: Option<Engine>,
    names: &Names,
) -> Result<Relation> {
    let places = |array: &ArrayRef| -> UInt32Array {
        array.as_primitive::<UInt64Type>().unary(|row| row as u32)
    };
    let (mut fed, mut wires) = (Frame::clone(frame), Vec::new());
    for column in &mut fed.columns {
        wires.push(match Wire::like(column) {
            Some(wire) if wire.is_plain() => wire,
            Some(wire) if travels => {
                *column = Column::plain(Kind::Other(wire.data_type.clone()), Wire::encode(column)?);
                wire
            }
            // Any other cell goes as its row's number.
            _ => {
                let (kind, column) = (column.kind.clone(), column.clone());
                Wire::local(kind, DataType::UInt64, move |array| column.take(&places(array)))
            }
        });
    }
    let labels = frame.labels.clone();
    wires.push(Wire::local(labels.kind(), DataType::UInt64, move |array| {
        labels.take(&places(array))
    }));
    relation((name, frame.for_rehearsal()?.into()), wires, Arc::new(fed), counted, names)
}

impl RowSource for Arc<Frame> {
    fn rows(&self) -> Option<usize> {
        Some(self.len())
    }

    fn jobs(&self, columns: &[usize], restrictions: &[Restriction]) -> Result<Vec<Job>> {
        let rows =
            self.candidates(restrictions)?.unwrap_or_else(|| (0..self.len() as u32).collect());
        let (rows, columns) = (UInt32Array::from(rows), Arc::<[usize]>::from(columns));
        let job = |start: usize| -> Job {
            let rows = rows.slice(start, PIECE_ROWS.min(rows.len() - start));
            let (frame, columns) = (self.clone(), columns.clone());
            Box::new(move || {
                let array = |&at: &usize| match frame.columns.get(at).map(|it| (it, it.array())) {
                    Some((_, Ok(array))) => copied(array, &rows),
                    other => {
                        let is_present =
                            |row: u32| !other.as_ref().is_some_and(|it| it.0.is_null(row as usize));
                        Ok(Arc::new(rows.unary_opt(|row| is_present(row).then_some(row.into()))
                            as UInt64Array) as _)
                    }
                };
                let piece = Piece {
                    rows: rows.len(),
                    arrays: columns.iter().map(array).collect::<Result<_>>()?,
                };
                Ok(Box::new(std::iter::once(Ok(piece))))
            })
        };
        Ok((0..rows.len()).step_by(PIECE_ROWS).map(job).collect())
    }

    #[cfg(feature = "cluster")]
    fn parts(
        &self,
        columns: &[usize],
        restrictions: &[Restriction],
        most: usize,
    ) -> Result<Vec<SentRows>> {
        let jobs = self.jobs(columns, restrictions)?;
        SentRows::of_rows(
            jobs.iter().flat_map(|job| job().unwrap_or_else(crate::tables::scan::failing)),
            most,
        )
    }
}
