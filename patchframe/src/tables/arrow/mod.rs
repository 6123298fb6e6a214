//! Tables that are already Arrow: record batches, Parquet and IPC.

mod batches;
mod export;
#[cfg(feature = "ffi")]
mod ffi;
mod import;

pub(crate) use export::{batch, compact, compacted, labelled};
pub(crate) use import::{convert, natural};

use super::names;
use super::table::Cells;
use super::text::Parser;
use crate::error::{Error, ErrorKind, Result, ensure};
use crate::schema::{Column, Kind};
use arrow_array::{ArrayRef, RecordBatch, new_empty_array};
use arrow_schema::{ArrowError, DataType, SchemaRef};

/// Record batches of one schema.
pub struct ArrowCells {
    pub schema: SchemaRef,
    pub batches: Vec<RecordBatch>,
    names: Vec<String>,
    parser: Parser,
}

impl ArrowCells {
    pub fn new(schema: SchemaRef, parser: Parser) -> Self {
        let name = |(at, field): (usize, &arrow_schema::FieldRef)| match field.name().is_empty() {
            true => names::numbered(at),
            false => field.name().clone(),
        };
        let names = schema.fields().iter().enumerate().map(name).collect();
        Self { schema, batches: Vec::new(), names, parser }
    }

    pub fn named(self, names: Vec<String>) -> Self {
        Self { names, ..self }
    }

    pub fn one(batch: RecordBatch, parser: Parser) -> Result<Self> {
        let mut cells = Self::new(batch.schema(), parser);
        cells.extend([Ok(batch)])?;
        Ok(cells)
    }

    pub fn extend(
        &mut self,
        batches: impl IntoIterator<Item = Result<RecordBatch, ArrowError>>,
    ) -> Result {
        let columns = |schema: &SchemaRef| -> Vec<_> {
            schema
                .fields()
                .iter()
                .map(|field| format!("{}: {}", field.name(), field.data_type()))
                .collect()
        };
        let (first, most) = (columns(&self.schema), crate::limits::ROWS);
        let mut rows = self.rows();
        for batch in batches {
            let batch = batch.map_err(damaged)?;
            let own = columns(batch.schema_ref());
            ensure!(
                own == first,
                SchemaMismatch,
                "the columns {own:?} differ from those before, {first:?}"
            );
            rows = rows.saturating_add(batch.num_rows());
            ensure!(rows <= most, Limit, "the rows pass the limit of {most}");
            self.batches.push(batch);
        }
        Ok(())
    }

    /// One column of all batches.
    pub fn array(&self, at: usize) -> Result<ArrayRef> {
        match &self.batches[..] {
            [] => Ok(new_empty_array(self.schema.field(at).data_type())),
            [only] => Ok(only.column(at).clone()),
            batches => {
                let parts = batches.iter().map(|batch| import::widened(batch.column(at)));
                let parts = parts.collect::<Result<Vec<_>>>()?;
                Ok(arrow_select::concat::concat(
                    &parts.iter().map(|part| &**part).collect::<Vec<_>>(),
                )?)
            }
        }
    }
}

impl Cells for ArrowCells {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn rows(&self) -> usize {
        self.batches.iter().map(RecordBatch::num_rows).sum()
    }

    fn read(&self, at: usize, kind: &Kind) -> Result<Column> {
        convert(&self.array(at)?, kind, &self.parser)
    }

    fn infer(&self, at: usize) -> Result<(Column, Option<Error>)> {
        Ok((natural(&self.array(at)?, &self.parser)?, None))
    }

    fn is_coarse(&self, at: usize) -> bool {
        let mut stored = self.schema.field(at).data_type();
        while let DataType::Dictionary(_, values) = stored {
            stored = values;
        }
        matches!(stored, DataType::Float16 | DataType::Float32)
    }
}

pub fn damaged(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    // A store's failure reaches here through the decoder, and is not damage.
    let mut causes =
        std::iter::successors(Some(&cause as &dyn std::error::Error), |it| it.source());
    let ours = causes
        .find_map(|it| it.downcast_ref::<std::io::Error>()?.get_ref()?.downcast_ref().cloned());
    ours.unwrap_or_else(|| Error::caused(ErrorKind::Format, cause))
}

/// Arrow's decoders panic on some damaged files.
pub fn decoding<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    crate::error::catching("the file is damaged", decode)
}
