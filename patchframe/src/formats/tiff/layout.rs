//! Where an image's strips or tiles are. Both are called blocks here.

use super::compression::COMPRESSION;
use super::directory::{Directory, List, Tag};
use super::places::Places;
use crate::error::{Result, ensure, error};
use crate::io::file::DataFile;
use std::ops::Range;

const WIDTH: Tag = Tag(256, "ImageWidth");
const HEIGHT: Tag = Tag(257, "ImageLength");
const STRIP_OFFSETS: Tag = Tag(273, "StripOffsets");
const BANDS: Tag = Tag(277, "SamplesPerPixel");
const STRIP_ROWS: Tag = Tag(278, "RowsPerStrip");
const STRIP_BYTES: Tag = Tag(279, "StripByteCounts");
const PLANAR: Tag = Tag(284, "PlanarConfiguration");
const TILE_WIDTH: Tag = Tag(322, "TileWidth");
const TILE_HEIGHT: Tag = Tag(323, "TileLength");
const TILE_OFFSETS: Tag = Tag(324, "TileOffsets");
const TILE_BYTES: Tag = Tag(325, "TileByteCounts");
const DEPTH: Tag = Tag(32997, "ImageDepth");

/// An image's bands, rows and columns.
pub fn shape(directory: &Directory<'_>) -> Result<[usize; 3]> {
    let bands = length(directory, BANDS)?.unwrap_or(1);
    ensure!(bands <= u16::MAX.into(), Format, "the image claims {bands} bands");
    Ok([bands, required(directory, HEIGHT)?, required(directory, WIDTH)?])
}

/// Whether each band has blocks of its own.
pub fn is_planar(directory: &Directory<'_>) -> Result<bool> {
    Ok(directory.integer(PLANAR)? == Some(2))
}

fn length(directory: &Directory<'_>, tag: Tag) -> Result<Option<usize>> {
    let Some(value) = directory.single(tag)? else { return Ok(None) };
    ensure!((1..=u32::MAX.into()).contains(&value), Format, "the tag {} is {value}", tag.1);
    Ok(Some(value as usize))
}

fn required(directory: &Directory<'_>, tag: Tag) -> Result<usize> {
    length(directory, tag)?.ok_or_else(|| error!(Format, "the tag {} is missing", tag.1))
}

/// Whether the lengths of these strips are of a kind that writers get wrong, and libtiff ignores.
fn are_unsound(directory: &Directory<'_>, offsets: &[u64], lengths: &[u64]) -> Result<bool> {
    let is_plain = directory.integer(COMPRESSION)?.unwrap_or(1) == 1;
    Ok(match (offsets, lengths) {
        // A writer that streams one strip may not know its length.
        ([_], [] | [0, ..]) => true,
        ([_], _) | (_, []) => is_plain,
        ([_, _, _, ..], [first @ (1..), second @ (1..), ..]) => {
            is_plain && first != second && !is_planar(directory)?
        }
        _ => false,
    })
}

pub struct Layout {
    /// The bands, rows and columns of the image.
    pub shape: [usize; 3],
    /// Those of a block. Tiles keep this size at the image's edges.
    pub block: [usize; 3],
    tiled: bool,
    places: Places,
    /// Where the file lists the places.
    lists: Option<[List; 2]>,
}

