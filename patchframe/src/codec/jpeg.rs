//! JPEG streams, in a file of their own or as a TIFF's blocks.

use super::expansion::Expansion;
use super::output::room;
use super::scratch::Scratch;
use super::{Codec, Setup};
use crate::error::{Error, Result, bail, ensure, error};
use std::io::{BufRead, Cursor, Seek};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

const BITS: u16 = 258;
const PHOTOMETRIC: u16 = 262;
const TABLES: u16 = 347;
const YCBCR: u64 = 6;

pub struct Jpeg {
    /// A stream that holds what the blocks share.
    tables: Vec<u8>,
    colours: Colours,
    /// Bands, rows and columns.
    block: [usize; 3],
}

impl Codec for Jpeg {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        let bits = setup.tag(BITS)?.first().copied().unwrap_or(1);
        let (&[rows, columns, bands], 8) = (setup.shape(), bits) else {
            bail!(Unsupported, "{bits}-bit JPEG is not supported");
        };
        let converts = bands == 3 && setup.tag(PHOTOMETRIC)?.first() == Some(&YCBCR);
        Ok(Self {
            tables: setup.tag(TABLES)?.into_iter().map(|byte| byte as u8).collect(),
            colours: if converts { Colours::FromYCbCr } else { Colours::AsStored },
            block: [bands, rows, columns],
        })
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        // The end of the tables and the start of the block are cut out.
        let parts = self.tables.strip_suffix(&[0xff, 0xd9]).zip(from.strip_prefix(&[0xff, 0xd8]));
        let joined = parts.map(|(tables, picture)| [tables, picture].concat());
        let mut stream = Stream::new(Cursor::new(joined.as_deref().unwrap_or(from)), self.colours)?;
        let (found @ [bands, rows, columns], block) = (stream.shape, self.block);
        let fits = bands == block[0] && rows <= block[1] && columns == block[2];
        ensure!(fits, Format, "its JPEG has the shape {found:?}, not {block:?}");
        let to = room(to, bands * rows * columns)?;
        stream.decoder.decode_into(to).map(|()| to.len()).map_err(damaged)
    }

    fn expansion(&self) -> u64 {
        Expansion::JPEG.0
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
    pub decoder: JpegDecoder<R>,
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

pub fn damaged(cause: DecodeErrors) -> Error {
    let text = cause.to_string();
    match cause {
        DecodeErrors::Unsupported(_) => {
            error!(Unsupported, "cannot decode the JPEG: {}", text.trim())
        }
        _ => error!(Format, "cannot decode the JPEG: {}", text.trim()),
    }
}
