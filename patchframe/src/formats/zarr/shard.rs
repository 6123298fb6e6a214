//! Files that hold many chunks, and an index of them.

use super::codec::Encoding;
use crate::array::{AnyArray, DType, Shape};
use crate::codec::scratch::chunk_bytes;
use crate::error::{Result, ensure, error};
use crate::io::file::DataFile;
use crate::source::indexes::{Index, IndexPage};
use serde_json::Value;
use std::ops::Range;

/// What the shards of an array have in common.
pub struct Sharding {
    /// The chunks in a shard, along each dimension.
    pub counts: Shape,
    index: Encoding,
    index_bytes: u64,
    index_first: bool,
}

impl Sharding {
    pub fn new(
        shard: &[usize],
        chunk: &[usize],
        index: &[Value],
        index_first: bool,
    ) -> Result<Self> {
        let along = || shard.iter().zip(chunk);
        let divides = along().all(|(shard, chunk)| shard.is_multiple_of(*chunk));
        ensure!(divides, Format, "chunks of {chunk:?} do not divide shards of {shard:?}");
        let counts: Shape = along().map(|(shard, chunk)| shard / chunk).collect();
        let index = Encoding::version_3(index, &[&counts[..], &[2]].concat(), DType::U64)?;
        let len = index.codecs.fixed_len(chunk_bytes(&counts, 2 * size_of::<u64>())?);
        let index_bytes =
            len.ok_or_else(|| error!(Format, "a shard's index is compressed"))? as u64;
        Ok(Self { counts, index, index_bytes, index_first })
    }

    /// The place of a chunk's shard in the grid of shards, and the chunk's number inside it.
    pub fn locate(&self, chunk: &[usize]) -> (Shape, usize) {
        let along = || chunk.iter().zip(&self.counts);
        let number = along().fold(0, |number, (at, count)| number * count + at % count);
        (along().map(|(at, count)| at / count).collect(), number)
    }

    pub fn open(&self, file: DataFile) -> Result<Shard> {
        Ok(Shard { index: Index::of(self.read_index(&file)?), file })
    }

    /// A chunk's bytes in its shard's file, or `None` if it was never written.
    pub fn place(&self, shard: &Shard, number: usize) -> Result<Option<Range<u64>>> {
        let index = shard.index.page(0, || self.read_index(&shard.file))?;
        let [at, len]: [u64; 2] = bytemuck::cast_slice(index.0.bytes())[number];
        Ok(([at, len] != [u64::MAX; 2]).then(|| at..at.saturating_add(len)))
    }

    fn read_index(&self, file: &DataFile) -> Result<Places> {
        let spare = file.len().checked_sub(self.index_bytes);
        let spare = spare.ok_or_else(|| error!(Format, "the shard is too short for its index"))?;
        let start = if self.index_first { 0 } else { spare };
        let shape = [&self.counts[..], &[2]].concat();
        let (mut index, mut buffer) = (AnyArray::zeros(&shape, DType::U64)?, Vec::new());
        let open = file.acquire()?;
        let stored = open.bytes(start..start + self.index_bytes, &mut buffer)?;
        let decoded = self.index.decode(stored, &shape, &mut index.target());
        decoded.map_err(|error| error.about("the shard's index"))?;
        Ok(Places(index))
    }
}

pub struct Shard {
    pub file: DataFile,
    index: Index<Places>,
}

/// An offset and a length for each chunk.
struct Places(AnyArray);

impl IndexPage for Places {
    fn bytes(&self) -> usize {
        self.0.bytes().len()
    }
}
