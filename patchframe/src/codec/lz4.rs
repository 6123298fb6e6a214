//! LZ4's blocks, as numcodecs and HDF5's plug-in each frame them.

use super::chain::usual_bound;
use super::expansion::Expansion;
use super::output::{copy, damaged, room};
use super::{Codec, Id, Setup};
use crate::error::{Error, Result, ensure, error};

pub struct Lz4 {
    is_in_blocks: bool,
}

impl Codec for Lz4 {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        Ok(Self { is_in_blocks: matches!(setup.id(), Id::Hdf5(_)) })
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        if !self.is_in_blocks {
            // The length that comes first is known already.
            return block(from.get(4..).ok_or_else(cut)?, to);
        }
        let mut blocks = Blocks::new(from)?;
        for part in room(to, blocks.len)?.chunks_mut(blocks.block_len.max(1)) {
            let stream = blocks.take()?;
            let len =
                if stream.len() == part.len() { copy(stream, part) } else { block(stream, part) };
            ensure!(len? == part.len(), Format, "an LZ4 block is too short");
        }
        Ok(blocks.len)
    }

    fn stored_bound(&self, len: usize) -> usize {
        // Blocks may be as small as their own headers.
        if self.is_in_blocks { len.saturating_mul(2).saturating_add(64) } else { usual_bound(len) }
    }

    fn expansion(&self) -> u64 {
        Expansion::LZ4.0
    }
}

pub fn block(from: &[u8], to: &mut [u8]) -> Result<usize> {
    lz4_flex::block::decompress_into(from, to).map_err(|cause| damaged("LZ4", cause))
}

fn cut() -> Error {
    error!(Format, "it is cut short")
}

/// The framing of HDF5's plug-in, which bitshuffle shares.
pub struct Blocks<'a> {
    /// The bytes of all blocks together once they are decoded, and of each.
    pub len: usize,
    pub block_len: usize,
    pub rest: &'a [u8],
}

impl<'a> Blocks<'a> {
    pub fn new(rest: &'a [u8]) -> Result<Self> {
        let mut blocks = Self { len: 0, block_len: 0, rest };
        (blocks.len, blocks.block_len) = (blocks.number(8)?, blocks.number(4)?);
        Ok(blocks)
    }

    /// The next block, as it is stored.
    pub fn take(&mut self) -> Result<&'a [u8]> {
        let len = self.number(4)?;
        self.rest.split_off(..len).ok_or_else(cut)
    }

    fn number(&mut self, width: usize) -> Result<usize> {
        let bytes = self.rest.split_off(..width).ok_or_else(cut)?.iter();
        Ok(bytes.fold(0_usize, |all, &byte| all.saturating_mul(256).saturating_add(byte.into())))
    }
}
