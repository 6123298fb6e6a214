//! Blosc's container, version 1:
//! <https://github.com/Blosc/c-blosc/blob/main/README_CHUNK_FORMAT.rst>.

use super::bitshuffle::gather_bits;
use super::expansion::Expansion;
use super::inflate::inflate;
use super::output::{self, copy, room};
use super::scratch::Scratch;
use super::{Codec, Setup, lz4, zstd};
use crate::array::vector::unshuffle;
use crate::error::{Error, Result, ensure, error};

const HEADER: usize = 16;

const BYTE_SHUFFLE: u8 = 0x01;
const STORED: u8 = 0x02;
const BIT_SHUFFLE: u8 = 0x04;
const UNSPLIT: u8 = 0x10;

pub struct Blosc;

impl Codec for Blosc {
    fn new(_: &Setup<'_>) -> Result<Self> {
        Ok(Self)
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        decode(from, to)
    }

    fn expansion(&self) -> u64 {
        Expansion::ZSTD.0
    }
}

fn damaged() -> Error {
    error!(Format, "the Blosc stream is damaged")
}

fn number(bytes: &[u8], at: usize) -> Result<usize> {
    let bytes = bytes.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(damaged)?;
    Ok(u32::from_le_bytes(*bytes) as usize)
}

fn decode(from: &[u8], to: &mut [u8]) -> Result<usize> {
    let (len, block_len, stored) = (number(from, 4)?, number(from, 8)?, number(from, 12)?);
    let (version, flags, size) = (from[0], from[2], usize::from(from[3]));
    ensure!(version <= 2, Unsupported, "Blosc format {version} is not supported");
    ensure!(stored <= from.len(), Format, "the Blosc stream is cut short");
    let to = room(to, len)?;
    if flags & STORED != 0 {
        return copy(from.get(HEADER..HEADER + len).ok_or_else(damaged)?, to);
    }
    if block_len == 0 || size == 0 {
        return Err(damaged());
    }
    let decompress = match flags >> 5 {
        0 => blosclz,
        1 => lz4::block,
        2 => snappy,
        3 => inflate,
        4 => zstd::frames,
        _ => return Err(damaged()),
    };
    let mut spare = Scratch::new(block_len.min(len))?;
    for (index, block) in to.chunks_mut(block_len).enumerate() {
        let len = block.len();
        // A whole block may be one stream for each byte of an element.
        let split = flags & UNSPLIT == 0 && len == block_len && size <= 16 && len / size >= 128;
        let mut at = number(from, HEADER + 4 * index)?;
        let mut read = |to: &mut [u8]| {
            to.chunks_mut(if split { len / size } else { len }).try_for_each(|part| {
                let stream = from.get(at + 4..at + 4 + number(from, at)?).ok_or_else(damaged)?;
                at += 4 + stream.len();
                let decode = if stream.len() == part.len() { copy } else { decompress };
                if decode(stream, part)? == part.len() { Ok(()) } else { Err(damaged()) }
            })
        };
        let spare = &mut spare[..len];
        if flags & BYTE_SHUFFLE != 0 && size > 1 {
            read(spare)?;
            unshuffle(spare, size, block);
        } else if flags & BIT_SHUFFLE != 0 && len >= size && (len / size).is_multiple_of(8) {
            read(block)?;
            gather_bits(block, size, spare);
            unshuffle(spare, size, block);
        } else {
            read(block)?;
        }
    }
    Ok(len)
}

fn snappy(from: &[u8], to: &mut [u8]) -> Result<usize> {
    let len = snap::raw::Decoder::new().decompress(from, to);
    len.map_err(|cause| output::damaged("Snappy", cause))
}

fn blosclz(from: &[u8], to: &mut [u8]) -> Result<usize> {
    const NEAR: usize = 8191;
    let mut bytes = from.iter();
    let next = |bytes: &mut std::slice::Iter<'_, u8>| {
        bytes.next().map(|&byte| usize::from(byte)).ok_or_else(damaged)
    };
    let (mut control, mut len) = (next(&mut bytes)? & 31, 0);
    loop {
        if control < 32 {
            let (literal, rest) =
                bytes.as_slice().split_at_checked(control + 1).ok_or_else(damaged)?;
            len += copy(literal, &mut to[len..])?;
            bytes = rest.iter();
        } else {
            let (mut run, mut goes_on) = ((control >> 5) + 2, control >> 5 == 7);
            while goes_on {
                let more = next(&mut bytes)?;
                (run, goes_on) = (run + more, more == 255);
            }
            let mut distance = (control & 31) << 8 | next(&mut bytes)?;
            if distance == NEAR {
                distance += next(&mut bytes)? << 8 | next(&mut bytes)?;
            }
            let (start, end) = (len.checked_sub(distance + 1).ok_or_else(damaged)?, len + run);
            room(to, end)?;
            // A run may repeat its own output, so it is copied in pieces that double.
            while len < end {
                let piece = (len - start).min(end - len);
                to.copy_within(start..start + piece, len);
                len += piece;
            }
        }
        let Some(&byte) = bytes.next() else { return Ok(len) };
        control = byte.into();
    }
}
