//! Spark's and Hive's times, which reach further than nanoseconds since 1970 do.

use crate::error::{Result, bail};
use crate::tables::arrow::damaged;
use arrow_schema::{DataType, TimeUnit};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{Int96, Int96Type};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::ChunkReader;
use parquet::file::serialized_reader::SerializedPageReader;
use std::sync::Arc;

const ROWS_AT_ONCE: usize = 8192;

/// Whether a column of this type has times in nanoseconds, at any depth.
pub fn has_nanoseconds(data_type: &DataType) -> bool {
    use DataType::*;
    match data_type {
        Timestamp(unit, _) => *unit == TimeUnit::Nanosecond,
        List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => {
            has_nanoseconds(item.data_type())
        }
        ListView(item) | LargeListView(item) => has_nanoseconds(item.data_type()),
        Struct(fields) => fields.iter().any(|field| has_nanoseconds(field.data_type())),
        Dictionary(_, values) => has_nanoseconds(values),
        _ => false,
    }
}

/// Refuses a time that the decoder would wrap around into another century.
pub fn check_range(
    file: Arc<impl ChunkReader + 'static>,
    chunk: &ColumnChunkMetaData,
    rows: usize,
) -> Result {
    let pages = SerializedPageReader::new(file, chunk, rows, None).map_err(damaged)?;
    let mut reader = ColumnReaderImpl::<Int96Type>::new(chunk.column_descr_ptr(), Box::new(pages));
    let wraps = |time: &&Int96| (time.to_nanos() / 1_000_000_000).abs_diff(time.to_seconds()) > 1;
    loop {
        let (mut definitions, mut repetitions, mut times) = (Vec::new(), Vec::new(), Vec::new());
        let read = reader.read_records(
            ROWS_AT_ONCE,
            Some(&mut definitions),
            Some(&mut repetitions),
            &mut times,
        );
        if read.map_err(damaged)?.0 == 0 {
            return Ok(());
        }
        if let Some(time) = times.iter().find(wraps) {
            let time = chrono::DateTime::from_timestamp(time.to_seconds(), 0);
            bail!(
                Overflow,
                "{} lies outside the years 1677 to 2262, which a `Timestamp` holds; read the \
                 table with a struct that leaves this column out",
                time.map_or("a time".into(), |time| time.naive_utc().to_string())
            );
        }
    }
}
