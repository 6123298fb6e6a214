//! PNG pictures: <https://www.w3.org/TR/png-3/>.

use super::format::IGNORE_ORIENTATION;
use super::orientation::Orientation;
use super::whole::{Header, copy_pixels, ensure_unchanged, stream, unpack};
use super::{Files, Format, OpenOptions};
use crate::array::{AnyArray, DType, Run, Strided, Target, describe_shape};
use crate::codec::expansion::Expansion;
use crate::codec::scratch::Scratch;
use crate::dims::{Band, X, Y};
use crate::error::{Error, Result, bail, error};
use crate::io::file::{DataFile, OpenFile};
use crate::source::Reader;
use crate::source::meaning::attribute;
use crate::util::sealed::Sealed;
use png::{BitDepth, ColorType, Decoder, DecodingError, Encoder, Info};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{BufRead, Cursor, Seek, Write};
use std::path::Path;

/// PNG files with samples of type `T`: `u16` if they have 16 bits, or else `u8`.
///
/// A picture with a palette gives one band of indices, which is how masks hold their classes.
/// [`ArrayInfo::palette`](crate::source::ArrayInfo::palette) has their colours.
///
/// ```
/// use patchframe::formats::{Png, write_png};
/// use patchframe::ndarray::array;
///
/// let file = tempfile::NamedTempFile::new()?;
/// write_png(file.as_file(), &array![[0_u8, 1], [2, 0]].into())?;
///
/// assert_eq!(Png::<u8>::open(&file)?.load()?, array![[[0, 1], [2, 0]]]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Png<T> = Files<PngFormat, T, (Band, Y, X)>;

/// The format of [`Png`].
#[derive(Debug)]
pub enum PngFormat {}

impl Sealed for PngFormat {}
impl Format for PngFormat {
    const NAME: &'static str = "png";
    const OPTIONS: &'static [&'static str] = &[IGNORE_ORIENTATION];
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        head.starts_with(b"\x89PNG\r\n\x1a\n")
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let header = header(&file.acquire()?)?;
        header.reader(file, options)
    }
}

pub fn header(file: &OpenFile) -> Result<Header> {
    let reader = decoder(stream(file)).read_info().map_err(damaged)?;
    let info = reader.info();
    let dtype = if info.bit_depth == BitDepth::Sixteen { DType::U16 } else { DType::U8 };
    let clear = clear_colour(info);
    let number = |bytes: &[u8]| bytes.iter().fold(0.0, |sum, &byte| sum * 256.0 + f64::from(byte));
    Ok(Header {
        shape: shape(info),
        dtype,
        expansion: Some(
            Expansion::DEFLATE.and(Expansion::widening(info.bit_depth as usize, dtype)),
        ),
        frames: info.animation_control.map_or(1, |animation| animation.num_frames),
        orientation: info.exif_metadata.as_deref().map(Orientation::of_exif).unwrap_or_default(),
        nodata: clear.filter(|_| info.color_type == ColorType::Grayscale).map(number),
        attributes: attributes(info),
        decode,
        reads_parts: false,
        decode_mask: clear.filter(|_| info.color_type == ColorType::Rgb).map(|_| decode_mask as _),
    })
}

/// The bytes of the pixel that stands for none, in a picture without alpha or a palette.
fn clear_colour<'a>(info: &'a Info<'_>) -> Option<&'a [u8]> {
    let has_one = matches!(info.color_type, ColorType::Grayscale | ColorType::Rgb);
    info.trns.as_deref().filter(|_| has_one)?.get(..info.bytes_per_pixel())
}

