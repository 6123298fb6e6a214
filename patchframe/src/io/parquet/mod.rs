//! The footer and the column chunks of a Parquet file, made safe for its decoder.

pub mod claims;
mod thrift;

use crate::error::{Error, ErrorKind, Result, catching, ensure, error};
use bytes::{Buf, Bytes};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};
use std::ops::Range;

/// The footer of a file of `len` bytes.
pub fn footer(len: u64, fetch: &dyn Fn(Range<u64>) -> Result<Bytes>) -> Result<ParquetMetaData> {
    let unsound = || error!(Format, "the file is cut short, or is not Parquet");
    let end = len.checked_sub(8).ok_or_else(unsound)?;
    let tail = fetch(end..len)?;
    ensure!(!tail.ends_with(b"PARE"), Unsupported, "the file is encrypted");
    let len = tail.strip_suffix(b"PAR1").and_then(<[u8]>::first_chunk).ok_or_else(unsound)?;
    let start = end.checked_sub(u32::from_le_bytes(*len).into()).ok_or_else(unsound)?;
    let footer = fetch(start..end)?;
    claims::check_footer(&footer)?;
    let footer = decoding(|| ParquetMetaDataReader::decode_metadata(&footer))?;
    let is_sound = footer.row_groups().iter().all(|group| u32::try_from(group.num_rows()).is_ok());
    ensure!(is_sound, Format, "a row group promises an impossible number of rows");
    Ok(footer)
}

/// The decoder panics on some damaged files.
pub fn decoding<T>(decode: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    catching("the file is damaged", || decode().map_err(|it| Error::caused(ErrorKind::Format, it)))
}

/// It panics for a negative offset.
pub fn place(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let (start, len) = chunk.byte_range();
    start..start.saturating_add(len)
}

/// The column chunks that are to be decoded, each after its start in the file, in that order.
pub struct Chunks(pub Vec<(u64, Bytes)>);

impl Chunks {
    /// From `start` to the end of its chunk, which is at least `len` bytes on.
    fn from(&self, start: u64, len: usize) -> Result<Bytes, ParquetError> {
        let chunk = self.0[..self.0.partition_point(|chunk| chunk.0 <= start)].last();
        let rest = chunk.and_then(|(first, bytes)| {
            let skipped = usize::try_from(start - first).ok()?;
            (skipped.checked_add(len)? <= bytes.len()).then(|| bytes.slice(skipped..))
        });
        rest.ok_or_else(|| ParquetError::EOF("a page runs past its column".into()))
    }
}

impl Length for Chunks {
    fn len(&self) -> u64 {
        self.0.last().map_or(0, |(start, bytes)| start + bytes.len() as u64)
    }
}

impl ChunkReader for Chunks {
    type T = bytes::buf::Reader<Bytes>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(self.from(start, 0)?.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        Ok(self.from(start, length)?.slice(..length))
    }
}
