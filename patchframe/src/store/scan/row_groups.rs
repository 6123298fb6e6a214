//! A Parquet file, read a row group at a time.

use super::PIECE_ROWS;
use crate::error::{Error, Result, ensure, error};
use crate::expr::Restriction;
use crate::expr::eval::{comparator, ordinals};
use crate::schema::{Column, Kind};
use crate::source::{DataFile, OpenFile};
use crate::store::arrow::{convert, damaged, decoding};
use crate::store::text::Parser;
use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use bytes::{Buf, Bytes};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use std::ops::Range;
use std::sync::Arc;

pub struct RowGroups {
    file: Arc<DataFile>,
    footer: ArrowReaderMetadata,
}

impl RowGroups {
    /// Reads the footer alone.
    pub fn open(file: Arc<DataFile>) -> Result<Self> {
        let footer = decoding(|| {
            let whole = Ranges { file: file.clone(), fetched: Vec::new() };
            let footer = ArrowReaderMetadata::load(&whole, ArrowReaderOptions::new());
            let footer = footer.map_err(failure)?;
            // Text is decoded straight into the views that columns hold.
            let as_view = |field: &Arc<Field>| match field.data_type() {
                DataType::Utf8 | DataType::LargeUtf8 => {
                    Field::clone(field).with_data_type(DataType::Utf8View)
                }
                _ => Field::clone(field),
            };
            let schema = Schema::new(Vec::from_iter(footer.schema().fields().iter().map(as_view)));
            let options = ArrowReaderOptions::new().with_schema(schema.into());
            ArrowReaderMetadata::try_new(footer.metadata().clone(), options).map_err(failure)
        })?;
        let is_sound = |group: &RowGroupMetaData| u32::try_from(group.num_rows()).is_ok();
        ensure!(
            footer.metadata().row_groups().iter().all(is_sound),
            Format,
            "a row group promises an impossible number of rows"
        );
        Ok(Self { file, footer })
    }

    pub fn schema(&self) -> &SchemaRef {
        self.footer.schema()
    }

    pub fn sizes(&self) -> impl Iterator<Item = usize> {
        self.footer.metadata().row_groups().iter().map(|group| group.num_rows() as usize)
    }

    /// The parts of a row group that hold a column.
    fn chunks(&self, group: usize, column: usize) -> impl Iterator<Item = &ColumnChunkMetaData> {
        let (schema, group) =
            (self.footer.parquet_schema(), self.footer.metadata().row_group(group));
        let chunks = group.columns().iter().enumerate();
        chunks.filter(move |(leaf, _)| schema.get_column_root_idx(*leaf) == column).map(|it| it.1)
    }

    pub fn may_have_nulls(&self, column: usize) -> bool {
        let mut chunks = (0..self.sizes().count()).flat_map(|group| self.chunks(group, column));
        self.schema().field(column).is_nullable()
            && chunks.any(|chunk| chunk.statistics().and_then(|it| it.null_count_opt()) != Some(0))
    }

