//! One image of the file: its rows become tiles, and the rows of the next smaller image.

use super::{Header, TILE};
use crate::error::{Result, ensure};
use crate::geo::pixel::{Pixel, with_pixel};
use bytemuck::checked::pod_read_unaligned;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use zlib_rs::{DeflateConfig, ReturnCode, compress_bound, compress_slice};

/// Deflate's level. Higher ones take twice the time, to save a few bytes in a hundred.
const EFFORT: i32 = 3;

/// Pixel after pixel, each with all its bands.
#[derive(Clone)]
pub struct Row {
    pub values: Vec<u8>,
    pub valid: Vec<bool>,
}

pub struct Level {
    /// Its columns and rows.
    pub size: [usize; 2],
    /// Each tile and then its mask, until it is known where they go.
    pub spool: File,
    /// Their lengths.
    pub tiles: Vec<[u32; 2]>,
    /// The rows of the tiles that are not yet whole, and those of the next smaller row.
    pending: Vec<Row>,
    merging: Vec<Row>,
    seen: usize,
}

/// Where the element `at` of `fewer` begins, among `more` that span the same.
fn border(at: usize, fewer: usize, more: usize) -> usize {
    ((at as u128 * more as u128 + fewer as u128 / 2) / fewer as u128) as usize
}

pub fn push(levels: &mut [Level], row: Row, header: &Header) -> Result {
    let [own, smaller @ ..] = levels else { return Ok(()) };
    own.seen += 1;
    if let Some(next) = smaller.first() {
        own.merging.push(row.clone());
        if own.seen == border(next.seen + 1, next.size[1], own.size[1]) {
            let merged =
                merged(&std::mem::take(&mut own.merging), [own.size[0], next.size[0]], header)?;
            push(smaller, merged, header)?;
        }
    }
    own.pending.push(row);
    if own.pending.len() == TILE || own.seen == own.size[1] {
        own.write_tiles(header)?;
    }
    Ok(())
}

fn mean<T: Pixel>(elements: &[&[u8]], out: &mut Vec<u8>) -> Result {
    let sum: f64 = elements.iter().map(|bytes| pod_read_unaligned::<T>(bytes).number()).sum();
    out.extend(bytemuck::bytes_of(&T::nearest(sum / elements.len() as f64)));
    Ok(())
}

/// Quantities are averaged where they are valid. Of other values, the first valid one stands.
fn merged(rows: &[Row], [old, new]: [usize; 2], header: &Header) -> Result<Row> {
    let (bands, size) = (header.bands, header.dtype.size());
    let (mut row, mut shown) = (Row { values: Vec::new(), valid: Vec::new() }, Vec::new());
    for columns in (0..new).map(|at| border(at, new, old)..border(at + 1, new, old)) {
        for band in 0..bands {
            shown.clear();
            for own in rows {
                let places = columns.clone().map(|column| column * bands + band);
                shown.extend(
                    places.filter(|at| own.valid[*at]).map(|at| &own.values[at * size..][..size]),
                );
            }
            row.valid.push(!shown.is_empty());
            match shown[..] {
                [] => row
                    .values
                    .extend(&rows[0].values[(columns.start * bands + band) * size..][..size]),
                [_, _, ..] if header.is_averaged => {
                    with_pixel!(header.dtype, T => mean::<T>(&shown, &mut row.values))?
                }
                [first, ..] => row.values.extend(first),
            }
        }
    }
    Ok(row)
}

/// TIFF's predictor 2: each integer less that of the pixel before it.
fn differenced(line: &mut [u8], bands: usize, size: usize) {
    macro_rules! by_size {
        ($($ty:ty),*) => {$(
            if size == size_of::<$ty>() {
                let words = line.as_chunks_mut::<{ size_of::<$ty>() }>().0;
                for at in (bands..words.len()).rev() {
                    words[at] = <$ty>::from_ne_bytes(words[at]).wrapping_sub(<$ty>::from_ne_bytes(words[at - bands])).to_ne_bytes();
                }
            }
        )*};
    }
    by_size!(u8, u16, u32, u64);
}

impl Level {
    pub fn new(size: [usize; 2], folder: &Path) -> Result<Self> {
        let (tiles, pending, merging) = Default::default();
        Ok(Self { size, spool: tempfile::tempfile_in(folder)?, tiles, pending, merging, seen: 0 })
    }

    fn write_tiles(&mut self, header: &Header) -> Result {
        let (bands, pixel) = (header.bands, header.bands * header.dtype.size());
        for left in (0..self.size[0]).step_by(TILE) {
            let width = TILE.min(self.size[0] - left);
            let (mut tile, mut mask) = (vec![0; TILE * TILE * pixel], vec![0_u8; TILE * TILE / 8]);
            for ((line, bits), row) in
                tile.chunks_mut(TILE * pixel).zip(mask.chunks_mut(TILE / 8)).zip(&self.pending)
            {
                line[..width * pixel].copy_from_slice(&row.values[left * pixel..][..width * pixel]);
                if header.is_differenced() {
                    differenced(line, bands, header.dtype.size());
                }
                for (at, valid) in row.valid[left * bands..].chunks(bands).take(width).enumerate() {
                    bits[at / 8] |= u8::from(!valid.contains(&false)) << (7 - at % 8);
                }
            }
            let lens = [self.spooled(&tile)?, self.spooled(&mask)?];
            self.tiles.push(lens);
        }
        self.pending.clear();
        Ok(())
    }

    fn spooled(&mut self, bytes: &[u8]) -> Result<u32> {
        let mut room = vec![0; compress_bound(bytes.len())];
        let (packed, code) = compress_slice(&mut room, bytes, DeflateConfig::new(EFFORT));
        ensure!(
            code == ReturnCode::Ok && u32::try_from(packed.len()).is_ok(),
            Limit,
            "a tile is too large to compress"
        );
        self.spool.write_all(packed)?;
        Ok(packed.len() as u32)
    }
}
