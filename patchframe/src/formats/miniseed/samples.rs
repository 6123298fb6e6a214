//! Decodes the samples of one record.

use super::record::Record;
use crate::array::{DType, Run, Strided, Target};
use crate::error::{Result, bail, ensure};

const FRAME_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Text,
    /// With the bytes in each.
    Integers(u8),
    F32,
    F64,
    Steim1,
    Steim2,
    Other(u8),
}

impl From<u8> for Encoding {
    fn from(code: u8) -> Self {
        match code {
            0 => Self::Text,
            1..=3 => Self::Integers(code + 1),
            4 => Self::F32,
            5 => Self::F64,
            10 => Self::Steim1,
            11 => Self::Steim2,
            _ => Self::Other(code),
        }
    }
}

impl Encoding {
    /// The type that it is read as.
    pub fn dtype(self) -> Result<DType> {
        let name = match self {
            Self::Integers(_) | Self::Steim1 | Self::Steim2 => return Ok(DType::I32),
            Self::F32 => return Ok(DType::F32),
            Self::F64 => return Ok(DType::F64),
            Self::Text => "text".into(),
            Self::Other(12..=14) => "GEOSCOPE".into(),
            Self::Other(16) => "CDSN".into(),
            Self::Other(19) => "Steim-3".into(),
            Self::Other(30) => "SRO".into(),
            Self::Other(32) => "DWWSSN".into(),
            Self::Other(code) => code.to_string(),
        };
        bail!(Unsupported, "miniSEED's encoding {name} is not supported")
    }

    /// The most samples that so many bytes can hold.
    pub fn most_samples(self, bytes: u64) -> u64 {
        match self {
            Self::Integers(size) => bytes / u64::from(size),
            Self::F32 => bytes / 4,
            Self::F64 => bytes / 8,
            Self::Steim1 => bytes,
            Self::Steim2 => bytes / 4 * 7,
            Self::Text | Self::Other(_) => u64::MAX,
        }
    }
}

/// Copies the samples `wanted` of a record into `out`, which has one row.
pub fn decode(
    record: &Record,
    payload: &[u8],
    wanted: Run,
    out: &mut Target<'_>,
    integers: &mut Vec<i32>,
) -> Result {
    let (count, dtype) = (record.samples as usize, out.dtype());
    integers.clear();
    let (bytes, big_endian) = match record.encoding {
        Encoding::Steim1 | Encoding::Steim2 => {
            steim(record, payload, integers)?;
            (bytemuck::cast_slice(integers), cfg!(target_endian = "big"))
        }
        Encoding::Integers(size @ ..4) => {
            let widen = |sample: &[u8]| {
                let push = |value: i32, &byte| value << 8 | i32::from(byte);
                let bytes = sample.iter();
                let value =
                    if record.big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) };
                signed(value as u32, 0, 8 * u32::from(size))
            };
            integers.extend(payload.chunks_exact(size.into()).take(count).map(widen));
            (bytemuck::cast_slice(integers), cfg!(target_endian = "big"))
        }
        _ => (payload, record.big_endian),
    };
    let swapped = big_endian != cfg!(target_endian = "big");
    let all = Strided { swapped, ..Strided::c_order(bytes, &[1, count], dtype) };
    out.copy_from(&all.select(&[Run::whole(1), wanted]));
    Ok(())
}

/// The signed number in `bits` bits of `word`, above its lowest `shift`.
fn signed(word: u32, shift: u32, bits: u32) -> i32 {
    ((word << (32 - shift - bits)) as i32) >> (32 - bits)
}

/// Frames of sixteen words, the first of which says how many differences each other one packs.
fn steim(record: &Record, payload: &[u8], samples: &mut Vec<i32>) -> Result {
    fn unpack<const COUNT: usize, const BITS: u32>(word: u32, differences: &mut Vec<i32>) {
        let at = |index| signed(word, (COUNT - 1 - index) as u32 * BITS, BITS);
        differences.extend(std::array::from_fn::<_, COUNT, _>(at));
    }
    let (count, second) = (record.samples as usize, record.encoding == Encoding::Steim2);
    let number = |bytes| {
        if record.big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) }
    };
    let (mut first, mut last) = (0, 0);
    for (index, frame) in payload.as_chunks::<FRAME_BYTES>().0.iter().enumerate() {
        let words = frame.as_chunks::<4>().0;
        if index == 0 {
            (first, last) = (number(words[1]) as i32, number(words[2]) as i32);
        }
        let codes = number(words[0]);
        for (place, &bytes) in words.iter().enumerate().skip(if index == 0 { 3 } else { 1 }) {
            let word = number(bytes);
            match (codes >> (30 - 2 * place) & 3, second, word >> 30) {
                // What follows the last sample may be anything.
                _ if samples.len() >= count => break,
                (0, ..) => {}
                // Whole bytes, and Steim-1's halves, come in order whatever the byte order.
                (1, ..) => unpack::<4, 8>(u32::from_be_bytes(bytes), samples),
                (2, false, _) if record.big_endian => unpack::<2, 16>(word, samples),
                (2, false, _) => unpack::<2, 16>(word.rotate_left(16), samples),
                (_, false, _) => samples.push(word as i32),
                (2, true, 1) => unpack::<1, 30>(word, samples),
                (2, true, 2) => unpack::<2, 15>(word, samples),
                (2, true, 3) => unpack::<3, 10>(word, samples),
                (3, true, 0) => unpack::<5, 6>(word, samples),
                (3, true, 1) => unpack::<6, 5>(word, samples),
                (3, true, 2) => unpack::<7, 4>(word, samples),
                _ => bail!(Format, "a Steim frame is damaged"),
            }
        }
    }
    ensure!(samples.len() >= count, Format, "it holds {} samples of {count}", samples.len());
    samples.truncate(count);
    // The first difference is from the record before, so the first sample is given whole.
    samples[0] = first;
    let mut sum = 0_i32;
    for sample in samples {
        sum = sum.wrapping_add(*sample);
        *sample = sum;
    }
    ensure!(sum == last, Format, "its samples end at {sum}, and should end at {last}");
    Ok(())
}
