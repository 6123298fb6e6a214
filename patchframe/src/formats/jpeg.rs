//! JPEG pictures, baseline and progressive: <https://www.w3.org/Graphics/JPEG/itu-t81.pdf>.

use super::format::IGNORE_ORIENTATION;
use super::orientation::Orientation;
use super::whole::{Header, copy_pixels, ensure_unchanged, stream};
use super::{Files, Format, OpenOptions};
use crate::array::{DType, Run, Target};
use crate::codec::expansion::Expansion;
use crate::codec::jpeg::{Colours, Stream, damaged};
use crate::codec::scratch::Scratch;
use crate::dims::{Band, X, Y};
use crate::error::{Result, error};
use crate::io::file::{DataFile, OpenFile};
use crate::source::Reader;
use crate::source::meaning::attribute;
use crate::util::sealed::Sealed;
use std::io::Cursor;
use std::path::Path;
use zune_jpeg::{ScanlineReadStatus, ScanlineStatus};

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
        expansion: Some(Expansion::JPEG),
        frames: 1,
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
        true => decode_rows(stream, region, out),
        false => copy_pixels(&stream.decode()?, shape, false, region, out),
    }
}

/// Decodes no further than the last row of `region`, a few rows at a time.
fn decode_rows(mut stream: Stream<Cursor<&[u8]>>, region: &[Run], out: &mut Target<'_>) -> Result {
    let cut = || error!(Format, "cannot decode the JPEG: it ends before its last row");
    let [bands, _, columns] = stream.shape;
    let mut stripe = Scratch::new(STRIPE_ROWS * columns * bands)?;
    let mut lines = stream.decoder.scanline_output();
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
