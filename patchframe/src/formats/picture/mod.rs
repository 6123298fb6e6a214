//! Pictures in any mix of JPEG, PNG, TIFF and WebP, with a byte for each sample.

mod reduced;

use super::format::IGNORE_ORIENTATION;
use super::{Files, Format, JpegFormat, OpenOptions, PngFormat, Raster, TiffFormat, WebpFormat};
use super::{inner, jpeg, png, tiff, webp};
use crate::array::DType;
use crate::dims::{Band, X, Y};
use crate::error::{Result, bail};
use crate::io::file::DataFile;
use crate::source::{Buffer, Handle, ItemInfo, Portable, Reader, Region, Source};
use crate::util::sealed::Sealed;
use ndarray::Array3;
use reduced::Reduced;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The longest signature of the formats.
const SIGNATURE_BYTES: u64 = 12;

/// JPEG, PNG, TIFF and WebP files, told apart by their content, as rasters of bytes.
///
/// Bands are as stored, so grey, colour, palette and alpha files differ in them. Samples of more than
/// 8 bits are rounded to 8. A photo is turned as its EXIF orientation says.
///
/// ```
/// use patchframe::formats::{Image, write_png};
/// use patchframe::ndarray::array;
///
/// let file = tempfile::NamedTempFile::with_suffix(".jpg")?;
/// write_png(file.as_file(), &array![[0_u16, 65_535]].into())?;
///
/// assert_eq!(Image::open(&file)?.load()?, array![[[0, 255]]]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Image(Files<ImageFormat, u8, (Band, Y, X)>);

impl Image {
    /// Opens each file with these options.
    pub fn with(options: OpenOptions) -> Self {
        Self(Files::with(options))
    }

    /// The picture in one file. Reads its header only.
    ///
    /// # Errors
    /// If the file cannot be opened, is in another format, or holds samples that are not unsigned
    /// integers of up to 16 bits.
    pub fn open(path: impl AsRef<Path>) -> Result<Raster<u8>> {
        let cell = Handle::new(Self::default())?.item(path.as_ref());
        cell.info()?;
        Ok(cell)
    }
}

impl Source for Image {
    const NAME: &'static str = ImageFormat::NAME;
    const PARTIAL_READ: bool = true;
    const STEPPED_READ: bool = true;
    type Capability = Portable;
    type Item = PathBuf;
    type Element = u8;
    type Dims = (Band, Y, X);

    fn info(&self, path: &PathBuf) -> Result<ItemInfo<Self::Dims>> {
        self.0.info(path)
    }

    fn read_full(&self, path: &PathBuf) -> Result<Array3<u8>> {
        self.0.read_full(path)
    }

    fn read_partial(
        &self,
        path: &PathBuf,
        at: &Region<Self::Dims>,
        out: Buffer<'_, Self>,
    ) -> Result {
        self.0.read_partial(path, at, out)
    }

    fn reader(self: Arc<Self>, path: PathBuf) -> Result<Box<dyn Reader>> {
        self.0.recipe().open::<ImageFormat>(&path)
    }
}

pub enum ImageFormat {}

impl Sealed for ImageFormat {}
impl Format for ImageFormat {
    const NAME: &'static str = "picture";
    const SUFFIXES: &'static [&'static str] = &["jpg", "jpeg", "png", "tif", "tiff", "webp"];
    const OPTIONS: &'static [&'static str] = &[IGNORE_ORIENTATION];
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        JpegFormat::recognises(head)
            || PngFormat::recognises(head)
            || TiffFormat::recognises(head)
            || WebpFormat::recognises(head)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let (open, mut head) = (file.acquire()?, Vec::new());
        let reader = match open.bytes(0..open.len().min(SIGNATURE_BYTES), &mut head)? {
            head if JpegFormat::recognises(head) => jpeg::header(&open)?.reader(file, options)?,
            head if PngFormat::recognises(head) => png::header(&open)?.reader(file, options)?,
            head if WebpFormat::recognises(head) => webp::header(&open)?.reader(file, options)?,
            head if TiffFormat::recognises(head) => {
                drop(open);
                tiff::reader(file, options)?
            }
            _ => bail!(Format, "the file does not begin as a JPEG, a PNG, a TIFF or a WebP does"),
        };
        match reader.info().dtype {
            DType::U8 => Ok(reader),
            DType::U16 if reader.info().palette().is_none() => {
                Ok(Box::new(Reduced::new(inner::opened(path, reader)?)?))
            }
            other => bail!(
                SchemaMismatch,
                "its {other} samples cannot be reduced to a picture's bytes; open it with `GeoTiff`"
            ),
        }
    }
}
