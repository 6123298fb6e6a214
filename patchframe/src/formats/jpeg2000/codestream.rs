//! A codestream's main header, and the grid of tiles that it lays out.

use super::integer;
use crate::array::DType;
use crate::error::{Result, bail, ensure};
use crate::formats::levels;
use crate::io::file::OpenFile;
use crate::limits;
use crate::source::ArrayInfo;
use crate::source::meaning::attribute;
use serde_json::Value;
use std::ops::Range;

/// The markers SOC and SIZ.
pub const SIGNATURE: &[u8] = b"\xff\x4f\xff\x51";
const CAP: u8 = 0x50;
const SIZ: u8 = 0x51;
const COD: u8 = 0x52;
const COC: u8 = 0x53;
const TLM: u8 = 0x55;
const PLM: u8 = 0x57;
const PPM: u8 = 0x60;
const COM: u8 = 0x64;
pub const SOT: u8 = 0x90;
/// Where the eight numbers of the grid are in the header, each pair with its columns first.
const GRID: Range<usize> = 8..40;

/// The grid along the rows, or along the columns.
#[derive(Clone)]
pub struct Tiling {
    /// The image's place, at full resolution.
    image: Range<u64>,
    /// Where the first tile begins, at or before the image.
    origin: u64,
    size: u64,
}

impl Tiling {
    pub fn count(&self) -> usize {
        (self.image.end - self.origin).div_ceil(self.size) as usize
    }

    fn tile(&self, index: usize) -> Range<u64> {
        let start = self.origin + index as u64 * self.size;
        start.max(self.image.start)..(start + self.size).min(self.image.end)
    }

    /// Where a place on the grid is in the image at `level`.
    fn reduced(&self, at: u64, level: usize) -> usize {
        (at.div_ceil(1 << level) - self.image.start.div_ceil(1 << level)) as usize
    }

    /// The elements of the image at `level` that a tile holds.
    pub fn elements(&self, index: usize, level: usize) -> Range<usize> {
        let tile = self.tile(index);
        self.reduced(tile.start, level)..self.reduced(tile.end, level)
    }

    /// The tile that holds an element of the image at `level`.
    pub fn holder(&self, element: usize, level: usize) -> usize {
        let at = (self.image.start.div_ceil(1 << level) + element as u64) << level;
        ((at - self.origin) / self.size) as usize
    }

    fn len(&self, level: usize) -> usize {
        self.reduced(self.image.end, level)
    }

    /// The length of a whole tile at `level`.
    fn unit(&self, level: usize) -> usize {
        (self.size.div_ceil(1 << level) as usize).min(self.len(level))
    }
}

pub struct Codestream {
    /// The segments that decoding needs.
    header: Vec<u8>,
    /// Along the rows, and along the columns.
    pub tiling: [Tiling; 2],
    /// The bits of each component, and whether it is signed.
    components: Vec<(u32, bool)>,
    /// How many times every component can be halved.
    levels: usize,
    is_lossy: bool,
    /// The segments that list the lengths of the tiles' parts.
    pub lengths: Vec<Range<u64>>,
    /// From the first part of a tile to the end of the stream.
    pub body: Range<u64>,
}

impl Codestream {
    pub fn read(file: &OpenFile, stream: Range<u64>) -> Result<Self> {
        let mut buffer = Vec::new();
        let is_signed = file.bytes(stream.start..stream.start + 4, &mut buffer)? == SIGNATURE;
        ensure!(is_signed, Format, "the codestream does not begin with its size");
        let (mut header, mut lengths, mut at) =
            (SIGNATURE[..2].to_vec(), Vec::new(), stream.start + 2);
        let (mut size, mut levels, mut is_lossy, mut is_packed) = (None, None, false, false);
        loop {
            let head = file.bytes(at..at + 4, &mut buffer)?;
            let (marker, end) = (head[1], at + 2 + integer(&head[2..]));
            let is_sound = head[0] == 0xff && (at + 4..=stream.end).contains(&end);
            ensure!(is_sound, Format, "the codestream's header is damaged or cut at byte {at}");
            match marker {
                SOT => break,
                CAP => bail!(Unsupported, "high-throughput coding (HTJ2K) is not supported"),
                TLM => lengths.push(at + 4..end),
                PLM | COM => {}
                _ => {
                    let segment = file.bytes(at..end, &mut buffer)?;
                    // The style follows a number of the component, which is wide if there are many.
                    let is_wide =
                        size.as_ref().is_some_and(|(_, all): &(_, Vec<_>)| all.len() > 256);
                    let style = if marker == COD { 9 } else { 6 + usize::from(is_wide) };
                    match (marker, segment.get(style..)) {
                        (SIZ, _) if size.is_none() => size = Some(read_size(segment)?),
                        (COD | COC, Some(&[own, _, _, _, wavelet, ..])) => {
                            levels = Some(levels.unwrap_or(32).min(own));
                            is_lossy |= wavelet == 0;
                        }
                        _ => is_packed |= marker == PPM,
                    }
                    header.extend(segment);
                }
            }
            let limit = limits::METADATA_BYTES;
            ensure!(
                end - stream.start <= limit,
                Limit,
                "the header passes the limit of {limit} bytes"
            );
            at = end;
        }
        let Some(((tiling, components), levels)) = size.zip(levels) else {
            bail!(Format, "the codestream's header does not say how it is coded");
        };
        let tiles = tiling[0].count() as u128 * tiling[1].count() as u128;
        // Each has a header of 14 bytes.
        let most = ((stream.end - at) / 14).min(u16::MAX.into());
        ensure!(tiles <= most.into(), Format, "the codestream cannot hold {tiles} tiles");
        ensure!(
            !is_packed || tiles == 1,
            Unsupported,
            "tiles with packed headers (PPM) are not supported"
        );
        let has_pixels = |&level: &usize| tiling.iter().all(|along| along.len(level) > 0);
        let levels = (1..=levels.into()).take_while(has_pixels).count();
        Ok(Self { header, tiling, components, levels, is_lossy, lengths, body: at..stream.end })
    }

