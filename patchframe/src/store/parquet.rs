//! Parquet files.

use super::arrow::{ArrowCells, damaged, decoding};
use super::names::{self, Want};
use super::text::{Parser, Spelling};
use crate::error::{Error, Result, ensure};
use crate::source::place;
use crate::url::redacted;
use arrow_array::{RecordBatch, RecordBatchReader};
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::ChunkReader;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};

const BATCH_ROWS: usize = 65_536;

/// A Parquet file, or to read also a folder or a glob of them. Any path converts into one.
///
/// ```
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Reading { depth: f32 }
///
/// let folder = tempfile::tempdir()?;
/// for (name, depth) in [("a.parquet", 1.5), ("b.parquet", 2.5)] {
///     Dataset::from_rows([Reading { depth }])?.write_parquet(folder.path().join(name))?;
/// }
/// assert_eq!(Reading::read_parquet(folder.path().join("*.parquet"))?.row(1)?.depth, 2.5);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Parquet {
    pub(crate) path: PathBuf,
    pub(super) spelling: Spelling,
}

impl Parquet {
    /// The file, folder or glob at `path`. Several files are read in the order of their names.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: redacted(path.as_ref()).into_owned(), spelling: Spelling::default() }
    }

    /// The zone of times that give none, as for [`Csv::zone`](super::Csv::zone).
    pub fn zone(mut self, zone: impl Into<String>) -> Self {
        self.spelling.zone = Some(zone.into());
        self
    }
}

impl<P: AsRef<Path>> From<P> for Parquet {
    fn from(path: P) -> Self {
        Self::new(path)
    }
}

/// The files that `pattern` names, as one table. Only the columns in `wants` are decoded.
pub fn read(pattern: &Path, wants: Option<&[Want]>, parser: Parser) -> Result<ArrowCells> {
    let is_parquet =
        |path: &Path| crate::formats::has_suffix(path, &["parquet"]) && place::is_file(path);
    let mut cells: Option<ArrowCells> = None;
    for path in crate::formats::listing::list(pattern, &is_parquet)?.paths {
        let add = || {
            let (reader, promised) = open(&path, wants)?;
            let cells = cells.get_or_insert_with(|| ArrowCells::new(reader.schema(), parser));
            let mut found = 0;
            cells.extend(
                reader.inspect(|batch| found += batch.as_ref().map_or(0, |b| b.num_rows() as i64)),
            )?;
            ensure!(
                found == promised,
                Format,
                "the file promises {promised} rows, and holds {found}"
            );
            Ok(())
        };
        decoding(add).map_err(|error| error.in_file(&path))?;
    }
    Ok(cells.expect("a listing is never empty"))
}

fn open(path: &Path, wants: Option<&[Want]>) -> Result<(ParquetRecordBatchReader, i64)> {
    #[cfg(feature = "cloud")]
    if crate::url::is_url(path) {
        let object = crate::cloud::ObjectReader::open(path)?;
        let ranges = super::parquet_object::Ranges(object.clone());
        return decoder(ranges, wants, |columns| object.prefetch(columns));
    }
    decoder(File::open(path)?, wants, drop)
}

/// `foresee` is told the bytes of the columns that will be decoded.
fn decoder(
    file: impl ChunkReader + 'static,
    wants: Option<&[Want]>,
    foresee: impl FnOnce(Vec<Range<u64>>),
) -> Result<(ParquetRecordBatchReader, i64)> {
    let mut builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(damaged)?;
    let mut mask = ProjectionMask::all();
    let rows = builder
        .metadata()
        .row_groups()
        .iter()
        .fold(0, |rows, group| group.num_rows().saturating_add(rows));
    if let Some(wants) = wants {
        let headers: Vec<_> = builder.schema().fields().iter().map(|f| f.name().clone()).collect();
        let (found, faults) = names::find(&headers, wants);
        // An error will list every header.
        if faults.is_empty() {
            mask = ProjectionMask::roots(builder.parquet_schema(), found.into_iter().flatten());
        }
    }
    let groups = builder.metadata().row_groups().iter();
    let columns = groups.flat_map(|group| group.columns().iter().enumerate());
    let wanted = columns.filter(|(leaf, _)| mask.leaf_included(*leaf)).map(|it| it.1.byte_range());
    foresee(wanted.map(|(start, len)| start..start.saturating_add(len)).collect());
    builder = builder.with_projection(mask);
    Ok((builder.with_batch_size(BATCH_ROWS).build().map_err(damaged)?, rows))
}

/// A whole file as one batch.
pub fn decode(bytes: Vec<u8>) -> Result<RecordBatch> {
    decoding(|| {
        let builder = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::from(bytes));
        let reader =
            builder.and_then(|it| it.with_batch_size(BATCH_ROWS).build()).map_err(damaged)?;
        let schema = reader.schema();
        let batches = reader.collect::<Result<Vec<_>, _>>().map_err(damaged)?;
        Ok(arrow_select::concat::concat_batches(&schema, &batches)?)
    })
}

/// `first`, and then `rest`.
pub fn write(
    out: &mut (dyn Write + Send),
    first: &RecordBatch,
    rest: &mut dyn Iterator<Item = Result<RecordBatch>>,
) -> Result {
    ensure!(first.num_columns() > 0, Unsupported, "a Parquet file needs at least one column");
    let failure = |cause| match cause {
        ParquetError::External(cause) => Error::caused(crate::ErrorKind::Io, cause),
        cause => Error::caused(crate::ErrorKind::Unsupported, cause),
    };
    let compression = Compression::ZSTD(ZstdLevel::default());
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut writer =
        ArrowWriter::try_new(out, first.schema(), Some(properties)).map_err(failure)?;
    for batch in std::iter::once(Ok(first.clone())).chain(rest) {
        writer.write(&batch?).map_err(failure)?;
    }
    writer.close().map(drop).map_err(failure)
}
