//! Datasets as tables.

use super::flat::{Flat, flatten, refuse_cells};
use super::{Csv, TableFile, json_lines};
use crate::dataset::{Dataset, Frame};
use crate::error::Result;
use crate::schema::{Schema, Tabular};
use std::io::{BufWriter, Write};

impl Frame {
    /// Every field with its couplings applied, as plain columns.
    pub(crate) fn flat(&self) -> Result<Vec<Flat>> {
        self.flattened(false)
    }

    /// The fields that are `wanted`, as a batch.
    #[cfg(any(feature = "python", feature = "query"))]
    pub(crate) fn batch_of(
        &self,
        wanted: impl Fn(&crate::schema::FieldInfo) -> bool,
    ) -> Result<arrow_array::RecordBatch> {
        let (fields, nodes): (Vec<_>, Vec<_>) =
            self.fields.iter().zip(self.field_nodes()).filter(|(field, _)| wanted(field)).unzip();
        super::arrow::batch(
            &flatten(fields.into_iter().zip(&self.compute(&nodes)?), false)?,
            self.len(),
        )
    }

    /// Like [`flat`](Self::flat), and if asked with the columns that are implied.
    pub(crate) fn flattened(&self, with_implied: bool) -> Result<Vec<Flat>> {
        self.fields.iter().try_for_each(refuse_cells)?;
        flatten(self.fields.iter().zip(&self.compute(&self.field_nodes())?), with_implied)
    }
}

impl TableFile {
    /// Writes frames of the same fields, of which there is at least one.
    pub(crate) fn write_frames(&self, frames: impl Iterator<Item = Result<Frame>>) -> Result {
        // A later slice may have a step or padding, so their columns are always written.
        let mut pieces =
            frames.map(|frame| frame.and_then(|it| Ok((it.flattened(true)?, it.len()))));
        let first = pieces.next().expect("there is at least one frame")?;
        // Kept apart, so that a fault in making the rows is not laid on the file being written.
        let mut fault = None;
        let mut rest = pieces.inspect(|piece| fault = piece.as_ref().err().cloned());
        let written = self.write_pieces(first, &mut rest);
        fault.map_or(written, Err)
    }
}

impl<S: Schema> Dataset<S> {
    /// Writes the rows as CSV, or as TSV if the file is named `.tsv`.
    ///
    /// Text that a spreadsheet would run as a formula gets a leading `'`, which reading takes off
    /// again; see [`Csv::raw_text`].
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("calls.csv");
    /// calls.write_csv(&path)?;
    /// assert_eq!(Call::read_csv(&path)?.row(1)?.site, "oak");
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`write_table`](Self::write_table).
    pub fn write_csv(&self, file: impl Into<Csv>) -> Result
    where
        S: Tabular,
    {
        self.write_table(file.into())
    }

    /// Writes the rows as Parquet.
    ///
    /// # Errors
    /// As for [`write_table`](Self::write_table).
    #[cfg(feature = "parquet")]
    pub fn write_parquet(&self, file: impl Into<super::Parquet>) -> Result
    where
        S: Tabular,
    {
        self.write_table(file.into())
    }

    /// Writes the rows in the format that the file's suffix names, with couplings applied, in the
    /// columns that [`Load`](super::Load) reads. [`TableFile`] has an example.
    ///
    /// # Errors
    /// If an erased field holds arrays or datasets, or the file cannot be written. A file that was there is
    /// then unchanged.
    pub fn write_table(&self, file: impl Into<TableFile>) -> Result
    where
        S: Tabular,
    {
        file.into().write(&self.frame().flat()?, self.frame().len())
    }

    /// Prints one JSON object a row. Slices, arrays and datasets are described as in a preview.
    ///
    /// # Errors
    /// If a coupling or `out` fails.
    #[doc(hidden)]
    pub fn print_json(&self, out: impl Write) -> Result {
        let (frame, mut out) = (self.frame(), BufWriter::new(out));
        let mut columns = Vec::new();
        for (field, column) in frame.fields.iter().zip(frame.compute(&frame.field_nodes())?) {
            let flat = Flat::new(&field.name, field.nullable, column.dereferenced()?);
            columns.extend((!field.shadowed && !field.is_composite()).then_some(flat));
        }
        json_lines::write(&mut out, &columns, frame.len())?;
        Ok(out.flush()?)
    }
}
