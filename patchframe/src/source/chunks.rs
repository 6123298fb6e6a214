//! Reads a region of an item that decodes in whole blocks, through the chunk cache.

use super::cache::{Bypass, Chunk, Lookup};
use super::{ReadContext, Reader, SMALL_BLOCK_BYTES};
use crate::array::{AnyArray, Run, Runs, Shape, Target, for_each_block};
use crate::error::Result;
use crate::util::parallel;
use smallvec::SmallVec;
use std::ops::Range;
use std::time::{Duration, Instant};

/// Far longer than any decoder takes for a byte.
const PATIENCE_NANOS_PER_BYTE: u64 = 100;

/// Names one chunk of one opened item, within this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChunkKey {
    item: u64,
    number: usize,
}

impl ChunkKey {
    pub fn new(item: u64, number: usize) -> Self {
        Self { item, number }
    }
}

/// A chunk that a read needs, and its size once decoded.
#[derive(Clone, Copy, Debug)]
pub struct ChunkUse {
    pub key: ChunkKey,
    pub bytes: usize,
    /// For a [strip](super::strips), how many later reads make it worth keeping. Otherwise 0.
    pub repaid_after: usize,
}

impl ChunkUse {
    pub fn decoded(key: ChunkKey, bytes: usize) -> Self {
        Self { key, bytes, repaid_after: 0 }
    }

    pub fn is_strip(&self) -> bool {
        self.repaid_after > 0
    }
}

/// An item that decodes in blocks of the shape `unit`.
pub struct Chunked<'a> {
    pub item: u64,
    pub reader: &'a dyn Reader,
    pub unit: &'a [usize],
    /// Whether `reader` can also be asked for a part of a block.
    pub reads_parts: bool,
}

/// The part of a region that lies in one chunk.
struct Piece {
    chunk: ChunkUse,
    /// The whole chunk, in the item's coordinates.
    block: Runs,
    /// The part wanted, in the chunk's.
    inside: Runs,
    /// Where that part goes, in the region's.
    place: SmallVec<[Range<usize>; 4]>,
}

impl Piece {
    fn shape(&self) -> Shape {
        self.block.iter().map(|run| run.len).collect()
    }

    /// The part wanted, in the item's coordinates.
    fn wanted(&self) -> Runs {
        let placed = |(part, all): (&Run, &Run)| Run {
            start: all.start + part.start,
            len: part.len,
            step: if part.len > 1 { part.step } else { 1 },
        };
        self.inside.iter().zip(&self.block).map(placed).collect()
    }

    fn copy(&self, decoded: &AnyArray, out: &mut Target<'_>) {
        out.part(self.place.iter().cloned()).copy_from(&decoded.strided().select(&self.inside));
    }
}

