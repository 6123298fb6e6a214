//! Undoes the filters that a chunk passed through when it was written.

use super::checksum::fletcher32_matches;
use crate::array::vector::unshuffle;
use crate::codec::expansion::Expansion;
use crate::codec::inflate::inflate;
use crate::codec::scratch::Scratch;
use crate::error::{Result, bail, ensure, error};
use crate::formats::fields::Fields;

/// As many as a chunk's mask has bits for.
const MOST_FILTERS: usize = 32;

#[derive(Clone, Copy)]
pub enum Filter {
    Gzip,
    Lzf,
    /// With the bytes in an element.
    Shuffle(usize),
    Fletcher32,
}

/// Of all the filters together.
pub fn expansion(filters: &[Filter]) -> Expansion {
    filters.iter().fold(Expansion::NONE, |all, filter| match filter {
        Filter::Gzip => all.and(Expansion::DEFLATE),
        Filter::Lzf => all.and(Expansion::LZF),
        Filter::Shuffle(_) | Filter::Fletcher32 => all,
    })
}

/// The filters of a dataset, in the order of writing.
pub fn parse(body: &[u8]) -> Result<Vec<Filter>> {
    let mut fields = Fields::little_endian(body);
    let (padded, count) = (fields.byte()? == 1, fields.size(1)?);
    ensure!(count <= MOST_FILTERS, Format, "a dataset cannot have {count} filters");
    fields.skip(if padded { 6 } else { 0 })?;
    let filter = |_| {
        let id = fields.uint(2)?;
        let name_len = if padded || id >= 256 { fields.size(2)? } else { 0 };
        let settings = fields.skip(2)?.size(2)?.next_multiple_of(if padded { 2 } else { 1 });
        let mut settings = Fields::little_endian(fields.skip(name_len)?.take(4 * settings)?);
        let name = match id {
            1 => return Ok(Filter::Gzip),
            2 => return Ok(Filter::Shuffle(settings.size(4)?)),
            3 => return Ok(Filter::Fletcher32),
            32000 => return Ok(Filter::Lzf),
            4 => "szip",
            5 => "n-bit",
            6 => "scale-offset",
            307 => "bzip2",
            32001 | 32026 => "Blosc",
            32004 => "LZ4",
            32008 => "bitshuffle",
            32013 => "ZFP",
            32015 => "zstd",
            _ => "third-party",
        };
        bail!(Unsupported, "HDF5's {name} filter ({id}) is not supported; gzip and LZF are")
    };
    (0..count).map(filter).collect()
}

/// Gives `read` the `len` bytes of a chunk. Bit `n` of `skipped` is set if filter `n` was not
/// applied to it.
pub fn undo(
    filters: &[Filter],
    skipped: u32,
    stored: &[u8],
    len: usize,
    read: impl FnOnce(&[u8]),
) -> Result {
    // Checksums may lie inside the compression.
    let room = len + 4 * filters.len();
    let (mut decoded, mut filled) = (None::<Scratch>, stored.len());
    for (_, &filter) in filters.iter().enumerate().rev().filter(|(n, _)| skipped >> n & 1 == 0) {
        let from = &decoded.as_deref().unwrap_or(stored)[..filled];
        let mut to = Scratch::new(room.max(filled))?;
        match filter {
            Filter::Gzip => filled = inflate(from, &mut to)?,
            Filter::Lzf => {
                let expanded = expand_lzf(from, &mut to);
                filled = expanded.ok_or_else(|| error!(Format, "the LZF stream is damaged"))?;
            }
            Filter::Shuffle(size) => unshuffle(from, size.max(1), &mut to[..filled]),
            Filter::Fletcher32 => {
                let checked = from.split_last_chunk();
                let intact = checked.is_some_and(|(body, sum)| fletcher32_matches(body, *sum));
                ensure!(intact, Format, "the Fletcher-32 checksum is wrong");
                filled -= 4;
                continue;
            }
        }
        decoded = Some(to);
    }
    ensure!(filled == len, Format, "it holds {filled} bytes, and should hold {len}");
    read(&decoded.as_deref().unwrap_or(stored)[..len]);
    Ok(())
}

/// The number of bytes written.
fn expand_lzf(mut from: &[u8], to: &mut [u8]) -> Option<usize> {
    let mut filled = 0;
    while let Some(&control) = from.split_off_first() {
        let (mut len, low) = (usize::from(control >> 5), usize::from(control & 0x1f));
        if len == 0 {
            to.get_mut(filled..=filled + low)?.copy_from_slice(from.split_off(..=low)?);
            filled += low + 1;
            continue;
        }
        if len == 7 {
            len += usize::from(*from.split_off_first()?);
        }
        let back = (low << 8 | usize::from(*from.split_off_first()?)) + 1;
        let (source, end) = (filled.checked_sub(back)?, filled + len + 2);
        let to = to.get_mut(..end)?;
        // A copy may run into its own output, and so repeat it.
        while filled < end {
            let len = (filled - source).min(end - filled);
            to.copy_within(source..source + len, filled);
            filled += len;
        }
    }
    Some(filled)
}
