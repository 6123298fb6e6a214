//! Checksums of four bytes, before or after a chunk.

use super::output::copy;
use super::{Codec, Id, Setup};
use crate::error::{Result, bail, ensure, error};
use std::ops::Range;

pub const IDS: &[Id<'static>] = &[
    Id::Hdf5(3),
    Id::Zarr("adler32"),
    Id::Zarr("crc32"),
    Id::Zarr("crc32c"),
    Id::Zarr("fletcher32"),
    Id::Zarr("jenkins_lookup3"),
];

pub struct Checksum {
    name: &'static str,
    /// Whether these bytes, after a seed, have this sum.
    matches: Matches,
    seed: u32,
    is_first: bool,
}

type Matches = fn(&[u8], u32, u32) -> bool;

impl Codec for Checksum {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        use zlib_rs::{adler32::adler32, crc32::crc32};
        let (name, is_first, matches): (_, _, Matches) = match setup.id() {
            Id::Zarr("adler32") => ("Adler-32", true, |bytes, _, sum| adler32(1, bytes) == sum),
            Id::Zarr("crc32") => ("CRC-32", true, |bytes, _, sum| crc32(0, bytes) == sum),
            #[cfg(feature = "zarr")]
            Id::Zarr("crc32c") => ("CRC-32C", false, |bytes, _, sum| crc32c::crc32c(bytes) == sum),
            Id::Zarr("jenkins_lookup3") => {
                ("lookup3", false, |bytes, seed, sum| seeded_lookup3(bytes, seed) == sum)
            }
            _ => ("Fletcher-32", false, |bytes, _, sum| fletcher32_matches(bytes, sum)),
        };
        let options = setup.options();
        ensure!(options["prefix"].is_null(), Unsupported, "a prefix is not supported");
        let is_first = match options["location"].as_str() {
            None => is_first,
            Some(place @ ("start" | "end")) => place == "start",
            Some(other) => bail!(Format, "the location {other:?} is neither start nor end"),
        };
        Ok(Self { name, matches, seed: options["initval"].as_u64().unwrap_or(0) as u32, is_first })
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        copy(&from[self.checked(from)?], to)
    }

    fn decode_in_place(&self, from: &[u8]) -> Result<Option<Range<usize>>> {
        self.checked(from).map(Some)
    }

    fn stored_bound(&self, len: usize) -> usize {
        len.saturating_add(4)
    }

    fn expansion(&self) -> u64 {
        1
    }
}

impl Checksum {
    /// The place of the bytes that the sum is of.
    fn checked(&self, from: &[u8]) -> Result<Range<usize>> {
        let (sum, start) =
            if self.is_first { (from.first_chunk(), 4) } else { (from.last_chunk(), 0) };
        let sum = u32::from_le_bytes(*sum.ok_or_else(|| error!(Format, "it is cut short"))?);
        let place = start..start + from.len() - 4;
        let is_intact = (self.matches)(&from[place.clone()], self.seed, sum);
        ensure!(is_intact, Format, "the {} checksum is wrong", self.name);
        Ok(place)
    }
}

/// Bob Jenkins's lookup3 hash, which guards HDF5's headers and orders its names.
#[cfg(feature = "hdf5")]
pub fn lookup3(bytes: &[u8]) -> u32 {
    seeded_lookup3(bytes, 0)
}

fn seeded_lookup3(bytes: &[u8], seed: u32) -> u32 {
    let mut state = [0xdead_beef_u32.wrapping_add(bytes.len() as u32).wrapping_add(seed); 3];
    let mut blocks = bytes.chunks(12).peekable();
    while let Some(block) = blocks.next() {
        let mut padded = [0; 12];
        padded[..block.len()].copy_from_slice(block);
        for (word, bytes) in state.iter_mut().zip(padded.as_chunks().0) {
            *word = word.wrapping_add(u32::from_le_bytes(*bytes));
        }
        if blocks.peek().is_some() {
            for (round, turn) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
                let [a, b, c] = [round % 3, (round + 1) % 3, (round + 2) % 3];
                state[a] = state[a].wrapping_sub(state[c]) ^ state[c].rotate_left(turn);
                state[c] = state[c].wrapping_add(state[b]);
            }
        } else {
            for (round, turn) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
                let (to, from) = ((round + 2) % 3, state[(round + 1) % 3]);
                state[to] = (state[to] ^ from).wrapping_sub(from.rotate_left(turn));
            }
        }
    }
    state[2]
}

/// Whether `stored` is the Fletcher-32 checksum of `bytes`.
fn fletcher32_matches(bytes: &[u8], stored: u32) -> bool {
    const MODULUS: u64 = 0xffff;
    let (mut low, mut high) = (0, 0);
    for block in bytes.chunks(1 << 16) {
        let (words, odd) = block.as_chunks();
        for word in words.iter().copied().chain(odd.iter().map(|&byte| [byte, 0])) {
            low += u64::from(u16::from_be_bytes(word));
            high += low;
        }
        (low, high) = (low % MODULUS, high % MODULUS);
    }
    [low, high] == [stored & 0xffff, stored >> 16].map(|half| u64::from(half) % MODULUS)
}
