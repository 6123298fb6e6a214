//! WebP pictures, lossy and lossless: <https://www.rfc-editor.org/rfc/rfc9649>.

use super::format::IGNORE_ORIENTATION;
use super::orientation::Orientation;
use super::whole::{Header, copy_pixels, ensure_unchanged, stream};
use super::{Files, Format, OpenOptions};
use crate::array::{DType, Run, Target};
use crate::codec::expansion::Expansion;
use crate::codec::scratch::Scratch;
use crate::dims::{Band, X, Y};
use crate::error::{Error, Result, catching, ensure, error};
use crate::io::file::{DataFile, OpenFile};
use crate::limits;
use crate::source::Reader;
use crate::source::meaning::attribute;
use crate::util::sealed::Sealed;
use image_webp::{DecodingError, WebPDecoder};
use std::io::Cursor;
use std::path::Path;

const DAMAGED: &str = "cannot decode the WebP: it is damaged";
/// Of a stream of pixels. Only an animation may be larger, since it places several.
const LONGEST_SIDE: u32 = 1 << 14;

/// WebP files: red, green and blue, and alpha if they have it.
///
/// A picture is decoded whole and kept in the chunk cache. It is turned as its EXIF orientation
/// says. Of an animation the first frame is read, with a warning.
///
/// ```no_run
/// let photo = patchframe::formats::Webp::open("rocket.webp")?;
/// assert_eq!(photo.info()?.shape()[0], 3);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Webp = Files<WebpFormat, u8, (Band, Y, X)>;

/// The format of [`Webp`].
#[derive(Debug)]
pub enum WebpFormat {}

impl Sealed for WebpFormat {}
impl Format for WebpFormat {
    const NAME: &'static str = "webp";
    const OPTIONS: &'static [&'static str] = &[IGNORE_ORIENTATION];
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        head.starts_with(b"RIFF") && head.get(8..12) == Some(b"WEBP")
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let header = header(&file.acquire()?)?;
        header.reader(file, options)
    }
}

pub fn header(file: &OpenFile) -> Result<Header> {
    let (len, mut head) = (file.len(), Vec::new());
    let head = file.bytes(0..len.min(12), &mut head)?;
    ensure!(WebpFormat::recognises(head), Format, "the file does not begin as a WebP does");
    // The decoder makes up what a lossy stream lacks.
    let end = 8 + u64::from(u32::from_le_bytes(head.as_chunks().0[1]));
    ensure!(end <= len, Format, "the file ends at byte {len}, before {end}");

    let mut decoder = catching(DAMAGED, || WebPDecoder::new(stream(file)).map_err(damaged))?;
    decoder.set_memory_limit(len.min(limits::METADATA_BYTES) as usize);
    let ((columns, rows), is_still) = (decoder.dimensions(), !decoder.is_animated());
    let is_possible = !is_still || columns.max(rows) <= LONGEST_SIDE;
    ensure!(is_possible, Format, "a WebP cannot have {rows}×{columns} pixels");
    let exif = decoder.exif_metadata().ok().flatten();
    let facts = [
        decoder.has_alpha().then(|| (attribute::ALPHA_BAND.into(), 3.into())),
        decoder.is_lossy().then(|| (attribute::QUANTITIES.into(), true.into())),
    ];
    Ok(Header {
        shape: shape(decoder.has_alpha(), decoder.dimensions()),
        dtype: DType::U8,
        expansion: (is_still && decoder.is_lossy()).then_some(Expansion::LOSSY_WEBP),
        frames: decoder.num_frames(),
        orientation: exif.as_deref().map(Orientation::of_exif).unwrap_or_default(),
        nodata: None,
        attributes: facts.into_iter().flatten().collect(),
        decode,
        reads_parts: false,
        decode_mask: None,
    })
}

fn shape(has_alpha: bool, (columns, rows): (u32, u32)) -> [usize; 3] {
    [3 + usize::from(has_alpha), rows as usize, columns as usize]
}

fn decode(bytes: &[u8], opened: [usize; 3], region: &[Run], out: &mut Target<'_>) -> Result {
    let mut pixels = Scratch::new(opened.iter().product())?;
    catching(DAMAGED, || {
        let mut decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(damaged)?;
        ensure_unchanged(shape(decoder.has_alpha(), decoder.dimensions()) == opened)?;
        decoder.read_image(&mut pixels).map_err(damaged)
    })?;
    copy_pixels(&pixels, opened, false, region, out)
}

fn damaged(cause: DecodingError) -> Error {
    error!(Format, "cannot decode the WebP: {cause}")
}