impl Chunked<'_> {
    pub fn chunks(&self, region: &[Run], visit: &mut dyn FnMut(ChunkUse)) -> Result {
        self.for_each_piece(region, |piece| {
            visit(piece.chunk);
            Ok(())
        })
    }

    pub fn read(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        // With no plan to go by, a whole item or a flood of chunks is taken to be read once.
        let one_off = out.shape() == self.reader.info().shape()
            || out.byte_len() > context.cache.capacity() / 4;
        // Chunks that other threads are decoding come last, when they are likely to be ready.
        let (mut busy, mut was_spared) = (Vec::new(), false);
        self.for_each_piece(region, |piece| {
            let Some(chunk) = self.read_if_absent(&piece, one_off, out, context)? else {
                return Ok(());
            };
            was_spared = true;
            match chunk.get() {
                Some(_) => self.copy_found(&piece, &chunk, out, context)?,
                None => busy.push((piece, chunk)),
            }
            Ok(())
        })?;
        for (piece, chunk) in busy {
            let began = Instant::now();
            wait(&chunk, piece.chunk.bytes);
            context.count(|tally| &tally.chunk_wait_nanos, began.elapsed().as_nanos() as u64);
            self.copy_found(&piece, &chunk, out, context)?;
        }
        if was_spared { self.reader.check(region) } else { Ok(()) }
    }

    /// Decodes the chunk after all, if another thread has failed to or is late.
    fn copy_found(
        &self,
        piece: &Piece,
        chunk: &Chunk,
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Result {
        match chunk.get() {
            Some(Some(decoded)) => {
                context.count(|tally| &tally.cache_hits, 1);
                piece.copy(decoded, out);
            }
            _ => piece.copy(&self.decode_apart(piece, None, context)?, out),
        }
        Ok(())
    }

    /// Reads a piece, or returns its chunk if that is decoded or being decoded already.
    fn read_if_absent(
        &self,
        piece: &Piece,
        one_off: bool,
        out: &mut Target<'_>,
        context: &ReadContext<'_>,
    ) -> Result<Option<Chunk>> {
        let is_large = piece.chunk.bytes > SMALL_BLOCK_BYTES;
        if ((is_large && !context.cache.holds(piece.chunk.key))
            || self.reader.may_be_unwritten(&piece.block))
            && self
                .reader
                .check_large_block(&piece.block, &mut out.part(piece.place.iter().cloned()))?
        {
            return Ok(None);
        }
        let whole = piece.inside.iter().zip(&piece.block).all(|(part, all)| part.len == all.len);
        let direct = whole || self.reads_parts;
        let bypass =
            Bypass { if_last_use: direct, if_unforeseen: direct && one_off, is_whole: whole };
        match context.cache.look_up(piece.chunk, context.step, bypass) {
            Lookup::Bypass => {
                self.decode(&piece.wanted(), &mut out.part(piece.place.iter().cloned()), context)?;
            }
            Lookup::Missing(claim, spare) => {
                piece.copy(claim.fulfil(self.decode_apart(piece, spare, context)?), out);
            }
            Lookup::Found(chunk) => return Ok(Some(chunk)),
        }
        Ok(None)
    }

    fn decode_apart(
        &self,
        piece: &Piece,
        spare: Option<AnyArray>,
        context: &ReadContext<'_>,
    ) -> Result<AnyArray> {
        let mut decoded = AnyArray::reusing(spare, &piece.shape(), self.reader.info().dtype)?;
        self.decode(&piece.block, &mut decoded.target(), context)?;
        Ok(decoded)
    }

    fn decode(&self, region: &[Run], out: &mut Target<'_>, context: &ReadContext<'_>) -> Result {
        context.count(|tally| &tally.chunks_decoded, 1);
        context.read_counted(self.reader, region, out)
    }

    fn for_each_piece(&self, region: &[Run], mut visit: impl FnMut(Piece) -> Result) -> Result {
        let info = self.reader.info();
        for_each_block(region, self.unit, |position, inside, place| {
            let (mut block, mut number, mut bytes) = (Runs::new(), 0, info.dtype.size());
            for ((&at, &size), &len) in position.iter().zip(self.unit).zip(&info.shape) {
                let range = at * size..len.min((at * size).saturating_add(size));
                (number, bytes) = (number * len.div_ceil(size) + at, bytes * range.len());
                block.push(range.into());
            }
            let chunk = ChunkUse::decoded(ChunkKey { item: self.item, number }, bytes);
            visit(Piece { chunk, block, inside, place })
        })
    }
}

/// Waits for another thread to decode a chunk of so many bytes.
fn wait(chunk: &Chunk, bytes: usize) {
    if !parallel::is_worker() {
        chunk.wait();
        return;
    }
    // A user's decoder may itself be waiting for this thread of its pool, so the wait has an end.
    let (began, patience) =
        (Instant::now(), Duration::from_nanos(bytes as u64 * PATIENCE_NANOS_PER_BYTE));
    while chunk.get().is_none() && began.elapsed() < patience {
        std::thread::sleep(began.elapsed() / 16);
    }
}
