//! JPEG pictures, baseline and progressive: <https://www.w3.org/Graphics/JPEG/itu-t81.pdf>.

use super::picture::{Header, Picture, copy_pixels};
use super::{Files, Format, OpenOptions};
use crate::array::{DType, Target};
use crate::codec::expansion::Expansion;
use crate::codec::scratch::Scratch;
use crate::dims::{Band, X, Y};
use crate::error::{Error, Result, ensure, error};
use crate::source::Reader;
use crate::util::sealed::Sealed;
use std::io::{BufRead, Cursor, Seek};
use std::path::Path;
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// JPEG files: one band if they are grey, or else red, green and blue.
///
/// Pixels stay in their stored order, whatever orientation the camera recorded.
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
    const SUFFIXES: &'static [&'static str] = &["jpg", "jpeg"];

    fn recognises(head: &[u8]) -> bool {
        head.starts_with(&[0xff, 0xd8, 0xff])
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        Picture::open(path, options, |file| header(file), decode)
    }
}

fn header(bytes: impl BufRead + Seek) -> Result<Header> {
    let shape = Stream::new(bytes, Colours::Rgb)?.shape;
    Ok(Header { shape, dtype: DType::U8, expansion: Expansion::JPEG })
}

fn decode(bytes: &[u8], out: &mut Target<'_>) -> Result {
    let stream = Stream::new(Cursor::new(bytes), Colours::Rgb)?;
    let shape = stream.shape;
    copy_pixels(&stream.decode()?, shape, false, out)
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
