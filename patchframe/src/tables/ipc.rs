//! Arrow IPC: the file format, also known as Feather, and the stream format.

use super::arrow::{ArrowCells, damaged, decoding};
use super::fetch::Fetch;
use super::text::Parser;
use crate::codec::expansion::Expansion;
use crate::error::{Error, Result, ensure, error};
use arrow_array::RecordBatch;
use arrow_buffer::Buffer;
use arrow_ipc::reader::{FileDecoder, StreamDecoder};
use arrow_ipc::writer::FileWriter;
use arrow_ipc::{Block, CompressionType, Message, MetadataVersion, root_as_message};
use arrow_schema::{ArrowError, SchemaRef};
use parking_lot::Mutex;
use std::hint::black_box;
use std::io::Write;
use std::sync::Arc;

const MAGIC: &[u8] = b"ARROW1";

/// Decoding in memory shares the buffers.
pub fn read(bytes: Vec<u8>, parser: Parser) -> Result<ArrowCells> {
    let bytes = Buffer::from_vec(bytes);
    let (schema, batches) = match IpcFile::open(&bytes)? {
        Some(file) => {
            let batches =
                (0..file.batches()).filter_map(|at| file.read(&bytes, at, None).transpose());
            (file.schema.clone(), batches.collect::<Result<_>>()?)
        }
        None => decoding(|| stream(bytes))?,
    };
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
    let mut unchecked = &bytes[..];
    while let Some(rest) = check_message(unchecked)? {
        unchecked = rest;
    }
    while !bytes.is_empty() {
        batches.extend(decoder.decode(&mut bytes).map_err(refusal)?);
    }
    decoder.finish().map_err(refusal)?;
    Ok((decoder.schema().ok_or_else(cut_short)?, batches))
}

/// Arrow sets aside the memory that a compressed buffer claims, and ends the process if it cannot.
/// So this checks the claims of the message that `bytes` begins with. It gives the bytes after it,
/// unless there is no whole message, which the decoder will report.
fn check_message(bytes: &[u8]) -> Result<Option<&[u8]>> {
    let parts = || {
        let (len, rest) = bytes.strip_prefix(&[0xFF; 4]).unwrap_or(bytes).split_first_chunk()?;
        let (message, rest) = rest.split_at_checked(u32::from_le_bytes(*len) as usize)?;
        Some((root_as_message(message).ok()?, rest))
    };
    let Some((message, rest)) = parts() else { return Ok(None) };
    check_buffers(message, rest)?;
    Ok(rest.get(message.bodyLength() as usize..))
}

fn check_buffers(message: Message<'_>, body: &[u8]) -> Result {
    let dictionary = || message.header_as_dictionary_batch()?.data();
    let Some(batch) = message.header_as_record_batch().or_else(dictionary) else { return Ok(()) };
    let expansion = match batch.compression().map(|it| it.codec()) {
        Some(CompressionType::LZ4_FRAME) => Expansion::LZ4,
        Some(_) => Expansion::ZSTD,
        None => return Ok(()),
    };
    for buffer in batch.buffers().into_iter().flatten() {
        let stored =
            body.get(buffer.offset() as usize..).and_then(|it| it.get(..buffer.length() as usize));
        let Some((claim, stored)) = stored.and_then(<[u8]>::split_first_chunk) else { continue };
        // A buffer that was left uncompressed claims -1.
        let claim = i64::from_le_bytes(*claim).max(0) as u64;
        expansion.check(stored.len() as u64, claim)?;
        let fits = black_box(&mut Vec::<u8>::new()).try_reserve_exact(claim as usize).is_ok();
        ensure!(fits, Limit, "there is no memory for a column of {claim} bytes");
    }
    Ok(())
}

/// The columns that are read, unless all are.
type Projection = Option<Vec<usize>>;

/// The footer of a file, by which its batches are read one at a time.
pub struct IpcFile {
    schema: SchemaRef,
    version: MetadataVersion,
    dictionaries: Vec<Block>,
    batches: Vec<Block>,
    /// The last one used, with its columns, so that dictionaries are not decoded for every batch.
    decoder: Mutex<Option<(Projection, Arc<FileDecoder>)>>,
}