impl Layout {
    pub fn read(directory: &Directory<'_>) -> Result<Self> {
        let shape @ [bands, height, width] = shape(directory)?;
        let volume = directory.single(DEPTH)?.is_some_and(|depth| depth > 1);
        ensure!(!volume, Unsupported, "volumes (ImageDepth) are not supported");
        let bands = if is_planar(directory)? { 1 } else { bands };
        let tile_width = length(directory, TILE_WIDTH)?;
        let block = match tile_width {
            Some(columns) => [bands, required(directory, TILE_HEIGHT)?, columns],
            None => {
                let rows = length(directory, STRIP_ROWS)?.map_or(height, |rows| rows.min(height));
                [bands, rows, width]
            }
        };
        // Like libtiff, this takes either kind of tag for either kind of block, and spare entries.
        let either = |mut tags: [Tag; 2]| {
            tags.rotate_left(tile_width.is_some().into());
            tags.into_iter().find(|&tag| directory.has(tag)).unwrap_or(tags[0])
        };
        let tags = [[STRIP_OFFSETS, TILE_OFFSETS], [STRIP_BYTES, TILE_BYTES]].map(either);
        let count: u128 = (0..3).map(|axis| shape[axis].div_ceil(block[axis]) as u128).product();
        let enough = |Tag(_, name), mut values: Vec<u64>| {
            let found = values.len();
            ensure!(found as u128 >= count, Format, "{name} has {found} entries, not {count}");
            values.truncate(count as usize);
            Ok(values)
        };
        let mut lists = directory.list(tags[0]).zip(directory.list(tags[1])).map(Into::into);
        let offsets = enough(tags[0], directory.integers(tags[0])?)?;
        let mut lengths = directory.integers(tags[1])?;
        if tile_width.is_none() && are_unsound(directory, &offsets, &lengths)? {
            let rest = |(number, &at): (usize, &u64)| {
                let stated = lengths.get(number).copied().unwrap_or(0);
                if at == 0 {
                    stated
                } else {
                    directory.file_len().saturating_sub(at).max(stated).max(1)
                }
            };
            (lengths, lists) = (offsets.iter().enumerate().map(rest).collect(), None);
        }
        let lengths = enough(tags[1], lengths)?;
        let places = Places::Held(std::iter::zip(offsets, lengths).map(Into::into).collect());
        Ok(Self { shape, block, tiled: tile_width.is_some(), places, lists })
    }

    /// The number of the block at this place in the grid of blocks.
    pub fn number(&self, [plane, down, across]: [usize; 3]) -> usize {
        let count = |axis: usize| self.shape[axis].div_ceil(self.block[axis]);
        (plane * count(1) + down) * count(2) + across
    }

    /// The rows of the image that a block holds, if it is number `down` from the top.
    pub fn rows(&self, down: usize) -> usize {
        self.block[1].min(self.shape[1] - down * self.block[1])
    }

    /// A block's bytes in the file, or `None` if it was never written.
    pub fn place(&self, file: &DataFile, number: usize) -> Result<Option<Range<u64>>> {
        let place = self.places.get(file, number)?;
        ensure!(place.start != 0 || place.end == 0, Format, "it has a length and no offset");
        ensure!(place.start != u64::MAX, Format, "its offset is past the end of the file");
        Ok((!place.is_empty()).then_some(place))
    }

    /// Whether no block was ever written.
    pub fn is_blank(&self) -> bool {
        matches!(&self.places, Places::Held(places) if places.iter().all(|[_, len]| *len == 0))
    }

    /// Lets go of a long list of places, once the checks that need all of it are done.
    pub fn paged(self) -> Self {
        let Places::Held(places) = self.places else { return self };
        Self { places: Places::new(places, self.lists), ..self }
    }

    /// The bytes of an image whose strips follow each other.
    pub fn span(&self) -> Option<Range<u64>> {
        let Places::Held(places) = &self.places else { return None };
        let next = |end: u64, &[at, len]: &[u64; 2]| end.checked_add(len).filter(|_| at == end);
        let end = places.iter().try_fold(places[0][0], next)?;
        Some(places[0][0]..end).filter(|span| !self.tiled && !span.is_empty())
    }

    /// Moves an image that has a [`span`](Self::span) further into the file.
    pub fn shift(&mut self, bytes: u64) {
        if let Places::Held(places) = &mut self.places {
            places.iter_mut().for_each(|[at, _]| *at = at.saturating_add(bytes));
        }
    }

    /// `tile 3`
    pub fn name(&self, number: usize) -> String {
        format!("{} {number}", if self.tiled { "tile" } else { "strip" })
    }

    /// Makes one strip of each plane whose uncompressed strips are whole and follow each other,
    /// so that a window is a single copy.
    pub fn join_strips(&mut self, row_bytes: u64, file_len: u64) {
        let Places::Held(places) = &self.places else { return };
        let joined = places.chunks(self.shape[1].div_ceil(self.block[1])).map(|strips| {
            let [start, _] = strips[0];
            let mut end = start;
            for (down, &[at, len]) in strips.iter().enumerate() {
                let needed = row_bytes.checked_mul(self.rows(down) as u64)?;
                (at == end && len >= needed).then_some(())?;
                end = end.checked_add(needed)?;
            }
            (end <= file_len).then_some([start, end - start])
        });
        if let Some(joined) = joined.collect::<Option<_>>().filter(|_| !self.tiled) {
            (self.places, self.lists, self.block[1]) = (Places::Held(joined), None, self.shape[1]);
        }
    }
}
