//! WebP, lossy or lossless: <https://www.rfc-editor.org/rfc/rfc9649>.

use super::output::{damaged, room};
use super::scratch::Scratch;
use super::{Codec, Setup};
use crate::array::DType;
use crate::error::{Result, bail, ensure};
use image_webp::WebPDecoder;
use std::io::Cursor;

pub struct WebP {
    columns: usize,
    bands: usize,
}

impl Codec for WebP {
    fn new(setup: &Setup<'_>) -> Result<Self> {
        match (setup.shape(), setup.dtype()) {
            (&[.., columns, bands @ (3 | 4)], DType::U8) => Ok(Self { columns, bands }),
            _ => bail!(Unsupported, "WebP must have three or four interleaved bands of uint8"),
        }
    }

    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
        let fault = |cause| damaged("WebP", cause);
        let mut decoder = WebPDecoder::new(Cursor::new(from)).map_err(fault)?;
        let [columns, rows] = <[u32; 2]>::from(decoder.dimensions()).map(|len| len as usize);
        let wanted = self.columns;
        ensure!(columns == wanted, Format, "its WebP has {columns} columns, not {wanted}");
        let to = room(to, rows * columns * self.bands)?;
        let stored = if decoder.has_alpha() { 4 } else { 3 };
        if stored == self.bands {
            return decoder.read_image(to).map(|()| to.len()).map_err(fault);
        }
        // An encoder leaves out an alpha band that is opaque all over.
        let mut pixels = Scratch::new(rows * columns * stored)?;
        decoder.read_image(&mut pixels).map_err(fault)?;
        for (to, from) in to.chunks_exact_mut(self.bands).zip(pixels.chunks_exact(stored)) {
            to[..3].copy_from_slice(&from[..3]);
            to[3..].fill(u8::MAX);
        }
        Ok(to.len())
    }
}
