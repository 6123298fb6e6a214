//! Measures the codebooks of a setup header. A few bytes can describe terabytes of them, which
//! the decoder would try to build.

use crate::error::{Result, ensure, error};

/// Over ten times the entries and the values in any encoder's tables.
const MOST_ENTRIES: u64 = 1 << 20;
const MOST_VALUES: u64 = 1 << 23;

/// Reads bits, the lowest first.
struct Bits<'a> {
    bytes: &'a [u8],
    at: u64,
}

impl Bits<'_> {
    fn take(&mut self, width: u32) -> Result<u64> {
        (0..width).try_fold(0, |value, place| {
            let byte = self.bytes.get((self.at / 8) as usize);
            let byte = byte.ok_or_else(|| error!(Format, "the Vorbis header is cut short"))?;
            let bit = u64::from(byte >> (self.at % 8) & 1);
            self.at += 1;
            Ok(value | bit << place)
        })
    }

    fn skip_lengths(&mut self, entries: u64) -> Result {
        let is_ordered = self.take(1)? == 1;
        if is_ordered {
            self.at += 5;
            let mut left = entries;
            while left > 0 {
                left = left.saturating_sub(self.take(left.ilog2() + 1)?);
            }
            return Ok(());
        }
        let is_sparse = self.take(1)? == 1;
        for _ in 0..entries {
            if !is_sparse || self.take(1)? == 1 {
                self.at += 5;
            }
        }
        Ok(())
    }
}

/// Refuses a third packet whose tables are too large. The decoder checks all else.
pub fn check(setup: &[u8]) -> Result {
    let mut bits = Bits { bytes: setup, at: 8 * b"\x05vorbis".len() as u64 };
    let (mut all_entries, mut all_values) = (0, 0);
    for _ in 0..=bits.take(8)? {
        let (_sync, dimensions, entries) = (bits.take(24)?, bits.take(16)?, bits.take(24)?);
        all_entries += entries;
        ensure!(all_entries <= MOST_ENTRIES, Limit, "the Vorbis codebooks have too many entries");
        bits.skip_lengths(entries)?;
        let stored = match bits.take(4)? {
            0 => continue,
            // The side of the largest cube that has no more points than there are entries.
            1 => (1..=entries)
                .take_while(|side| side.saturating_pow(dimensions as u32) <= entries)
                .count() as u64,
            _ => entries * dimensions,
        };
        ensure!(dimensions > 0, Format, "a Vorbis codebook has vectors of no values");
        all_values += entries * dimensions;
        ensure!(all_values <= MOST_VALUES, Limit, "the Vorbis codebooks have too many values");
        let (_range, width, _is_sequence) = (bits.take(64)?, bits.take(4)? + 1, bits.take(1)?);
        bits.at += stored * width;
    }
    Ok(())
}
