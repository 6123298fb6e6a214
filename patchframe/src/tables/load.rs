//! Datasets from tables.

use super::origin::Origin;
use super::{Csv, TableFile, csv, names, table};
use crate::dataset::{Dataset, Deferred, Frame};
use crate::error::{Error, Result};
use crate::formats::TableFormat;
use crate::schema::internal::Layout;
use crate::schema::{Erased, Record, Tabular};

/// Reads tables as rows of a struct, `Label::read_csv(path)`, or as [`Erased`] rows. Sealed.
///
/// The struct sets the types, and no value is changed to fit one. Columns match by name in any
/// order: exactly, or else ignoring letter case, spaces and underscores. Extra columns are ignored.
/// An enum is read from the names of its variants, a `Ref` from the index value that it points at,
/// and a slice `span` from the columns `span_start` and `span_end` (`bbox_y_start` and so on along
/// several axes).
///
/// ```
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Label {
///     #[patchframe(index)]
///     id: String,
///     start_time: f64,
/// }
///
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("labels.csv");
/// std::fs::write(&path, "Survey 2024\nStart Time;ID\n0,5;007\n")?;
///
/// assert_eq!(Label::read_csv(&path)?.get("007")?.start_time, 0.5);
/// # Ok::<(), patchframe::Error>(())
/// ```
///
#[doc = include_str!("load.md")]
#[diagnostic::on_unimplemented(
    message = "a table cannot be read as `{Self}`",
    note = "use `Erased`, or a struct with `#[derive(Schema)]` and no field of arrays or datasets",
    note = "keep paths in the table, and open them with `c.path.open_in(..)`"
)]
pub trait Load: Tabular {
    /// `None` if the file sets the types.
    #[doc(hidden)]
    fn layout() -> Result<Option<Layout>>;

    /// Reads a CSV or TSV file, or a folder or glob of them in the order of their names. Among
    /// several, an empty file has no rows, and [`Csv::file_column`] tells which file a row is from.
    ///
    /// # Errors
    /// If a column is missing, a value does not fit its field, an index value repeats, or the file
    /// is malformed or ambiguous. The error gives the line, the column and the value.
    fn read_csv(file: impl Into<Csv>) -> Result<Dataset<Self>> {
        Self::read_table(file.into())
    }

    /// Reads a Parquet file, or a folder or glob of them. Only the struct's columns are decoded.
    ///
    /// # Errors
    /// If the file is damaged, or does not fit the struct. Every mismatch is listed.
    #[cfg(feature = "parquet")]
    fn read_parquet(file: impl Into<super::Parquet>) -> Result<Dataset<Self>> {
        Self::read_table(file.into())
    }

    /// Reads a table in whatever format its content or suffix shows.
    ///
    /// # Errors
    /// If the format is unknown, or as for [`read_csv`](Self::read_csv).
    fn read_table(file: impl Into<TableFile>) -> Result<Dataset<Self>> {
        read(&file.into(), Self::layout()?).map(Dataset::from_frame)
    }

    /// Like [`scan_table`](Self::scan_table), for CSV or TSV.
    ///
    /// # Errors
    /// As for that.
    fn scan_csv(files: impl Into<Csv>) -> Result<Deferred<Self>> {
        Self::scan_table(files.into())
    }

    /// Like [`scan_table`](Self::scan_table), for Parquet.
    ///
    /// # Errors
    /// As for that.
    #[cfg(feature = "parquet")]
    fn scan_parquet(files: impl Into<super::Parquet>) -> Result<Deferred<Self>> {
        Self::scan_table(files.into())
    }

    /// Starts a [query](crate::query) on a table file, or on a folder or glob of them in the order
    /// of their names. Only headers are read now, but for the first file of text whose types no
    /// struct gives.
    ///
    /// # Errors
    /// If no file matches, or a header does not fit the struct. A bad value, or a file that has
    /// changed since, is an error when the query runs.
    fn scan_table(files: impl Into<TableFile>) -> Result<Deferred<Self>> {
        super::scan::scan(&files.into(), Self::layout()?).map(Dataset::from_state)
    }
}

// One bound, since rustc shows a trait's own message for a missing method only if no other fails.
#[diagnostic::on_unimplemented(
    message = "a table cannot be read as `{Self}`: that needs `#[derive(Schema)]`, and no field of arrays or datasets",
    note = "keep paths in the table, and open them with `c.path.open_in(..)`"
)]
pub trait Readable: Record + Tabular {}

#[diagnostic::do_not_recommend]
impl<S: Record + Tabular> Readable for S {}

#[diagnostic::do_not_recommend]
impl<S: Readable> Load for S {
    fn layout() -> Result<Option<Layout>> {
        Layout::of::<S>().map(Some)
    }
}

impl Load for Erased {
    fn layout() -> Result<Option<Layout>> {
        Ok(None)
    }
}

/// The table as the struct of `layout`, or else erased.
pub(crate) fn read(file: &TableFile, layout: Option<Layout>) -> Result<Frame> {
    let attempt = || {
        let is_text = || matches!(file.format_to_read(), Ok(TableFormat::Csv));
        if (file.format.is_some() || file.text.options.file_column.is_some())
            && is_text()
            && file.text.is_several()
        {
            let mut frame = csv::several::read(&file.text, layout)?;
            // With no version, no row is written back.
            frame.provenance.push(Origin { version: None, ..Origin::of(file)? }.provenance()?);
            return Ok(frame);
        }
        // Files may then differ in their columns, so each is matched by itself, as in a scan.
        let varies = |it: &Layout| it.fields.iter().any(|field| !field.reading.is_plain());
        if layout.as_ref().is_some_and(varies)
            && !file.path().is_file()
            && matches!(file.format_to_read(), Ok(TableFormat::Parquet))
        {
            let scan = super::scan::scan(file, layout)?;
            return scan.step.as_ref().expect("a scan is a step").op.run(&[]);
        }
        // Taken first, so that a change while the file is being read counts as a change.
        let mut origin = Origin::of(file)?;
        let wants = layout.as_ref().map(|layout| names::wants(&layout.fields)).transpose()?;
        let mut frame = file.open(wants.as_deref(), |table| {
            origin.note_columns(table.cells().names(), wants.as_deref());
            table::frame(table.cells(), layout, Some(file.path()))
        })?;
        frame.provenance.push(origin.provenance()?);
        Ok(frame)
    };
    attempt().map_err(|error: Error| error.in_file(file.path()))
}
