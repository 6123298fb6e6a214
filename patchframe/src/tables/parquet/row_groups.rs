//! A Parquet file, read a row group at a time.

use super::int96;
use super::pages::RowGroup;
use crate::error::{Error, Result, ensure};
use crate::expr::Restriction;
use crate::expr::eval::ordinals;
use crate::io::parquet::{Chunks, claims, footer, place};
use crate::schema::{Column, Kind};
use crate::tables::arrow::{convert, damaged, decoding};
use crate::tables::fetch::Fetch;
use crate::tables::scan::spans;
use crate::tables::text::Parser;
use arrow_array::RecordBatch;
use arrow_buffer::{BooleanBuffer, Buffer};
use arrow_schema::{DataType, Field, Fields, Schema, SchemaRef};
use bytes::Bytes;
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, RowSelection,
};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::Type;
use parquet::file::metadata::ColumnChunkMetaData;
use std::ops::Range;
use std::sync::Arc;

pub struct RowGroups {
    file: Arc<dyn Fetch>,
    footer: ArrowReaderMetadata,
}

impl RowGroups {
    /// Reads the footer alone. Columns will have the types that the file gives them.
    pub fn as_stored(file: Arc<dyn Fetch>) -> Result<Self> {
        let footer = decoding(|| {
            let footer = Arc::new(footer(file.len(), &|range| fetch(&*file, range))?);
            ArrowReaderMetadata::try_new(footer, ArrowReaderOptions::new()).map_err(damaged)
        })?;
        Ok(Self { file, footer })
    }

    /// Like [`as_stored`](Self::as_stored), but text is decoded straight into the views that
    /// columns hold.
    pub fn open(file: Arc<dyn Fetch>) -> Result<Self> {
        let Self { file, footer } = Self::as_stored(file)?;
        let is_text = |stored: &DataType| matches!(stored, DataType::Utf8 | DataType::LargeUtf8);
        let fields =
            retyped(footer.schema(), |_, stored| is_text(stored).then_some(DataType::Utf8View));
        let options = ArrowReaderOptions::new().with_schema(Schema::new(fields).into());
        let viewed = || ArrowReaderMetadata::try_new(footer.metadata().clone(), options);
        Ok(Self { file, footer: decoding(|| viewed().map_err(damaged))? })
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

    /// The chunks of a row group that `mask` picks, each with the field that it is part of.
    fn picked(
        &self,
        group: usize,
        mask: &ProjectionMask,
    ) -> impl Iterator<Item = (&Field, &ColumnChunkMetaData)> {
        let chunks = self.footer.metadata().row_group(group).columns().iter().enumerate();
        let field =
            |leaf| self.schema().field(self.footer.parquet_schema().get_column_root_idx(leaf));
        chunks.filter(|it| mask.leaf_included(it.0)).map(move |(leaf, chunk)| (field(leaf), chunk))
    }

    fn mask(&self, columns: &[usize]) -> ProjectionMask {
        ProjectionMask::roots(self.footer.parquet_schema(), columns.iter().copied())
    }

    /// Fetches those chunks, and checks what the decoder would not.
    fn fetch(&self, group: usize, mask: &ProjectionMask) -> Result<RowGroup<'_>> {
        self.file.check()?;
        let mut sizes = std::collections::HashMap::new();
        let (mut chunks, rows) = (Vec::new(), self.footer.metadata().row_group(group).num_rows());
        for (field, chunk) in self.picked(group, mask) {
            let (range, with_context) = (place(chunk), |error: Error| error.in_field(field.name()));
            let own = (range.start, fetch(&*self.file, range)?);
            // With no rows, a chunk's place may be any, and nothing is read from it.
            if rows > 0 {
                sizes.insert(
                    own.0,
                    claims::check_pages(&own.1, chunk.compression()).map_err(with_context)?,
                );
            }
            let is_int96 = chunk.column_type() == Type::INT96;
            if rows > 0 && is_int96 && int96::has_nanoseconds(field.data_type()) {
                let alone = Arc::new(Chunks(vec![own.clone()]));
                int96::check_range(alone, chunk, rows as usize).map_err(with_context)?;
            }
            chunks.push(own);
        }
        chunks.sort_by_key(|(start, bytes)| (*start, bytes.len()));
        Ok(RowGroup {
            footer: self.footer.metadata(),
            number: group,
            chunks: Arc::new(Chunks(chunks)),
            sizes,
        })
    }