    pub fn tile_count(&self) -> usize {
        self.tiling[0].count() * self.tiling[1].count()
    }

    pub fn shape(&self, level: usize) -> [usize; 3] {
        [self.components.len(), self.tiling[0].len(level), self.tiling[1].len(level)]
    }

    /// The header of the image at `level`, with no meaning yet.
    pub fn info(&self, level: usize) -> Result<ArrayInfo> {
        if level > self.levels {
            return Err(levels::no_overview(level, self.levels));
        }
        let is_signed = self.components.iter().any(|(_, is_signed)| *is_signed);
        let bits = self.components.iter().map(|&(bits, own)| bits + u32::from(own != is_signed));
        let dtype = match (bits.max().unwrap_or(0), is_signed) {
            (..=8, false) => DType::U8,
            (..=8, true) => DType::I8,
            (9..=16, false) => DType::U16,
            (9..=16, true) => DType::I16,
            (17..=31, false) => DType::U32,
            (17..=32, true) => DType::I32,
            (bits, _) => bail!(Unsupported, "{bits}-bit samples are not supported"),
        };
        let tile =
            |level| [self.components.len(), self.tiling[0].unit(level), self.tiling[1].unit(level)];
        let (samples, limit) =
            (tile(0).iter().map(|&len| len as u128).product::<u128>(), limits::JPEG2000_TILE);
        ensure!(
            samples <= limit.into(),
            Limit,
            "a tile has {samples} samples, and the limit is {limit}; write the file with smaller tiles"
        );
        let mut info = ArrayInfo::new(["band", "y", "x"], &self.shape(level), dtype);
        info.chunks = Some(tile(level)[..].into());
        levels::count(self.levels, &mut info);
        Ok(info)
    }

    /// Adds what the coding says of bands that are the components in `order`.
    pub fn describe(&self, order: &[usize], info: &mut ArrayInfo) {
        if info.attributes.contains_key(attribute::PALETTE) {
            return;
        }
        info.attributes.extend(self.is_lossy.then(|| (attribute::QUANTITIES.into(), true.into())));
        let mut whites: Vec<_> =
            order.iter().map(|&at| (1_u64 << self.components[at].0) - 1).collect();
        if whites.iter().all(|white| *white == whites[0]) {
            whites.truncate(1);
        }
        let is_unsigned = self.components.iter().all(|(_, is_signed)| !is_signed);
        if is_unsigned && whites != [(1 << (8 * info.dtype.size())) - 1] {
            let white = if let [only] = whites[..] { only.into() } else { Value::from(whites) };
            info.attributes.insert(attribute::WHITE.into(), white);
        }
    }

    /// The header of an image that is just one of the tiles. That keeps its place on the grid,
    /// since the wavelet and the order of packets depend on it.
    pub fn header_of(&self, index: [usize; 2]) -> Vec<u8> {
        let [rows, columns] = [0, 1].map(|axis| {
            let (along, tile) = (&self.tiling[axis], self.tiling[axis].tile(index[axis]));
            [tile.end, tile.start, along.size, along.origin + index[axis] as u64 * along.size]
        });
        let numbers = columns.into_iter().zip(rows).flat_map(<[u64; 2]>::from);
        let mut header = self.header.clone();
        header.splice(GRID, numbers.flat_map(|number| (number as u32).to_be_bytes()));
        header
    }
}

type Size = ([Tiling; 2], Vec<(u32, bool)>);

fn read_size(segment: &[u8]) -> Result<Size> {
    let Some((head, components)) = segment.split_first_chunk::<40>() else {
        bail!(Format, "the codestream does not state its size");
    };
    let (count, components) = (integer(&head[38..]), components.as_chunks::<3>().0);
    let is_counted = count > 0 && count == components.len() as u64;
    ensure!(is_counted, Format, "the codestream lists {} of {count} bands", components.len());
    let is_full = components.iter().all(|component| component[1..] == [1, 1]);
    ensure!(is_full, Unsupported, "subsampled bands are not supported");
    let tiling = [10, 6].map(|first| {
        let [end, start, size, origin] = [0, 8, 16, 24].map(|at| integer(&head[first + at..][..4]));
        Tiling { image: start..end, origin, size }
    });
    let is_sound = |Tiling { image, origin, size }: &Tiling| {
        !image.is_empty() && (*origin..origin + size).contains(&image.start)
    };
    ensure!(tiling.iter().all(is_sound), Format, "the codestream's tiles do not cover an image");
    let depth = |&[depth, ..]: &[u8; 3]| (u32::from(depth & 0x7f) + 1, depth > 0x7f);
    Ok((tiling, components.iter().map(depth).collect()))
}
