//! A Parquet file at a URL, read in ranges.

use crate::cloud::ObjectReader;
use bytes::Bytes;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};
use std::io::{BufReader, Read, Seek, SeekFrom};

pub struct Ranges(pub ObjectReader);

impl Length for Ranges {
    fn len(&self) -> u64 {
        self.0.size()
    }
}

impl ChunkReader for Ranges {
    type T = BufReader<ObjectReader>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut object = self.0.clone();
        object.seek(SeekFrom::Start(start))?;
        Ok(BufReader::new(object))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        let (end, len) = (start.saturating_add(length as u64), self.len());
        if end > len {
            return Err(ParquetError::EOF(format!("the file ends at byte {len}, before {end}")));
        }
        let mut bytes = vec![0; length];
        self.get_read(start)?.into_inner().read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