    /// These columns of every row group, in the file's order.
    pub fn read_all(&self, columns: &[usize], batch_rows: usize) -> Result<Vec<RecordBatch>> {
        let (groups, mask) = (0..self.sizes().count(), self.mask(columns));
        let chunks = groups.clone().flat_map(|group| self.picked(group, &mask));
        self.file.foresee(decoding(|| Ok(chunks.map(|it| place(it.1)).collect()))?);
        let read = |group| self.read(group, columns, batch_rows)?.collect::<Result<Vec<_>>>();
        Ok(crate::util::parallel::try_map(groups, read)?.concat())
    }

    /// These columns of one row group, in the file's order.
    pub fn read(
        &self,
        group: usize,
        columns: &[usize],
        batch_rows: usize,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + Send + use<>> {
        self.read_some(group, columns, &[], None, batch_rows)
    }

    /// Whether a column holds text, and nearly all of it as codes. Written out, a text takes four
    /// bytes for its length alone.
    #[cfg(feature = "query")]
    pub fn has_codes(&self, group: usize, column: usize) -> bool {
        use parquet::basic::Encoding::{PLAIN_DICTIONARY, RLE_DICTIONARY};
        let is_coded = |chunk: &ColumnChunkMetaData| {
            chunk.encodings().any(|it| matches!(it, PLAIN_DICTIONARY | RLE_DICTIONARY))
                && chunk.uncompressed_size() / 3 < chunk.num_values()
        };
        let stored = match self.schema().field(column).data_type() {
            DataType::Dictionary(_, values) => values,
            plain => plain,
        };
        stored.is_string() && self.chunks(group, column).all(is_coded)
    }

    /// Like [`read`](Self::read), of the `kept` rows or else of all. The text of the columns
    /// `as_codes` comes in dictionaries.
    pub fn read_some(
        &self,
        group: usize,
        columns: &[usize],
        as_codes: &[usize],
        kept: Option<&BooleanBuffer>,
        batch_rows: usize,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + Send + use<>> {
        let coded = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
        let fields = retyped(self.schema(), |at, _| as_codes.contains(&at).then(|| coded.clone()));
        let selection = kept.map(|kept| {
            let runs = kept.set_slices().map(|(start, end)| start..end);
            RowSelection::from_consecutive_ranges(runs, kept.len())
        });
        let mut reader = decoding(|| {
            let mask = self.mask(columns);
            let group = self.fetch(group, &mask)?;
            let levels =
                parquet_to_arrow_field_levels(self.footer.parquet_schema(), mask, Some(&fields));
            let batch_rows = batch_rows
                .min(self.footer.metadata().row_group(group.number).num_rows() as usize)
                .max(1);
            ParquetRecordBatchReader::try_new_with_row_groups(
                &levels.map_err(damaged)?,
                &group,
                batch_rows,
                selection,
            )
            .map_err(damaged)
        })?;
        let all = self.footer.metadata().row_group(group).num_rows();
        let (promised, mut found) = (kept.map_or(all, |kept| kept.count_set_bits() as i64), 0);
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
        let decide = || match self.extremes(group, column, &restriction.values.kind, parser)? {
            Some([least, most]) => spans(&least, &most, restriction),
            None => Ok(true),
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
            (statistics.map_err(damaged)?, self.footer.metadata().row_group(group));
        let least = convert(&statistics.row_group_mins([group]).map_err(damaged)?, kind, parser)?;
        let most = convert(&statistics.row_group_maxes([group]).map_err(damaged)?, kind, parser)?;
        for extreme in [&least, &most] {
            if extreme.is_null(0) || (kind.is_float() && ordinals(extreme, 0)?.value(0) == 0) {
                return Ok(None);
            }
        }
        Ok(Some([least, most]))
    }
}

/// Each column with the type that `change` gives for its number and its own type, if it gives one.
fn retyped(schema: &Schema, change: impl Fn(usize, &DataType) -> Option<DataType>) -> Fields {
    let field = |(at, own): (usize, &Arc<Field>)| match change(at, own.data_type()) {
        Some(changed) => Arc::new(Field::clone(own).with_data_type(changed)),
        None => own.clone(),
    };
    schema.fields().iter().enumerate().map(field).collect()
}

fn fetch(file: &dyn Fetch, range: Range<u64>) -> Result<Bytes> {
    struct Owner(Buffer);
    impl AsRef<[u8]> for Owner {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    let (end, len) = (range.end, file.len());
    ensure!(end <= len, Format, "the file ends at byte {len}, before {end}");
    Ok(Bytes::from_owner(Owner(file.fetch(range)?)))
}
