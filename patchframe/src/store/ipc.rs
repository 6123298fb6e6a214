//! Arrow IPC: the file format, also known as Feather, and the stream format.

use super::arrow::{ArrowCells, damaged, decoding};
use super::text::Parser;
use crate::error::{Error, Result, ensure, error};
use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::Block;
use arrow_ipc::reader::{FileDecoder, StreamDecoder};
use arrow_ipc::writer::FileWriter;
use arrow_schema::{ArrowError, SchemaRef};
use std::io::Write;

const MAGIC: &[u8] = b"ARROW1";

/// Decoding in memory shares the buffers, and allocates nothing for a length that is only claimed.
pub fn read(bytes: Vec<u8>, parser: Parser) -> Result<ArrowCells> {
    let bytes = Buffer::from_vec(bytes);
    let read = if bytes.starts_with(MAGIC) { file } else { stream };
    let (schema, batches) = decoding(|| read(bytes))?;
    let mut cells = ArrowCells::new(schema, parser);
    cells.extend(batches.into_iter().map(Ok))?;
    Ok(cells)
}

fn cut_short() -> Error {
    error!(Format, "the file is cut short")
}

fn refusal(cause: ArrowError) -> Error {
    match cause.to_string().contains("decompression requires") {
        true => error!(
            Unsupported,
            "a compressed file needs patchframe's cargo feature `ipc-compression`"
        ),
        false => damaged(cause),
    }
}

fn stream(mut bytes: Buffer) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    let (mut decoder, mut batches) = (StreamDecoder::new(), Vec::new());
    while !bytes.is_empty() {
        batches.extend(decoder.decode(&mut bytes).map_err(refusal)?);
    }
    decoder.finish().map_err(refusal)?;
    Ok((decoder.schema().ok_or_else(cut_short)?, batches))
}

fn file(bytes: Buffer) -> Result<(SchemaRef, Vec<RecordBatch>)> {
    let (rest, len) =
        bytes.strip_suffix(MAGIC).and_then(<[u8]>::split_last_chunk::<4>).ok_or_else(cut_short)?;
    let start = rest.len().checked_sub(u32::from_le_bytes(*len) as usize).ok_or_else(cut_short)?;
    let footer = arrow_ipc::root_as_footer(&rest[start..])
        .map_err(|_| error!(Format, "the footer is damaged"))?;
    let schema = footer.schema().ok_or_else(cut_short)?;
    ensure!(
        schema.endianness().equals_to_target_endianness(),
        Unsupported,
        "the file is in the other byte order"
    );
    let schema = SchemaRef::new(arrow_ipc::convert::fb_to_schema(schema));
    let contents = |block: &Block| {
        let size = |number: i64| usize::try_from(number).ok().filter(|size| *size <= start);
        let place = size(block.offset())
            .zip(size(block.bodyLength().saturating_add(block.metaDataLength().into())));
        let (at, len) = place.filter(|(at, len)| at + len <= start).ok_or_else(cut_short)?;
        Ok::<_, Error>(bytes.slice_with_length(at, len))
    };
    let (mut decoder, mut batches) =
        (FileDecoder::new(schema.clone(), footer.version()), Vec::new());
    for block in footer.dictionaries().into_iter().flatten() {
        decoder.read_dictionary(block, &contents(block)?).map_err(refusal)?;
    }
    for block in footer.recordBatches().into_iter().flatten() {
        batches.extend(decoder.read_record_batch(block, &contents(block)?).map_err(refusal)?);
    }
    Ok((schema, batches))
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
