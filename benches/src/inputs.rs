//! The tables that say what the loading workloads read.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use patchframe::{Error, Result};
use std::fs::File;
use std::path::Path;

/// The rows of a Parquet file of `N` integer columns.
pub fn integer_rows<const N: usize>(path: &Path) -> Result<Vec<[i64; N]>> {
    let reader =
        ParquetRecordBatchReaderBuilder::try_new(File::open(path)?).and_then(|file| file.build());
    let mut rows = Vec::new();
    for batch in reader.map_err(Error::other)? {
        let batch = batch?;
        let cell = |row, column| batch.column(column).as_primitive::<Int64Type>().value(row);
        rows.extend(
            (0..batch.num_rows()).map(|row| std::array::from_fn(|column| cell(row, column))),
        );
    }
    Ok(rows)
}