fn attributes(info: &Info<'_>) -> BTreeMap<String, Value> {
    let bits = info.bit_depth as u8;
    let attribute = match info.color_type {
        ColorType::Indexed => {
            let colours = info.palette.as_deref().unwrap_or_default().as_chunks::<3>().0;
            let opacities =
                info.trns.as_deref().unwrap_or_default().iter().chain([&255].into_iter().cycle());
            let entries = colours.iter().zip(opacities).map(|([r, g, b], a)| json!([r, g, b, a]));
            Some((attribute::PALETTE, entries.collect()))
        }
        ColorType::GrayscaleAlpha => Some((attribute::ALPHA_BAND, 1.into())),
        ColorType::Rgba => Some((attribute::ALPHA_BAND, 3.into())),
        _ => (bits < 8).then(|| (attribute::WHITE, ((1 << bits) - 1).into())),
    };
    attribute.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

fn decoder<R: BufRead + Seek>(bytes: R) -> Decoder<R> {
    let mut decoder = Decoder::new(bytes);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    decoder
}

fn shape(info: &Info<'_>) -> [usize; 3] {
    [info.color_type.samples(), info.height as usize, info.width as usize]
}

fn decode(bytes: &[u8], opened: [usize; 3], region: &[Run], out: &mut Target<'_>) -> Result {
    let mut reader = decoder(Cursor::new(bytes)).read_info().map_err(damaged)?;
    ensure_unchanged(shape(reader.info()) == opened)?;
    copy_pixels(&pixels(&mut reader)?, opened, cfg!(target_endian = "little"), region, out)
}

fn decode_mask(bytes: &[u8], opened: [usize; 3], region: &[Run], out: &mut Target<'_>) -> Result {
    let mut reader = decoder(Cursor::new(bytes)).read_info().map_err(damaged)?;
    let (pixels, info) = (pixels(&mut reader)?, reader.info());
    let is_shown = |pixel| u8::from(Some(pixel) != clear_colour(info));
    let shown: Vec<u8> = pixels.chunks_exact(info.bytes_per_pixel()).map(is_shown).collect();
    copy_pixels(&shown, opened, false, region, out)
}

/// Rows of pixels, with a byte or two for each sample.
fn pixels(reader: &mut png::Reader<Cursor<&[u8]>>) -> Result<Scratch> {
    let [_, rows, columns] = shape(reader.info());
    let bits = reader.info().bit_depth as usize;
    let mut pixels = Scratch::new(reader.output_buffer_size().unwrap_or(usize::MAX))?;
    let frame = reader.next_frame(&mut pixels).map_err(damaged)?;
    if bits < 8 {
        let mut wide = Scratch::new(rows * columns)?;
        for (packed, row) in pixels.chunks(frame.line_size).zip(wide.chunks_mut(columns)) {
            unpack(packed, 0, bits, row, |value| [value as u8]);
        }
        pixels = wide;
    }
    Ok(pixels)
}

fn damaged(cause: DecodingError) -> Error {
    match cause {
        DecodingError::LimitsExceeded => error!(Limit, "the PNG's rows or metadata are too large"),
        _ => error!(Format, "cannot decode the PNG: {cause}"),
    }
}

/// Writes an array as a PNG picture, with its values unchanged. [`Png`] has an example.
///
/// The array is rows and columns, or bands, rows and columns. One to four bands are grey, grey
/// with alpha, RGB and RGBA.
///
/// # Errors
/// If it has another shape or no pixels, its elements are not `u8` or `u16`, or `out` fails.
pub fn write_png(out: impl Write, picture: &AnyArray) -> Result {
    let (dtype, size) = (picture.dtype(), picture.dtype().size());
    let depth = match dtype {
        DType::U8 => BitDepth::Eight,
        DType::U16 => BitDepth::Sixteen,
        _ => bail!(Unsupported, "PNG holds uint8 or uint16, not {dtype}"),
    };
    const LONGEST: usize = i32::MAX as usize;
    let (bands, rows, columns) = match *picture.shape() {
        [rows @ 1..=LONGEST, columns @ 1..=LONGEST] => (1, rows, columns),
        [bands @ 1..=4, rows @ 1..=LONGEST, columns @ 1..=LONGEST] => (bands, rows, columns),
        ref other => {
            let shape = describe_shape(other);
            bail!(Shape, "PNG needs up to 4 bands, then rows and columns, not {shape}")
        }
    };
    let mut pixels = AnyArray::zeros(&[rows * columns, bands], dtype)?;
    pixels.target().copy_from(&Strided {
        bytes: picture.bytes(),
        strides: [size, rows * columns * size][..].into(),
        swapped: cfg!(target_endian = "little"),
    });
    let colours =
        [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];
    let mut encoder = Encoder::new(out, columns as u32, rows as u32);
    encoder.set_depth(depth);
    encoder.set_color(colours[bands - 1]);
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(pixels.bytes())?;
        writer.finish()
    });
    Ok(written.map_err(std::io::Error::from)?)
}
