//! LERC, which keeps each value within a stated error: <https://github.com/Esri/lerc>.

use super::inflate::inflate;
use super::output::{damaged, room};
use super::scratch::Scratch;
use super::{Codec, Id, Setup, zstd};
use crate::array::DType;
use crate::error::{Result, ensure};
use bytemuck::cast_slice;
use lerc::{Image, SampleData};

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

pub struct Lerc {
    dtype: DType,
    /// The columns and the bands of a TIFF's block. Zarr's chunks are in LERC's own order.
    block: Option<[usize; 2]>,
    /// What a masked pixel holds.
    blank: Vec<u8>,
}

impl Codec for Lerc {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        let (dtype, is_big_endian) = (setup.dtype(), setup.is_big_endian());
        let block = match (setup.id(), setup.shape()) {
            (Id::Tiff(_), &[_, columns, bands]) => Some([columns, bands]),
            _ => None,
        };
        let is_clear = block.is_some() || !is_big_endian || dtype.size() == 1;
        ensure!(is_clear, Unsupported, "big-endian elements are not supported");
        let mut blank = match dtype {
            DType::F32 => f32::NAN.to_le_bytes().into(),
            DType::F64 => f64::NAN.to_le_bytes().into(),
            _ => vec![0; dtype.size()],
        };
        if is_big_endian {
            blank.reverse();
        }
        Ok(Self { dtype, block, blank })
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        if from.starts_with(b"Lerc2 ") || from.starts_with(b"CntZImage") {
            return self.blob(from, to);
        }
        let mut blob = Scratch::new(self.stored_bound(to.len()))?;
        let decompress = if from.starts_with(&ZSTD_MAGIC) { zstd::frames } else { inflate };
        let len = decompress(from, &mut blob)?;
        self.blob(&blob[..len], to)
    }

    fn stored_bound(&self, len: usize) -> usize {
        len.saturating_add(len / 2 + 4096)
    }
}

impl Lerc {
    fn blob(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        let fault = |cause| damaged("LERC", cause);
        let info = lerc::decode_info(from).map_err(fault)?;
        let [rows, columns, depth, planes] =
            [info.height, info.width, info.depth, info.bands].map(|len| len as usize);
        let (size, stored) = (self.dtype.size(), depth.saturating_mul(planes));
        let [wanted, bands] = self.block.unwrap_or([columns, stored]);
        // libtiff stores a last band of alpha as the mask, if it is all clear or opaque.
        let has_alpha = self.dtype == DType::U8 && bands.checked_sub(1) == Some(stored);
        let fits = columns == wanted && (bands == stored || has_alpha);
        ensure!(
            fits,
            Format,
            "its LERC has {columns} columns of {stored}, not {wanted} of {bands}"
        );
        let pixels = rows.saturating_mul(columns);
        let to = room(to, pixels.saturating_mul(bands).saturating_mul(size))?;

        let image = lerc::decode(from).map_err(fault)?;
        let (dtype, values) = values(&image);
        ensure!(dtype == self.dtype, Format, "its LERC holds {dtype}, not {}", self.dtype);
        let (cell, masks) = (depth * size, &image.valid_masks);
        ensure!(values.len() == pixels * planes * cell, Format, "the bands of its LERC differ");
        // The bytes from one pixel to the next, and from one plane to the next.
        let (step, skip) =
            if self.block.is_some() { (bands * size, cell) } else { (cell, pixels * cell) };
        for (plane, values) in values.chunks_exact(pixels * cell).enumerate() {
            let mask = masks.get(plane).or(masks.first()).filter(|mask| !mask.is_all_valid());
            let to = &mut to[plane * skip..];
            if mask.is_none() && step == cell && cfg!(target_endian = "little") {
                to[..values.len()].copy_from_slice(values);
                continue;
            }
            for (at, (to, from)) in to.chunks_mut(step).zip(values.chunks_exact(cell)).enumerate() {
                let is_valid = mask.is_none_or(|mask| mask.is_valid(at));
                for (to, from) in to.chunks_exact_mut(size).zip(from.chunks_exact(size)) {
                    to.copy_from_slice(if is_valid { from } else { &self.blank });
                    if is_valid && cfg!(target_endian = "big") {
                        to.reverse();
                    }
                }
                if has_alpha && plane == 0 {
                    to[stored] = if is_valid { u8::MAX } else { 0 };
                }
            }
        }
        Ok(to.len())
    }
}

fn values(image: &Image) -> (DType, &[u8]) {
    match &image.data {
        SampleData::I8(all) => (DType::I8, cast_slice(all)),
        SampleData::U8(all) => (DType::U8, all),
        SampleData::I16(all) => (DType::I16, cast_slice(all)),
        SampleData::U16(all) => (DType::U16, cast_slice(all)),
        SampleData::I32(all) => (DType::I32, cast_slice(all)),
        SampleData::U32(all) => (DType::U32, cast_slice(all)),
        SampleData::F32(all) => (DType::F32, cast_slice(all)),
        SampleData::F64(all) => (DType::F64, cast_slice(all)),
    }
}
