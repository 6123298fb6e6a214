//! How a TIFF stores each number, and how it was differenced before compression.

use super::directory::{Directory, Tag};
use crate::array::{DType, vector};
use crate::codec::scratch::Scratch;
use crate::error::{Result, bail};
use crate::formats::whole::unpack;

const BITS: Tag = Tag(258, "BitsPerSample");
const PREDICTOR: Tag = Tag(317, "Predictor");
const SAMPLE_FORMAT: Tag = Tag(339, "SampleFormat");

#[derive(Clone, Copy)]
pub struct Samples {
    pub dtype: DType,
    pub bits: usize,
    /// Whether the byte order is the opposite of this machine's.
    pub swapped: bool,
}

impl Samples {
    pub fn read(directory: &Directory<'_>) -> Result<Self> {
        let bits = directory.integer(BITS)?.unwrap_or(1);
        let dtype = match (directory.integer(SAMPLE_FORMAT)?.unwrap_or(1), bits) {
            // GDAL and libtiff put their three bytes in opposite orders, and no tag says which.
            (_, 24) => bail!(Unsupported, "24-bit samples are not supported"),
            (1 | 4, 1..=8) => DType::U8,
            (1 | 4, 9..=16) => DType::U16,
            (1 | 4, 17..=32) => DType::U32,
            (1 | 4, 64) => DType::U64,
            (2, 8) => DType::I8,
            (2, 16) => DType::I16,
            (2, 32) => DType::I32,
            (2, 64) => DType::I64,
            (3, 16) => DType::F16,
            (3, 32) => DType::F32,
            (3, 64) => DType::F64,
            (5, 32) | (6, 64) => DType::C64,
            (5, 64) | (6, 128) => DType::C128,
            (format, _) => {
                bail!(Unsupported, "{bits}-bit samples of SampleFormat {format} are not supported")
            }
        };
        let swapped = directory.encoding.big_endian != cfg!(target_endian = "big");
        Ok(Self { dtype, bits: bits as usize, swapped })
    }

    /// Whether they are stored in fewer bits than their element type has.
    pub fn are_narrow(self) -> bool {
        self.bits != self.dtype.size() * 8
    }

    /// Fills `to` with native elements, from narrow samples that begin `skip` bits into `from`.
    pub fn widen(self, from: &[u8], skip: usize, to: &mut [u8]) {
        match self.dtype {
            DType::C64 => {
                self.convert(from, to, |n| f32::from(i16::from_ne_bytes(n)).to_ne_bytes())
            }
            DType::C128 => {
                self.convert(from, to, |n| f64::from(i32::from_ne_bytes(n)).to_ne_bytes())
            }
            DType::U8 => unpack(from, skip, self.bits, to, |value| [value as u8]),
            DType::U16 => unpack(from, skip, self.bits, to, |value| (value as u16).to_ne_bytes()),
            _ => unpack(from, skip, self.bits, to, |value| (value as u32).to_ne_bytes()),
        }
    }

    fn convert<const FROM: usize, const TO: usize>(
        self,
        from: &[u8],
        to: &mut [u8],
        convert: impl Fn([u8; FROM]) -> [u8; TO],
    ) {
        for (&(mut word), element) in from.as_chunks().0.iter().zip(to.as_chunks_mut().0) {
            if self.swapped {
                word.reverse();
            }
            *element = convert(word);
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Predictor {
    None,
    /// Each sample is stored as its difference from the one to its left.
    Horizontal,
    /// Each row is sorted by the significance of its bytes, which are then differenced.
    FloatingPoint,
}

impl Predictor {
    pub fn read(directory: &Directory<'_>, samples: Samples) -> Result<Self> {
        let Samples { dtype, bits, swapped } = samples;
        let is_word = !samples.are_narrow() && bits <= 64 && !(swapped && dtype == DType::C64);
        Ok(match directory.integer(PREDICTOR)?.unwrap_or(1) {
            1 => Self::None,
            2 if is_word => Self::Horizontal,
            3 if matches!(dtype, DType::F16 | DType::F32 | DType::F64) => Self::FloatingPoint,
            number => {
                bail!(Unsupported, "predictor {number} on {bits}-bit {dtype} is not supported")
            }
        })
    }
}

/// Undoes [`Predictor::FloatingPoint`] on whole rows, leaving big-endian floats.
pub fn restore_floats(rows: &mut [u8], row_bytes: usize, bands: usize, size: usize) -> Result {
    let mut planes = Scratch::new(row_bytes)?;
    for row in rows.chunks_exact_mut(row_bytes) {
        planes.copy_from_slice(row);
        match bands {
            1 => vector::running_sum(&mut planes, 1),
            _ => (bands..row_bytes).for_each(|at| {
                planes[at] = planes[at].wrapping_add(planes[at - bands]);
            }),
        }
        vector::unshuffle(&planes, size, row);
    }
    Ok(())
}
