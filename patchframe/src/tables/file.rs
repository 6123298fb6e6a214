//! A table file of any format.

use super::arrow::{self, ArrowCells};
use super::csv::{self, Csv, CsvCells};
use super::flat::Flat;
use super::json_lines::{self, JsonCells};
use super::names::Want;
use super::table::Cells;
use super::text::Parser;
use super::{fetch, gzip, ipc};
use crate::error::{Result, bail, error};
use crate::formats::{Formats, TableFormat, write_atomically};
use crate::io::place;
use arrow_array::RecordBatch;
use std::io::Write;
use std::path::Path;

/// A table in any format: CSV, TSV, JSON Lines, Parquet, Arrow IPC, Excel or one of your own.
///
/// The format is picked by content or suffix when reading, and by suffix when writing. Any path
/// converts into one, and so do [`Csv`] and `Parquet`, with their options.
///
/// ```
/// use patchframe::prelude::*;
/// use patchframe::schema::Erased;
///
/// let folder = tempfile::tempdir()?;
/// let (from, to) = (folder.path().join("a.tsv"), folder.path().join("a.jsonl"));
/// std::fs::write(&from, "id\tgain\n007\t1,5\n")?;
///
/// Erased::read_table(&from)?.write_table(&to)?;
/// assert_eq!(std::fs::read_to_string(&to)?, "{\"id\":\"007\",\"gain\":1.5}\n");
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct TableFile {
    /// The path and every option, whatever the format.
    pub(crate) text: Csv,
    pub(crate) format: Option<TableFormat>,
    formats: Formats,
}

impl TableFile {
    /// The file at `path`.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self::with_options(Csv::new(path))
    }

    /// The file that `options` names, with those options that apply to whatever format it is in.
    #[doc(hidden)]
    pub fn with_options(options: Csv) -> Self {
        Self { text: options, format: None, formats: Formats::new() }
    }

    /// Its format, whatever its name and content suggest.
    pub fn format(self, format: TableFormat) -> Self {
        Self { format: Some(format), ..self }
    }

    /// The sheet of a workbook to read. The default is the only visible one that has the columns.
    pub fn sheet(mut self, name: impl Into<String>) -> Self {
        self.text.options.sheet = Some(name.into());
        self
    }

    /// Picks among these formats, which may include your own.
    pub fn formats(self, formats: Formats) -> Self {
        Self { formats, ..self }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.text.path
    }

    /// Another file with the same options.
    pub(crate) fn at(&self, path: &Path) -> Self {
        Self { text: Csv { path: path.to_owned(), ..self.text.clone() }, ..self.clone() }
    }

    pub(crate) fn format_to_read(&self) -> Result<TableFormat> {
        let path = self.path();
        // Several Parquet files can be one table.
        let several = TableFormat::by_suffix(path)
            .filter(|f| *f == TableFormat::Parquet && !place::is_file(path));
        // A sheet takes the options of CSV, so `read_csv` may be given one.
        let workbook = TableFormat::by_suffix(path)
            .filter(|f| *f == TableFormat::Workbook && self.format == Some(TableFormat::Csv));
        if let Some(format) = workbook.or(self.format).or(several) {
            return Ok(format);
        }
        let format = fetch::again_if_changed(|| self.formats.table_format(path))?;
        #[cfg(feature = "parquet")]
        let format =
            format.or_else(|| super::parquet::is_folder(path).then_some(TableFormat::Parquet));
        format.ok_or_else(|| {
            error!(
                Unsupported,
                "this is not a table in a known format (CSV, TSV, JSON Lines, Parquet, Arrow IPC, Excel)"
            )
        })
    }

    pub(crate) fn open<T>(
        &self,
        wants: Option<&[Want]>,
        with: impl FnOnce(Opened<'_>) -> Result<T>,
    ) -> Result<T> {
        let (path, parser) = (self.path(), Parser::new(&self.text.spelling)?);
        let encoding = self.text.options.encoding.as_deref();
        match self.format_to_read()? {
            TableFormat::Csv => {
                let bytes = gzip::read(path)?;
                with(Opened::Csv(CsvCells::new(
                    &csv::decode(&bytes, encoding)?.0,
                    &self.text,
                    wants,
                )?))
            }
            TableFormat::JsonLines => {
                let bytes = gzip::read(path)?;
                with(Opened::Json(JsonCells::new(
                    &csv::decode(&bytes, encoding)?.0,
                    wants,
                    parser,
                )?))
            }
            TableFormat::Ipc => with(Opened::Arrow(ipc::read(fetch::whole(path)?, parser)?)),
            #[cfg(feature = "parquet")]
            TableFormat::Parquet => with(super::parquet::read(path, wants, parser)?),
            #[cfg(not(feature = "parquet"))]
            TableFormat::Parquet => Err(crate::formats::needs_feature("parquet")),
            #[cfg(feature = "xlsx")]
            TableFormat::Workbook => {
                super::workbook::read(&self.text, wants, |cells| with(Opened::Csv(cells)))
            }
            #[cfg(not(feature = "xlsx"))]
            TableFormat::Workbook => Err(crate::formats::needs_feature("xlsx")),
            TableFormat::Registered => {
                with(Opened::Arrow(ArrowCells::one(self.formats.read_table(path)?, parser)?))
            }
        }
    }

    pub(crate) fn write(&self, columns: &[Flat], rows: usize) -> Result {
        self.write_pieces((columns.to_vec(), rows), &mut std::iter::empty())
    }

    /// `first`, and then `rest`. Each is the same columns, with a count of their rows.
    pub(crate) fn write_pieces(
        &self,
        first: (Vec<Flat>, usize),
        rest: &mut dyn Iterator<Item = Result<(Vec<Flat>, usize)>>,
    ) -> Result {
        let format = self.format.or(TableFormat::by_suffix(self.path())).ok_or_else(|| {
            error!(
                InvalidArgument,
                "name the file .csv, .tsv, .jsonl, .parquet or .arrow, or set its `format`"
            )
            .in_file(self.path())
        })?;
        write_atomically(self.path(), |out| {
            if !matches!(format, TableFormat::Csv | TableFormat::JsonLines) {
                let batch = |(columns, rows): (Vec<Flat>, usize)| arrow::batch(&columns, rows);
                return format.write_batches(out, &batch(first)?, &mut rest.map(|it| batch(it?)));
            }
            gzip::write(self.path(), out, |out| {
                let (mut text, mut written) = (self.text.clone(), 0);
                for piece in std::iter::once(Ok(first)).chain(rest) {
                    let (columns, rows) = piece?;
                    let result = match format {
                        TableFormat::Csv => csv::write(out, &text, &columns, rows),
                        _ => json_lines::write(out, &columns, rows),
                    };
                    result.map_err(|error| error.after_rows(written))?;
                    (text, written) = (text.header(false), written + rows);
                }
                Ok(())
            })
        })
    }
}

