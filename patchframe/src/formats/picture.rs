//! What the formats share that decode a whole picture or nothing.

use super::OpenOptions;
use crate::array::{DType, Run, Strided, Target};
use crate::codec::expansion::Expansion;
use crate::codec::scratch::{Spare, chunk_bytes};
use crate::error::{Result, ensure};
use crate::io::file::{Cursor, DataFile};
use crate::io::remote::Wanted;
use crate::source::{ArrayInfo, ReadContext, Reader};
use std::io::BufReader;
use std::path::Path;

/// Decodes a whole file into bands, rows and columns.
type Decode = fn(&[u8], &mut Target<'_>) -> Result;

pub struct Header {
    /// Bands, rows and columns.
    pub shape: [usize; 3],
    pub dtype: DType,
    pub expansion: Expansion,
}

/// A file that is one chunk.
pub struct Picture {
    file: DataFile,
    info: ArrayInfo,
    decode: Decode,
}

impl Picture {
    pub fn open(
        path: &Path,
        options: &OpenOptions,
        header: impl FnOnce(BufReader<Cursor<'_>>) -> Result<Header>,
        decode: Decode,
    ) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let Header { shape, dtype, expansion } = header(BufReader::new(file.acquire()?.cursor()))?;
        ensure!(!shape.contains(&0), Format, "the picture has no pixels");
        expansion.check(file.len(), chunk_bytes(&shape, dtype.size())? as u64)?;
        let info = ArrayInfo::new(["band", "y", "x"], &shape, dtype);
        Ok(Box::new(Self { file, info, decode }))
    }
}

impl Reader for Picture {
    fn info(&self) -> &ArrayInfo {
        &self.info
    }

    fn decode_unit(&self) -> Option<&[usize]> {
        Some(&self.info.shape)
    }

    fn check(&self, _: &[Run]) -> Result {
        self.file.check()
    }

    fn want(&self, _: &[Run], wanted: &mut Wanted) -> Result {
        self.file.want(0..self.file.len(), wanted);
        Ok(())
    }

    fn read(&self, _: &[Run], out: &mut Target<'_>, _: &ReadContext<'_>) -> Result {
        (self.decode)(self.file.acquire()?.bytes(0..self.file.len(), &mut Spare::take())?, out)
    }
}

/// Fills `out` from rows of pixels that have their bands side by side.
pub fn copy_pixels(
    pixels: &[u8],
    shape: [usize; 3],
    swapped: bool,
    out: &mut Target<'_>,
) -> Result {
    let ([bands, _, columns], size) = (shape, out.dtype().size());
    let same = shape == out.shape() && pixels.len() == shape.iter().product::<usize>() * size;
    ensure!(same, Changed, "the file has changed since it was opened");
    let strides = [size, columns * bands * size, bands * size];
    out.copy_from(&Strided { bytes: pixels, strides: strides[..].into(), swapped });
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
