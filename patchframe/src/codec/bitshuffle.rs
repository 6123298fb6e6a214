//! Bitshuffle, which sorts the bits of each block of elements by their place in the element:
//! <https://github.com/kiyo-masui/bitshuffle>.

use super::expansion::Expansion;
use super::lz4::{self, Blocks};
use super::output::{copy, room};
use super::scratch::Scratch;
use super::{Codec, Setup, zstd};
use crate::array::vector::unshuffle;
use crate::error::{Result, bail, ensure};

type Decompress = fn(&[u8], &mut [u8]) -> Result<usize>;

pub struct Bitshuffle {
    /// The bytes in an element.
    size: usize,
    /// The elements in a block, or 0 for the default.
    block: usize,
    compressor: Option<Decompress>,
}

impl Codec for Bitshuffle {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        let setting = |at: usize, name: &str| {
            let stated = setup.parameters().get(at).map(|&number| u64::from(number));
            stated.or_else(|| setup.options()[name].as_u64()).map(|number| number as usize)
        };
        let size = setting(2, "itemsize").unwrap_or(setup.dtype().size());
        ensure!((1..1 << 16).contains(&size), Format, "its elements have {size} bytes");
        let compressor: Option<Decompress> = match setup.parameters().get(4) {
            None | Some(0) => None,
            Some(2) => Some(lz4::block),
            Some(3) => Some(zstd::frames),
            Some(other) => bail!(Unsupported, "its compressor {other} is not supported"),
        };
        Ok(Self { size, block: setting(3, "blocksize").unwrap_or(0), compressor })
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        let size = self.size;
        let mut blocks = match self.compressor {
            Some(_) => Blocks::new(from)?,
            None => {
                Blocks { len: from.len(), block_len: self.block.saturating_mul(size), rest: from }
            }
        };
        let block_len = match blocks.block_len {
            0 => (8192 / size / 8 * 8).max(128) * size,
            stated => stated,
        };
        let is_whole = block_len.is_multiple_of(8 * size);
        ensure!(is_whole, Format, "bitshuffle cannot have blocks of {block_len} bytes");
        // Elements are shuffled in eights, and the few that are left follow as they are.
        let (len, left) = (blocks.len, blocks.len % (8 * size));
        let (shuffled, tail) = room(to, len)?.split_at_mut(len - left);
        let mut spare = Scratch::new(block_len.min(len))?;
        for block in shuffled.chunks_mut(block_len) {
            let spare = &mut spare[..block.len()];
            if let Some(decompress) = self.compressor {
                let is_full = decompress(blocks.take()?, block)? == block.len();
                ensure!(is_full, Format, "a block of bitshuffle is too short");
                gather_bits(block, size, spare);
            } else {
                gather_bits(&blocks.rest[..block.len()], size, spare);
                blocks.rest = &blocks.rest[block.len()..];
            }
            unshuffle(spare, size, block);
        }
        ensure!(blocks.rest.len() >= left, Format, "it is cut short");
        copy(&blocks.rest[..left], tail).map(|_| len)
    }

    fn stored_bound(&self, len: usize) -> usize {
        // A block of eight bytes has a length and a frame of its own.
        self.compressor.map_or(len, |_| len.saturating_mul(4).saturating_add(64))
    }

    fn expansion(&self) -> u64 {
        self.compressor.map_or(1, |_| Expansion::ZSTD.0)
    }
}

/// Turns one plane for each bit of an element into one for each byte.
pub fn gather_bits(from: &[u8], size: usize, to: &mut [u8]) {
    let count = from.len() / size;
    to[count * size..].copy_from_slice(&from[count * size..]);
    for (bits, bytes) in from.chunks_exact(count).zip(to.chunks_exact_mut(count)).take(size) {
        for (at, eight) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
            let mut square =
                u64::from_le_bytes(std::array::from_fn(|bit| bits[bit * count / 8 + at]));
            // Transposes 8×8 bits, by swapping ever larger corners.
            for (shift, mask) in
                [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0xf0f0_f0f0)]
            {
                let change = (square ^ square >> shift) & mask;
                square ^= change ^ change << shift;
            }
            *eight = square.to_le_bytes();
        }
    }
}