pub(crate) enum Opened<'a> {
    Csv(CsvCells<'a>),
    Json(JsonCells<'a>),
    Arrow(ArrowCells),
    #[cfg(feature = "parquet")]
    Several(super::parquet::Several),
}

impl Opened<'_> {
    pub fn cells(&self) -> &dyn Cells {
        match self {
            Self::Csv(cells) => cells,
            Self::Json(cells) => cells,
            Self::Arrow(cells) => cells,
            #[cfg(feature = "parquet")]
            Self::Several(cells) => cells,
        }
    }
}

impl TableFormat {
    pub(crate) fn write_batch(self, out: &mut (dyn Write + Send), batch: &RecordBatch) -> Result {
        self.write_batches(out, batch, &mut std::iter::empty())
    }

    fn write_batches(
        self,
        out: &mut (dyn Write + Send),
        first: &RecordBatch,
        rest: &mut dyn Iterator<Item = Result<RecordBatch>>,
    ) -> Result {
        match self {
            Self::Ipc => ipc::write(out, first, rest),
            #[cfg(feature = "parquet")]
            Self::Parquet => super::parquet::write(out, first, rest),
            #[cfg(not(feature = "parquet"))]
            Self::Parquet => Err(crate::formats::needs_feature("parquet")),
            _ => bail!(Unsupported, "a {self} table can only be read"),
        }
    }
}

impl<P: AsRef<Path>> From<P> for TableFile {
    fn from(path: P) -> Self {
        Self::new(path)
    }
}

impl From<Csv> for TableFile {
    fn from(text: Csv) -> Self {
        Self::with_options(text).format(TableFormat::Csv)
    }
}

#[cfg(feature = "parquet")]
impl From<super::Parquet> for TableFile {
    fn from(file: super::Parquet) -> Self {
        let text = Csv { spelling: file.spelling, ..Csv::new(file.path) };
        Self::with_options(text).format(TableFormat::Parquet)
    }
}
