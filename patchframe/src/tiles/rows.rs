//! Rows of bytes that resemble their neighbours, compressed a block at a time.
//!
//! A block holds the rows' lengths, then every first byte, every second byte and so on, each less
//! the one before it. Fields and names that are regular thus turn into runs.

use super::body::Body;
use super::column::Column;
use crate::error::{Result, ensure};
use serde::{Deserialize, Serialize};
use zlib_rs::{DeflateConfig, InflateConfig, ReturnCode, Strategy};

pub const BLOCK: usize = 512;
/// No deflate stream grows by more.
const LARGEST_RATIO: usize = 1032;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Rows {
    pub len: usize,
    /// Where each block begins in the body, and where the last ends.
    offsets: Column,
    /// The size of each block once inflated.
    sizes: Column,
}

/// One compressed block, and its size before.
pub struct Packed(Vec<u8>, usize);

impl Packed {
    /// Every block but the last has [`BLOCK`] rows.
    pub fn new(rows: &[Vec<u8>]) -> Result<Self> {
        let lengths: Vec<_> = rows.iter().map(Vec::len).collect();
        let mut plain: Vec<_> = lengths.iter().flat_map(|&n| (n as u32).to_le_bytes()).collect();
        let mut before = 0;
        by_position(&lengths, |row, at| {
            plain.push(rows[row][at].wrapping_sub(before));
            before = rows[row][at];
        });
        let mut packed = vec![0; zlib_rs::compress_bound(plain.len())];
        let config = DeflateConfig { strategy: Strategy::Filtered, ..DeflateConfig::default() };
        let (written, code) = zlib_rs::compress_slice(&mut packed, &plain, config);
        ensure!(code == ReturnCode::Ok, Limit, "a manifest could not be compressed: {code:?}");
        Ok(Self(written.to_vec(), plain.len()))
    }
}

impl Rows {
    pub fn pack(len: usize, blocks: &[Packed]) -> (Self, Body) {
        let (mut body, mut offsets) = (Vec::new(), vec![0]);
        for block in blocks {
            body.extend_from_slice(&block.0);
            offsets.push(body.len());
        }
        let offsets = Column::pack(offsets, &mut body);
        let sizes = Column::pack(blocks.iter().map(|block| block.1), &mut body);
        (Self { len, offsets, sizes }, Body::new(body))
    }

    pub fn blocks(&self) -> usize {
        self.len.div_ceil(BLOCK)
    }

    pub fn block(&self, body: &Body, block: usize) -> Result<Vec<Vec<u8>>> {
        body.expect(block < self.blocks())?;
        let (start, end) = (self.offsets.get(body, block)?, self.offsets.get(body, block + 1)?);
        let (packed, size) =
            (body.get(start, end.wrapping_sub(start))?, self.sizes.get(body, block)?);
        let count = BLOCK.min(self.len - block * BLOCK);
        body.expect((4 * count..=packed.len().saturating_mul(LARGEST_RATIO)).contains(&size))?;
        let mut plain = vec![0; size];
        let (plain, code) = zlib_rs::decompress_slice(&mut plain, packed, InflateConfig::default());
        body.expect(code == ReturnCode::Ok && plain.len() == size)?;
        let (lengths, deltas) = plain.split_at(4 * count);
        let lengths: Vec<_> =
            lengths.as_chunks().0.iter().map(|&len| u32::from_le_bytes(len) as usize).collect();
        body.expect(lengths.iter().sum::<usize>() == deltas.len())?;
        let mut rows: Vec<_> = lengths.iter().map(|&len| vec![0; len]).collect();
        let (mut byte, mut next) = (0_u8, 0);
        by_position(&lengths, |row, at| {
            (byte, next) = (byte.wrapping_add(deltas[next]), next + 1);
            rows[row][at] = byte;
        });
        Ok(rows)
    }
}

/// Visits byte 0 of every row that has one, then byte 1, and so on.
fn by_position(lengths: &[usize], mut visit: impl FnMut(usize, usize)) {
    let (mut rows, mut at): (Vec<_>, _) = ((0..lengths.len()).collect(), 0);
    while let Some(shortest) = rows.iter().map(|&row| lengths[row]).min() {
        for position in at..shortest {
            rows.iter().for_each(|&row| visit(row, position));
        }
        at = shortest;
        rows.retain(|&row| lengths[row] > at);
    }
}
