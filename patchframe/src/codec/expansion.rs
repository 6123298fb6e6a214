//! How much data a compressed stream can hold, so that a false size is refused before memory is
//! set aside for it.

#![allow(dead_code, reason = "some codecs are of formats that a build may lack")]

use super::SMALL_BLOCK_BYTES;
use crate::array::DType;
use crate::error::{Result, ensure};

/// The most bytes that a codec makes of one.
#[derive(Clone, Copy)]
pub struct Expansion(pub(super) u64);

impl Expansion {
    pub const NONE: Self = Self(1);
    pub const DEFLATE: Self = Self(1032);
    /// A block takes a bit at least, and nine may cover 32×32 pixels of three bands.
    pub const JPEG: Self = Self(2731);
    pub const LZ4: Self = Self(255);
    /// A block of 16×16 pixels, in up to four bands, takes over a bit to name its modes.
    pub const LOSSY_WEBP: Self = Self(8192);
    /// A block of four bytes repeats one 128 Ki times.
    pub const ZSTD: Self = Self(32_768);

    /// That of samples of `bits` bits, which are read as `dtype`.
    pub fn widening(bits: usize, dtype: DType) -> Self {
        Self((8 * dtype.size()).div_ceil(bits) as u64)
    }

    /// That of both codecs, one after the other.
    pub fn and(self, other: Self) -> Self {
        Self(self.0.saturating_mul(other.0))
    }

    /// The most bytes that `stored` can decode to.
    pub fn most(self, stored: u64) -> u64 {
        stored.saturating_mul(self.0)
    }

    /// Refuses a large block that cannot come from so few stored bytes. A small one is left to its
    /// decoder, which can tell more exactly what is wrong.
    pub fn check(self, stored: u64, decoded: u64) -> Result {
        let most = self.most(stored).max(SMALL_BLOCK_BYTES as u64);
        ensure!(decoded <= most, Format, "{stored} bytes are too few to decode to {decoded}");
        Ok(())
    }
}