impl IpcFile {
    /// `None` if it is in the stream format.
    pub fn open(file: &impl Fetch) -> Result<Option<Self>> {
        if *file.fetch(0..file.len().min(MAGIC.len() as u64))? != *MAGIC {
            return Ok(None);
        }
        let end = file.len().checked_sub(MAGIC.len() as u64 + 4).ok_or_else(cut_short)?;
        let tail = file.fetch(end..file.len())?;
        let len = tail.strip_suffix(MAGIC).and_then(<[u8]>::first_chunk).ok_or_else(cut_short)?;
        let start = end.checked_sub(u32::from_le_bytes(*len).into()).ok_or_else(cut_short)?;
        let footer = file.fetch(start..end)?;
        let footer = arrow_ipc::root_as_footer(&footer)
            .map_err(|_| error!(Format, "the footer is damaged"))?;
        let schema = footer.schema().ok_or_else(cut_short)?;
        ensure!(
            schema.endianness().equals_to_target_endianness(),
            Unsupported,
            "the file is in the other byte order"
        );
        Ok(Some(Self {
            schema: decoding(|| Ok(arrow_ipc::convert::fb_to_schema(schema).into()))?,
            version: footer.version(),
            dictionaries: footer.dictionaries().into_iter().flatten().copied().collect(),
            batches: footer.recordBatches().into_iter().flatten().copied().collect(),
            decoder: Mutex::default(),
        }))
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn batches(&self) -> usize {
        self.batches.len()
    }

    /// These columns of one batch, or all.
    pub fn read(
        &self,
        file: &impl Fetch,
        batch: usize,
        columns: Option<&[usize]>,
    ) -> Result<Option<RecordBatch>> {
        decoding(|| {
            let (decoder, block) = (self.decoder(file, columns)?, &self.batches[batch]);
            decoder.read_record_batch(block, &contents(file, block)?).map_err(refusal)
        })
    }

    fn decoder(&self, file: &impl Fetch, columns: Option<&[usize]>) -> Result<Arc<FileDecoder>> {
        let mut last = self.decoder.lock();
        if let Some((_, decoder)) = last.as_ref().filter(|(own, _)| own.as_deref() == columns) {
            return Ok(decoder.clone());
        }
        let mut decoder = FileDecoder::new(self.schema.clone(), self.version);
        if let Some(columns) = columns {
            decoder = decoder.with_projection(columns.into());
        }
        for block in &self.dictionaries {
            decoder.read_dictionary(block, &contents(file, block)?).map_err(refusal)?;
        }
        Ok(last.insert((columns.map(Vec::from), decoder.into())).1.clone())
    }
}

fn contents(file: &impl Fetch, block: &Block) -> Result<Buffer> {
    let len = block.bodyLength().saturating_add(block.metaDataLength().into());
    let place = u64::try_from(block.offset()).ok().zip(u64::try_from(len).ok());
    let (at, len) = place.filter(|(at, len)| at + len <= file.len()).ok_or_else(cut_short)?;
    let bytes = file.fetch(at..at + len)?;
    // As Arrow's reader of files finds them, which is not by the message's own length.
    let message = bytes.strip_prefix(&[0xFF; 4]).unwrap_or(&bytes).get(4..).map(root_as_message);
    if let (Some(Ok(message)), Some(body)) = (message, bytes.get(block.metaDataLength() as usize..))
    {
        check_buffers(message, body)?;
    }
    Ok(bytes)
}

/// `first`, and then `rest`.
pub fn write(
    out: &mut dyn Write,
    first: &RecordBatch,
    rest: &mut dyn Iterator<Item = Result<RecordBatch>>,
) -> Result {
    let failure = |cause| match cause {
        ArrowError::IoError(_, cause) => Error::from(cause),
        cause => cause.into(),
    };
    let mut writer = FileWriter::try_new(out, first.schema_ref()).map_err(failure)?;
    for batch in std::iter::once(Ok(first.clone())).chain(rest) {
        writer.write(&super::arrow::compacted(&batch?)?).map_err(failure)?;
    }
    writer.finish().map_err(failure)
}
