//! Arrow IPC: the file format, also known as Feather, and the stream format.

use super::arrow::{ArrowCells, damaged, decoding};
use super::text::Parser;
use crate::error::{Error, Result};
use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::FileWriter;
use arrow_schema::ArrowError;
use std::io::Write;

const MAGIC: &[u8] = b"ARROW1";

pub fn read(bytes: Vec<u8>, parser: Parser) -> Result<ArrowCells> {
    let cut_short = || crate::error::error!(Format, "the file is cut short");
    let mut stream = Buffer::from_vec(bytes);
    // A file is a stream between a signature and a footer. Decoding that stream in memory shares
    // its buffers, and allocates nothing for a length that the file merely claims.
    if stream.starts_with(MAGIC) {
        let footer =
            stream.strip_suffix(MAGIC).and_then(|rest| rest.last_chunk()).ok_or_else(cut_short)?;
        let end = stream.len().checked_sub(u32::from_le_bytes(*footer) as usize + 4 + MAGIC.len());
        let start = stream
            .iter()
            .skip(MAGIC.len())
            .position(|&byte| byte != 0)
            .map(|zeros| (MAGIC.len() + zeros) / 8 * 8);
        let (start, end) =
            start.zip(end).filter(|(start, end)| start <= end).ok_or_else(cut_short)?;
        stream = stream.slice_with_length(start, end - start);
    }
    decoding(|| {
        let (mut decoder, mut batches) = (StreamDecoder::new(), Vec::new());
        while !stream.is_empty() {
            batches.extend(decoder.decode(&mut stream).map_err(damaged)?);
        }
        decoder.finish().map_err(damaged)?;
        let mut cells = ArrowCells::new(decoder.schema().ok_or_else(cut_short)?, parser);
        cells.extend(batches.into_iter().map(Ok))?;
        Ok(cells)
    })
}

pub fn write(out: &mut dyn Write, batch: &RecordBatch) -> Result {
    let attempt = || {
        let mut writer = FileWriter::try_new(out, batch.schema_ref())?;
        writer.write(&super::arrow::compacted(batch)?)?;
        writer.finish()
    };
    attempt().map_err(|cause| match cause {
        ArrowError::IoError(_, cause) => Error::from(cause),
        cause => cause.into(),
    })
}
