//! The ways in which a TIFF compresses a block.

use super::directory::{Directory, Tag};
use super::samples::{Predictor, Samples};
use crate::codec::expansion::Expansion;
use crate::codec::inflate::inflate;
use crate::codec::scratch::Scratch;
use crate::error::{Result, bail, ensure, error};
use crate::formats::jpeg::{Colours, Stream};
use std::io::Cursor;
use weezl::{BitOrder, LzwStatus};

pub const COMPRESSION: Tag = Tag(259, "Compression");
pub const PHOTOMETRIC: Tag = Tag(262, "PhotometricInterpretation");
const FILL_ORDER: Tag = Tag(266, "FillOrder");
const JPEG_TABLES: Tag = Tag(347, "JPEGTables");
const SUBSAMPLING: Tag = Tag(530, "YCbCrSubSampling");

pub const JPEG: u64 = 7;
pub const YCBCR: u64 = 6;

pub struct Compression {
    codec: Codec,
    pub predictor: Predictor,
}

enum Codec {
    Deflate,
    Lzw,
    PackBits,
    Zstd,
    Jpeg { tables: Vec<u8>, colours: Colours },
}

impl Compression {
    /// `None` if the blocks, of `bands` bands each, are stored as they are.
    pub fn read(directory: &Directory<'_>, samples: Samples, bands: usize) -> Result<Option<Self>> {
        let reversed = directory.integer(FILL_ORDER)? == Some(2);
        ensure!(!reversed, Unsupported, "reversed bits (FillOrder 2) are not supported");
        let number = directory.integer(COMPRESSION)?.unwrap_or(1);
        let ycbcr = directory.integer(PHOTOMETRIC)? == Some(YCBCR);
        let converts = ycbcr && number == JPEG && bands == 3;
        let codec = match number {
            1 => None,
            5 => Some(Codec::Lzw),
            JPEG => {
                let bits = samples.bits;
                ensure!(bits == 8, Unsupported, "{bits}-bit JPEG is not supported");
                let colours = if converts { Colours::FromYCbCr } else { Colours::AsStored };
                Some(Codec::Jpeg { tables: directory.bytes(JPEG_TABLES)?, colours })
            }
            8 | 32946 => Some(Codec::Deflate),
            32773 => Some(Codec::PackBits),
            50000 => Some(Codec::Zstd),
            _ => bail!(Unsupported, "compression {number} ({}) is not supported", name(number)),
        };
        let subsampled = ycbcr && !converts && directory.integers(SUBSAMPLING)? != [1, 1];
        ensure!(!subsampled, Unsupported, "subsampled YCbCr is supported only in interleaved JPEG");
        let Some(codec) = codec else { return Ok(None) };
        let predictor = match codec {
            Codec::Jpeg { .. } => Predictor::None,
            _ => Predictor::read(directory, samples)?,
        };
        // Some writers apply it and others only copy the tag.
        let unclear = matches!(codec, Codec::PackBits) && predictor != Predictor::None;
        ensure!(!unclear, Unsupported, "a predictor with PackBits is not supported");
        Ok(Some(Self { codec, predictor }))
    }

    pub fn expansion(&self) -> Expansion {
        match self.codec {
            Codec::Deflate => Expansion::DEFLATE,
            Codec::Lzw => Expansion::LZW,
            Codec::PackBits => Expansion::PACKBITS,
            Codec::Zstd => Expansion::ZSTD,
            Codec::Jpeg { .. } => Expansion::JPEG,
        }
    }

    /// Decodes at most a block of this shape, which has `len` bytes.
    pub fn decode(&self, from: &[u8], block: [usize; 3], len: usize) -> Result<Scratch> {
        let decode = match &self.codec {
            Codec::Jpeg { tables, colours } => return jpeg(from, tables, *colours, block),
            Codec::Deflate => inflate,
            Codec::Lzw => lzw,
            Codec::PackBits => packbits,
            Codec::Zstd => zstd,
        };
        let mut decoded = Scratch::new(len)?;
        let len = decode(from, &mut decoded)?;
        Ok(decoded.truncated(len))
    }
}

fn name(compression: u64) -> &'static str {
    match compression {
        2..=4 => "CCITT fax",
        6 => "old-style JPEG",
        33003..=33005 | 34712 => "JPEG 2000",
        34887 => "LERC",
        34925 => "LZMA",
        50001 => "WebP",
        50002 | 52546 => "JPEG XL",
        _ => "unknown",
    }
}

fn lzw(mut from: &[u8], to: &mut [u8]) -> Result<usize> {
    let mut decoder = weezl::decode::Configuration::with_tiff_size_switch(BitOrder::Msb, 8)
        .with_yield_on_full_buffer(true)
        .build();
    let mut len = 0;
    while len < to.len() {
        let step = decoder.decode_bytes(from, &mut to[len..]);
        (from, len) = (&from[step.consumed_in..], len + step.consumed_out);
        match step.status {
            Ok(LzwStatus::Ok) => {}
            Ok(LzwStatus::Done | LzwStatus::NoProgress) => break,
            Err(cause) => bail!(Format, "the LZW stream is damaged: {cause}"),
        }
    }
    Ok(len)
}

fn packbits(mut from: &[u8], to: &mut [u8]) -> Result<usize> {
    let damaged = || error!(Format, "the PackBits stream is damaged");
    let mut len = 0;
    while let ([header, rest @ ..], true) = (from, len < to.len()) {
        let header = header.cast_signed();
        let (taken, given) = match header {
            i8::MIN => (0, 0),
            0.. => (header as usize + 1, header as usize + 1),
            _ => (1, usize::from(header.unsigned_abs()) + 1),
        };
        let (run, place) =
            rest.get(..taken).zip(to.get_mut(len..len + given)).ok_or_else(damaged)?;
        match run {
            [byte] => place.fill(*byte),
            _ => place.copy_from_slice(run),
        }
        (from, len) = (&rest[taken..], len + given);
    }
    Ok(len)
}

fn zstd(from: &[u8], to: &mut [u8]) -> Result<usize> {
    zrip::decompress_to_slice(from, to)
        .map_err(|cause| error!(Format, "the zstd stream is damaged: {cause}"))
}

fn jpeg(from: &[u8], tables: &[u8], colours: Colours, block: [usize; 3]) -> Result<Scratch> {
    // Shared tables are a stream of their own, so its end and the block's start are cut out.
    let bytes = match (tables.strip_suffix(&[0xff, 0xd9]), from.strip_prefix(&[0xff, 0xd8])) {
        (Some(tables), Some(picture)) => [tables, picture].concat(),
        _ => from.to_vec(),
    };
    let stream = Stream::new(Cursor::new(bytes), colours)?;
    let found @ [bands, rows, columns] = stream.shape;
    let fits = bands == block[0] && rows <= block[1] && columns == block[2];
    ensure!(fits, Format, "its JPEG has the shape {found:?}, not {block:?}");
    stream.decode()
}
