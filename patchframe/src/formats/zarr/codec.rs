//! How a chunk's elements become the bytes that are stored.

use super::{blosc, element};
use crate::array::{DType, Shape, Strided, Target, vector};
use crate::codec::expansion::Expansion;
use crate::codec::inflate::{gunzip, inflate};
use crate::codec::scratch::Scratch;
use crate::error::{Result, bail, ensure, error};
use serde_json::Value;
use std::cell::RefCell;
use zstd::zstd_safe::{self, DCtx};

/// Far more than any writer chains.
const MOST_CODECS: usize = 16;

thread_local! {
    static ZSTD: RefCell<DCtx<'static>> = RefCell::new(DCtx::create());
}

pub struct Encoding {
    /// The dimensions as they are stored, outermost first.
    order: Shape,
    swapped: bool,
    /// In the order that the writer applied them.
    codecs: Vec<Codec>,
}

impl Encoding {
    pub fn new(order: Shape, big_endian: bool, codecs: Vec<Codec>) -> Result<Self> {
        let count = codecs.len();
        ensure!(count <= MOST_CODECS, Limit, "{count} codecs pass the limit of {MOST_CODECS}");
        let swapped = big_endian != cfg!(target_endian = "big");
        Ok(Self { order, swapped, codecs })
    }

    /// The bytes added to every chunk, if that does not depend on its elements.
    pub fn fixed_overhead(&self) -> Option<usize> {
        self.codecs.iter().map(|codec| matches!(codec, Codec::Crc32c).then_some(4)).sum()
    }

    /// Of all its codecs together.
    pub fn expansion(&self) -> Expansion {
        self.codecs.iter().fold(Expansion::NONE, |all, codec| match codec {
            Codec::Blosc | Codec::Zstd => all.and(Expansion::ZSTD),
            Codec::Gzip | Codec::Zlib => all.and(Expansion::DEFLATE),
            Codec::Lz4 => all.and(Expansion::LZ4),
            Codec::Crc32c | Codec::Delta(_) | Codec::Shuffle(_) => all,
        })
    }

    /// Fills `out` with the leading corner of a chunk of this shape, whose size is within limits.
    pub fn decode(&self, stored: &[u8], shape: &[usize], out: &mut Target<'_>) -> Result {
        let (mut strides, mut len) = (Shape::from(shape), out.dtype().size());
        for &axis in self.order.iter().rev() {
            (strides[axis], len) = (len, len * shape[axis]);
        }
        let as_stored = !self.swapped && self.order.is_sorted() && out.shape() == shape;
        if let Some(bytes) = out.contiguous().filter(|_| as_stored) {
            return undo(&self.codecs, stored, bytes);
        }
        let mut bytes = Scratch::new(len)?;
        undo(&self.codecs, stored, &mut bytes)?;
        out.copy_from(&Strided { bytes: &bytes, strides, swapped: self.swapped });
        Ok(())
    }
}

/// More bytes than any codec makes of `len`.
pub fn stored_bound(len: usize) -> usize {
    len.saturating_add(len / 4 + 4096)
}

/// Fills all of `to`.
fn undo(codecs: &[Codec], from: &[u8], to: &mut [u8]) -> Result {
    let found = match codecs {
        [] => copy(from, to)?,
        [only] => only.decode(from, to)?,
        [earlier @ .., last] => {
            let mut between = Scratch::new(stored_bound(to.len()))?;
            let len = last.decode(from, &mut between)?;
            return undo(earlier, &between[..len], to);
        }
    };
    ensure!(found == to.len(), Format, "it decodes to {found} bytes, not {}", to.len());
    Ok(())
}

pub enum Codec {
    Blosc,
    Crc32c,
    /// Differences between integers of this size.
    Delta(usize),
    Gzip,
    Lz4,
    /// The bytes of elements of this size, sorted by their place in the element.
    Shuffle(usize),
    Zlib,
    Zstd,
}

