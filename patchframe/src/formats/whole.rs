//! What the formats share that store a picture as one stream.

use super::orientation::Orientation;
use super::{OpenOptions, inner, world_file};
use crate::array::{DType, Run, Strided, Target};
use crate::codec::expansion::Expansion;
use crate::codec::scratch::{Spare, chunk_bytes};
use crate::error::{Result, ensure};
use crate::io::file::{Cursor, DataFile, OpenFile};
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, Item, ReadContext, Reader};
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::BufReader;
use std::sync::Arc;

/// So small that the file serves it from what it has read ahead, also after a parser's seek.
const HEADER_BUFFER_BYTES: usize = 512;

/// Decodes a region of a file whose bands, rows and columns are as given.
type Decode = fn(&[u8], [usize; 3], &[Run], &mut Target<'_>) -> Result;

pub struct Header {
    /// Bands, rows and columns.
    pub shape: [usize; 3],
    pub dtype: DType,
    /// `None` if a few bytes can stand for a picture of any size.
    pub expansion: Option<Expansion>,
    /// More than 1 in an animation.
    pub frames: u32,
    pub orientation: Orientation,
    pub nodata: Option<f64>,
    pub attributes: BTreeMap<String, Value>,
    pub decode: Decode,
    /// Whether a part costs less to decode than the whole.
    pub reads_parts: bool,
    /// Gives one band of bytes, which are zero where a pixel is hidden.
    pub decode_mask: Option<Decode>,
}

/// A file that is one chunk.
struct Whole {
    file: Arc<DataFile>,
    info: ArrayInfo,
    decode: Decode,
    reads_parts: bool,
    mask: Option<Item>,
}

/// The file as a stream, for the parser of its header.
pub fn stream(file: &OpenFile) -> BufReader<Cursor<'_>> {
    BufReader::with_capacity(HEADER_BUFFER_BYTES, file.cursor())
}

impl Header {
    pub fn reader(self, file: DataFile, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let Self { shape, dtype, decode, reads_parts, .. } = self;
        ensure!(!shape.contains(&0), Format, "the picture has no pixels");
        let bytes = chunk_bytes(&shape, dtype.size())? as u64;
        self.expansion.map_or(Ok(()), |expansion| expansion.check(file.len(), bytes))?;
        let file = Arc::new(file);
        let mut info = ArrayInfo::new(["band", "y", "x"], &shape, dtype);
        (info.nodata, info.attributes) = (self.nodata, self.attributes);
        info.geotransform = world_file::geotransform(file.path())?;
        if self.frames > 1 {
            info.warn(
                file.path(),
                format_args!("only the first of its {} frames is read", self.frames),
            );
        }
        let mask = self.decode_mask.map(|decode| {
            let info = ArrayInfo::new(["band", "y", "x"], &[1, shape[1], shape[2]], DType::U8);
            let mask = Whole { file: Arc::clone(&file), info, decode, reads_parts, mask: None };
            inner::opened(file.path(), Box::new(mask))
        });
        let is_turned = !options.ignore_orientation && info.geotransform.is_none();
        let mask = mask.transpose()?;
        let stored = Box::new(Whole { file: Arc::clone(&file), info, decode, reads_parts, mask });
        if is_turned { self.orientation.apply(file.path(), stored) } else { Ok(stored) }
    }
}

impl Reader for Whole {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        Some(&self.info.shape)
    }

    fn reads_parts(&self) -> bool {
        self.reads_parts
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn want(&self, _: &[Run], wanted: &mut Wanted) -> Result {
        self.file.want(0..self.file.len(), wanted);
        Ok(())
    }

    fn mask(&self) -> Option<&Item> {
        self.mask.as_ref()
    }

    fn read(&self, region: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        let (file, mut spare) = (self.file.acquire()?, Spare::take());
        let shape = [0, 1, 2].map(|axis| self.info.shape[axis]);
        (self.decode)(file.bytes(0..file.len(), &mut spare)?, shape, region, out)
    }
}

pub fn ensure_unchanged(is_same: bool) -> Result {
    ensure!(is_same, Changed, "the file has changed since it was opened");
    Ok(())
}

/// Fills `out` with a region of rows of pixels, which have their bands side by side.
pub fn copy_pixels(
    pixels: &[u8],
    shape: [usize; 3],
    swapped: bool,
    region: &[Run],
    out: &mut Target<'_>,
) -> Result {
    let ([bands, _, columns], size) = (shape, out.dtype().size());
    ensure_unchanged(pixels.len() == shape.iter().product::<usize>() * size)?;
    let strides = [size, columns * bands * size, bands * size];
    out.copy_from(&Strided { bytes: pixels, strides: strides[..].into(), swapped }.select(region));
    Ok(())
}

/// Reads integers of `bits` bits, the highest bit first.
pub fn unpack<const SIZE: usize>(
    from: &[u8],
    skip: usize,
    bits: usize,
    to: &mut [u8],
    encode: impl Fn(u64) -> [u8; SIZE],
) {
    let (mut held, mut count, mut next) = (u64::from(from[0]), 8 - skip, 1);
    for element in to.as_chunks_mut().0 {
        while count < bits {
            (held, count, next) = (held << 8 | u64::from(from[next]), count + 8, next + 1);
        }
        count -= bits;
        *element = encode(held >> count & ((1 << bits) - 1));
    }
}
