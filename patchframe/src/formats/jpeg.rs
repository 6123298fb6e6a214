//! JPEG pictures, baseline and progressive: <https://www.w3.org/Graphics/JPEG/itu-t81.pdf>.

use super::format::IGNORE_ORIENTATION;
use super::orientation::Orientation;
use super::whole::{Header, copy_pixels, ensure_unchanged, stream};
use super::{Files, Format, OpenOptions};
use crate::array::{DType, Run, Target};
use crate::codec::expansion::Expansion;
use crate::codec::scratch::Scratch;
use crate::dims::{Band, X, Y};
use crate::error::{Error, Result, ensure, error};
use crate::io::file::{DataFile, OpenFile};
use crate::source::Reader;
use crate::source::meaning::attribute;
use crate::util::sealed::Sealed;
use std::io::{BufRead, Cursor, Seek};
use std::path::Path;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, ScanlineReadStatus, ScanlineStatus};

const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
/// The most rows that the decoder makes at a time. With room for them, it needs no copy.
const STRIPE_ROWS: usize = 36;

/// JPEG files: one band if they are grey, or else red, green and blue.
///
/// A photo is turned as its EXIF orientation says, unless [`OpenOptions::ignore_orientation`] is set.
///
/// ```no_run
/// let photo = patchframe::formats::Jpeg::open("rocket.jpg")?;
/// assert_eq!(photo.info()?.shape()[0], 3);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Jpeg = Files<JpegFormat, u8, (Band, Y, X)>;

/// The format of [`Jpeg`].
#[derive(Debug)]
pub enum JpegFormat {}

impl Sealed for JpegFormat {}
impl Format for JpegFormat {
    const NAME: &'static str = "jpeg";
    const OPTIONS: &'static [&'static str] = &[IGNORE_ORIENTATION];
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        head.starts_with(&[0xff, 0xd8, 0xff])
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let header = header(&file.acquire()?)?;
        header.reader(file, options)
    }
}

pub fn header(file: &OpenFile) -> Result<Header> {
    let Stream { decoder, shape } = Stream::new(stream(file), Colours::Rgb)?;
    Ok(Header {
        shape,
        dtype: DType::U8,
        expansion: Expansion::JPEG,
        orientation: decoder.exif().map(|exif| Orientation::of_exif(exif)).unwrap_or_default(),
        nodata: None,
        attributes: [(attribute::QUANTITIES.into(), true.into())].into(),
        decode,
        reads_parts: true,
        decode_mask: None,
    })
}

fn decode(bytes: &[u8], shape: [usize; 3], region: &[Run], out: &mut Target<'_>) -> Result {
    let stream = Stream::new(Cursor::new(bytes), Colours::Rgb)?;
    ensure_unchanged(stream.shape == shape)?;
    // A file that may be cut is decoded to its end, so that it fails whichever rows are read.
    let stops_early = region[1].bounds().end < shape[1]
        && bytes.ends_with(&END_OF_IMAGE)
        && stream.decoder.buffers_all_coefficients() == Some(false);
    match stops_early {
        true => stream.decode_rows(region, out),
        false => copy_pixels(&stream.decode()?, shape, false, region, out),
    }
}

/// What to make of a stream's colour components.
#[derive(Clone, Copy, PartialEq)]
pub enum Colours {
    Rgb,
    AsStored,
    /// RGB, from what its container says is YCbCr.
    FromYCbCr,
}

/// A JPEG stream whose header has been read.
pub struct Stream<R> {
    decoder: JpegDecoder<R>,
    /// Bands, rows and columns.
    pub shape: [usize; 3],
}

impl<R: BufRead + Seek> Stream<R> {
    pub fn new(bytes: R, colours: Colours) -> Result<Self> {
        let most = usize::from(u16::MAX);
        let options = DecoderOptions::default().set_max_width(most).set_max_height(most);
        // Stray bytes between a header's segments are harmless, so only the pixels are strict.
        let mut decoder = JpegDecoder::new_with_options(bytes, options.set_strict_mode(false));
        decoder.decode_headers().map_err(damaged)?;
        let header = decoder.input_colorspace().zip(decoder.info());
        let (stored, info) = header.ok_or_else(|| error!(Format, "the JPEG has no header"))?;
        ensure!(
            colours != Colours::FromYCbCr || stored != ColorSpace::RGB,
            Unsupported,
            "the tags say that the colours are YCbCr, and the JPEG says RGB"
        );
        let converts = colours != Colours::AsStored && stored.num_components() > 2;
        let space = if converts { ColorSpace::RGB } else { stored };
        decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(space));
        Ok(Self { decoder, shape: [space.num_components(), info.height.into(), info.width.into()] })
    }

    /// Its pixels, row by row, with their bands side by side.
    pub fn decode(mut self) -> Result<Scratch> {
        let mut pixels = Scratch::new(self.shape.iter().product())?;
        self.decoder.decode_into(&mut pixels).map_err(damaged)?;
        Ok(pixels)
    }

    /// Decodes no further than the last row of `region`, a few rows at a time.
    fn decode_rows(mut self, region: &[Run], out: &mut Target<'_>) -> Result {
        let cut = || error!(Format, "cannot decode the JPEG: it ends before its last row");
        let [bands, _, columns] = self.shape;
        let mut stripe = Scratch::new(STRIPE_ROWS * columns * bands)?;
        let mut lines = self.decoder.scanline_output();
        if !matches!(lines.start().map_err(damaged)?, ScanlineStatus::Ready) {
            return Err(cut());
        }
        let mut top = 0;
        while top < region[1].bounds().end {
            let read = lines.read_scanlines(&mut stripe, columns * bands).map_err(damaged)?;
            let ScanlineReadStatus::RowsProcessed { rows: rows @ 1.. } = read else {
                return Err(cut());
            };
            if let Some((place, wanted)) = region[1].within(top..top + rows) {
                let (pixels, part) =
                    (&stripe[..rows * columns * bands], [region[0], wanted, region[2]]);
                copy_pixels(
                    pixels,
                    [bands, rows, columns],
                    false,
                    &part,
                    &mut out.part_along(1, place),
                )?;
            }
            top += rows;
        }
        Ok(())
    }
}

fn damaged(cause: DecodeErrors) -> Error {
    let text = cause.to_string();
    match cause {
        DecodeErrors::Unsupported(_) => {
            error!(Unsupported, "cannot decode the JPEG: {}", text.trim())
        }
        _ => error!(Format, "cannot decode the JPEG: {}", text.trim()),
    }
}
