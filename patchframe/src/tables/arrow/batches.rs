//! Datasets to and from record batches.

use super::{ArrowCells, batch};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::schema::Schema;
use crate::tables::text::Parser;
use crate::tables::{Load, table};
use arrow_array::{RecordBatch, RecordBatchReader};

impl<S: Load> Dataset<S> {
    /// A dataset that shares the batch's buffers, wherever a column has its field's type.
    /// Columns are matched and converted as [`Load`] says.
    ///
    /// ```
    /// use patchframe::arrow_array::{ArrayRef, Float32Array, RecordBatch};
    /// use patchframe::prelude::*;
    /// use std::sync::Arc;
    ///
    /// #[derive(Schema)]
    /// struct Reading { depth: f32 }
    ///
    /// let depth: ArrayRef = Arc::new(Float32Array::from(vec![1.5, 2.5]));
    /// let batch = RecordBatch::try_from_iter([("depth", depth)])?;
    /// let readings = Dataset::<Reading>::from_record_batch(batch.clone())?;
    /// assert_eq!(readings.row(1)?.depth, 2.5);
    /// assert_eq!(readings.to_record_batch()?, batch);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the batch does not fit the struct. Every mismatch is listed.
    pub fn from_record_batch(batch: RecordBatch) -> Result<Self> {
        Self::from_cells(&ArrowCells::one(batch, Parser::default())?)
    }

    /// Like [`from_record_batch`](Self::from_record_batch). Several batches are copied into one.
    ///
    /// # Errors
    /// Also if `reader` fails.
    pub fn from_record_batches(reader: impl RecordBatchReader) -> Result<Self> {
        let mut cells = ArrowCells::new(reader.schema(), Parser::default());
        cells.extend(reader)?;
        Self::from_cells(&cells)
    }

    pub(crate) fn from_cells(cells: &ArrowCells) -> Result<Self> {
        table::frame(cells, S::layout()?, None).map(Self::from_frame)
    }
}

impl<S: Schema> Dataset<S> {
    /// The rows, with couplings applied, as a batch that shares this dataset's buffers.
    /// Enums are dictionaries, references are index values and slices are columns of bounds.
    ///
    /// # Errors
    /// If a field holds arrays or datasets, or a coupling fails.
    pub fn to_record_batch(&self) -> Result<RecordBatch> {
        batch(&self.frame().flat()?, self.frame().len())
    }
}
