//! LZMA, raw or in the container `.xz` or `.lzma`: <https://tukaani.org/xz/format.html>.

use super::output::{damaged, drain};
use super::{Codec, Setup};
use crate::error::{Result, error};
use lzma_rust2::{Lzma2Reader, LzmaReader, XzReader};

/// The largest preset has a dictionary of 64 MiB, however small the chunk.
const DICTIONARY_BYTES: usize = 65 << 20;
// Python's numbers for a stream with no container, and for two filters.
const RAW: u64 = 3;
const DELTA: u64 = 3;
const LZMA2: u64 = 0x21;

pub enum Lzma {
    Contained,
    /// With the distance between the bytes that were differenced, if any were.
    Raw(Option<usize>),
}

impl Codec for Lzma {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        if setup.options()["format"] != RAW {
            return Ok(Self::Contained);
        }
        let distance = match setup.options()["filters"].as_array().map(Vec::as_slice) {
            Some([only]) if only["id"] == LZMA2 => Some(None),
            Some([first, last]) if first["id"] == DELTA && last["id"] == LZMA2 => {
                Some(Some(first["dist"].as_u64().unwrap_or(1) as usize))
            }
            _ => None,
        };
        let unsupported = || error!(Unsupported, "a raw stream must be LZMA2, alone or with delta");
        distance.map(Self::Raw).ok_or_else(unsupported)
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        if let Self::Raw(distance) = *self {
            // No match reaches further back than the chunk is long.
            let dictionary = to.len().max(4096) as u32;
            let len = drain("LZMA", &mut Lzma2Reader::new(from, dictionary, None), to)?;
            if let Some(distance) = distance {
                (distance..len).for_each(|at| to[at] = to[at].wrapping_add(to[at - distance]));
            }
            return Ok(len);
        }
        let most_kib = ((DICTIONARY_BYTES + to.len()) >> 9) as u32;
        if from.starts_with(b"\xfd7zXZ") {
            return drain("LZMA", &mut XzReader::new_mem_limit(from, true, most_kib), to);
        }
        let stream = LzmaReader::new_mem_limit(from, most_kib, None);
        drain("LZMA", &mut stream.map_err(|cause| damaged("LZMA", cause))?, to)
    }

    fn expansion(&self) -> u64 {
        // A match of 273 bytes takes a third of a bit at least.
        8192
    }
}