impl Codec {
    /// For an array of `elements`. `None` if it only rounds them, which leaves nothing to undo.
    pub fn named(name: &str, options: &Value, elements: DType) -> Result<Option<Self>> {
        let (given, stored) = (&options["dtype"], &options["astype"]);
        let keeps_type = stored.is_null() || stored == given;
        Ok(Some(match name {
            "bitround" => return Ok(None),
            "quantize" if keeps_type => return Ok(None),
            "blosc" => Self::Blosc,
            "crc32c" if options["location"] != "start" => Self::Crc32c,
            "delta" => {
                use DType::{Bool, C64, C128, F16, F32, F64};
                let (dtype, big_endian) = element::spelt_freely(given)?;
                let plain = !matches!(dtype, Bool | F16 | F32 | F64 | C64 | C128)
                    && big_endian == cfg!(target_endian = "big")
                    && keeps_type;
                ensure!(
                    plain,
                    Unsupported,
                    "the codec `delta` is supported only on plain integers"
                );
                Self::Delta(dtype.size())
            }
            "gzip" => Self::Gzip,
            "lz4" => Self::Lz4,
            "shuffle" => Self::Shuffle(shuffled_size(&options["elementsize"], elements)?),
            "zlib" => Self::Zlib,
            "zstd" => Self::Zstd,
            _ => bail!(Unsupported, "the codec `{name}` is not supported"),
        }))
    }

    /// Decodes into the start of `to`, and returns the length.
    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        let too_short = || error!(Format, "it is cut short");
        match *self {
            Self::Blosc => blosc::decode(from, to),
            Self::Crc32c => {
                let (bytes, stated) = from.split_last_chunk().ok_or_else(too_short)?;
                let intact = crc32c::crc32c(bytes) == u32::from_le_bytes(*stated);
                ensure!(intact, Format, "it fails its checksum");
                copy(bytes, to)
            }
            Self::Delta(size) => {
                let len = copy(from, to)?;
                vector::running_sum(&mut to[..len], size);
                Ok(len)
            }
            Self::Gzip => gunzip(from, to),
            // The length that comes first is known already.
            Self::Lz4 => lz4(from.get(4..).ok_or_else(too_short)?, to),
            Self::Shuffle(size) => {
                vector::unshuffle(from, size, room(to, from.len())?);
                Ok(from.len())
            }
            Self::Zlib => inflate(from, to),
            Self::Zstd => zstd(from, to),
        }
    }
}

fn shuffled_size(stated: &Value, elements: DType) -> Result<usize> {
    const NUMCODECS_DEFAULT: usize = 4;
    let number = stated.as_u64().or_else(|| stated.as_str()?.parse().ok());
    match number.map(usize::try_from) {
        None if stated.is_null() => Ok(NUMCODECS_DEFAULT),
        // netCDF writes zero for the size of the array's own elements, and used to write text.
        Some(Ok(0)) => Ok(elements.size()),
        Some(Ok(size)) => Ok(size),
        _ => bail!(Format, "the codec `shuffle` has elements of {stated} bytes"),
    }
}

/// The first `len` bytes of `to`.
pub fn room(to: &mut [u8], len: usize) -> Result<&mut [u8]> {
    let most = to.len();
    to.get_mut(..len).ok_or_else(|| error!(Format, "it decodes to {len} bytes, not {most}"))
}

pub fn copy(from: &[u8], to: &mut [u8]) -> Result<usize> {
    room(to, from.len())?.copy_from_slice(from);
    Ok(from.len())
}

pub fn lz4(from: &[u8], to: &mut [u8]) -> Result<usize> {
    lz4_flex::block::decompress_into(from, to)
        .map_err(|cause| error!(Format, "the LZ4 stream is damaged: {cause}"))
}

pub fn zstd(from: &[u8], to: &mut [u8]) -> Result<usize> {
    ZSTD.with_borrow_mut(|state| state.decompress(to, from)).map_err(|code| {
        error!(Format, "the zstd stream is damaged: {}", zstd_safe::get_error_name(code))
    })
}
