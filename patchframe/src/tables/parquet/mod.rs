//! Parquet files.

mod int96;
mod pages;
mod row_groups;
mod several;

pub(crate) use row_groups::RowGroups;
pub(crate) use several::Several;

use super::arrow::ArrowCells;
use super::fetch;
use super::file::Opened;
use super::names::{self, Want};
use super::parts::{self, Keyed, PartFile};
use super::table::Cells;
use super::text::{Parser, Spelling};
use crate::error::{Error, Result, ensure};
use crate::formats::TableFormat;
use crate::util::url::redacted;
use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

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
    pub(crate) spelling: Spelling,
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

/// Whether `path` is a folder whose tables are all Parquet, other than a saved dataset.
pub fn is_folder(path: &Path) -> bool {
    let holds = |format| parts::list(path, Some(format)).is_ok();
    crate::io::place::is_dir(path)
        && !crate::store::Saved::is_saved(path)
        && holds(TableFormat::Parquet)
        && ![TableFormat::Csv, TableFormat::JsonLines, TableFormat::Ipc].into_iter().any(holds)
}

/// The files that `pattern` names, as one table. Only the columns in `wants` are decoded.
pub fn read(pattern: &Path, wants: Option<&[Want]>, parser: Parser) -> Result<Opened<'static>> {
    let mut several = Several::default();
    for PartFile { path, keys } in parts::list(pattern, Some(TableFormat::Parquet))? {
        let with_context = |error: Error| error.in_file(&path);
        let cells = fetch::again_if_changed(|| read_file(&path, &keys, wants, parser));
        let cells = cells.map_err(with_context)?;
        if path == pattern {
            return Ok(Opened::Arrow(cells));
        }
        several
            .push(path.clone(), Keyed::new(cells.into(), &keys, parser), wants)
            .map_err(with_context)?;
    }
    Ok(Opened::Several(several))
}

pub fn read_file(
    path: &Path,
    keys: &[parts::Key],
    wants: Option<&[Want]>,
    parser: Parser,
) -> Result<ArrowCells> {
    let groups = RowGroups::as_stored(fetch::open(path)?)?;
    let all = ArrowCells::new(groups.schema().clone(), parser);
    let mut columns = Vec::from_iter(0..all.names().len());
    if let Some(wants) = wants {
        let (found, faults) = names::find(Keyed::new(&all, keys, parser).names(), wants);
        // An error will list every header.
        if faults.is_empty() {
            columns.retain(|at| found.contains(&Some(*at)));
        }
    }
    let names = columns.iter().map(|&at| all.names()[at].clone()).collect();
    let mut cells = ArrowCells::new(all.schema.project(&columns)?.into(), parser).named(names);
    cells.extend(groups.read_all(&columns, BATCH_ROWS)?.into_iter().map(Ok))?;
    Ok(cells)
}

/// A whole file as one batch.
pub fn decode(bytes: Vec<u8>) -> Result<RecordBatch> {
    let groups = RowGroups::as_stored(Arc::new(Buffer::from_vec(bytes)))?;
    let (schema, all) = (groups.schema(), Vec::from_iter(0..groups.schema().fields().len()));
    let batches = groups.read_all(&all, BATCH_ROWS)?;
    super::arrow::decoding(|| Ok(arrow_select::concat::concat_batches(schema, &batches)?))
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