    /// These columns of one row group, in the file's order.
    pub fn read(
        &self,
        group: usize,
        columns: &[usize],
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + Send + use<>> {
        let mut reader = decoding(|| {
            self.file.check()?;
            let fetch = |chunk: &ColumnChunkMetaData| {
                let (start, len) = chunk.byte_range();
                Ok((start, fetch(&self.file, start..start.saturating_add(len))?))
            };
            let chunks = columns.iter().flat_map(|&column| self.chunks(group, column));
            let fetched = chunks.map(fetch).collect::<Result<_>>()?;
            let ranges = Ranges { file: self.file.clone(), fetched };
            let mask = ProjectionMask::roots(self.footer.parquet_schema(), columns.iter().copied());
            ParquetRecordBatchReaderBuilder::new_with_metadata(ranges, self.footer.clone())
                .with_row_groups(vec![group])
                .with_projection(mask)
                .with_batch_size(PIECE_ROWS)
                .build()
                .map_err(failure)
        })?;
        let (promised, mut found) = (self.footer.metadata().row_group(group).num_rows(), 0);
        let mut next = move || {
            let batch = decoding(|| reader.next().transpose().map_err(damaged))?;
            found += batch.as_ref().map_or(0, |batch| batch.num_rows() as i64);
            ensure!(
                found == promised || (found < promised && batch.is_some()),
                Format,
                "a row group promises {promised} rows, and holds {found}"
            );
            Ok(batch)
        };
        Ok(std::iter::from_fn(move || next().transpose()))
    }

    /// False only if the footer shows that no value of the column meets `restriction`.
    pub fn may_hold(
        &self,
        group: usize,
        column: usize,
        restriction: &Restriction,
        parser: &Parser,
    ) -> bool {
        let Restriction { values, .. } = restriction;
        let decide = || {
            let Some([least, most]) = self.extremes(group, column, &values.kind, parser)? else {
                return Ok(true);
            };
            let order = comparator(&Column::concat(&[&least, &most, values])?, false)?;
            Ok((2..2 + values.len()).any(|value| {
                (!restriction.sets_ceiling() || order(0, value).is_le())
                    && (!restriction.sets_floor() || order(value, 1).is_le())
            }))
        };
        // Statistics that do not fit the field say nothing, and reading reports any real fault.
        decoding(decide).unwrap_or(true)
    }

    fn extremes(
        &self,
        group: usize,
        column: usize,
        kind: &Kind,
        parser: &Parser,
    ) -> Result<Option<[Column; 2]>> {
        let field = self.schema().field(column);
        let keeps_order = match kind {
            Kind::Text => *field.data_type() == DataType::Utf8View,
            Kind::Number(_) | Kind::Date | Kind::Timestamp => field.data_type().is_primitive(),
            _ => false,
        };
        // Old writers ordered text and unsigned numbers as if they were signed.
        let is_current = |chunk: &ColumnChunkMetaData| {
            chunk.statistics().is_some_and(|it| !it.is_min_max_deprecated())
        };
        if !keeps_order || !self.chunks(group, column).all(is_current) {
            return Ok(None);
        }
        let statistics =
            StatisticsConverter::try_new(field.name(), self.schema(), self.footer.parquet_schema());
        let (statistics, group) =
            (statistics.map_err(failure)?, self.footer.metadata().row_group(group));
        let least = convert(&statistics.row_group_mins([group]).map_err(failure)?, kind, parser)?;
        let most = convert(&statistics.row_group_maxes([group]).map_err(failure)?, kind, parser)?;
        for extreme in [&least, &most] {
            if extreme.is_null(0) || (kind.is_float() && ordinals(extreme, 0)?.value(0) == 0) {
                return Ok(None);
            }
        }
        Ok(Some([least, most]))
    }
}

fn failure(cause: ParquetError) -> Error {
    match cause {
        ParquetError::External(cause) if cause.is::<Error>() => {
            *cause.downcast().unwrap_or_else(|_| error!(Format, "the file is damaged").into())
        }
        cause => damaged(cause),
    }
}

/// Shares the file's mapping, if it has one.
fn fetch(file: &DataFile, range: Range<u64>) -> Result<Bytes> {
    struct Mapped(OpenFile);
    impl AsRef<[u8]> for Mapped {
        fn as_ref(&self) -> &[u8] {
            self.0.mapped().unwrap_or_default()
        }
    }
    let (open, mut read) = (file.acquire()?, Vec::new());
    let len = open.bytes(range.clone(), &mut read)?.len();
    Ok(match open.mapped() {
        Some(_) => Bytes::from_owner(Mapped(open)).slice(range.start as usize..range.end as usize),
        None => Bytes::from(read).slice(..len),
    })
}

/// A file, with the column chunks that are to be decoded fetched whole, each with its start.
struct Ranges {
    file: Arc<DataFile>,
    fetched: Vec<(u64, Bytes)>,
}

impl Ranges {
    /// From `start` to the end of its chunk or, outside the chunks, to `end`.
    fn from(&self, start: u64, end: u64) -> Result<Bytes, ParquetError> {
        let within = |(first, bytes): &(u64, Bytes)| {
            let skipped = start.checked_sub(*first).filter(|&at| at < bytes.len() as u64)?;
            Some(bytes.slice(skipped as usize..))
        };
        let found = self.fetched.iter().find_map(within);
        let found = found.map_or_else(|| fetch(&self.file, start..end), Ok);
        found.map_err(|error| ParquetError::External(error.into()))
    }
}

impl Length for Ranges {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for Ranges {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(self.from(start, self.len())?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        let bytes = self.from(start, start.saturating_add(length as u64))?;
        let cut_short = || ParquetError::EOF("a page runs past its column".into());
        (length <= bytes.len()).then(|| bytes.slice(..length)).ok_or_else(cut_short)
    }
}
