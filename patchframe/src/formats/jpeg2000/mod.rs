//! JPEG 2000, in a JP2 file or as a bare codestream: <https://www.itu.int/rec/T-REC-T.800>.

mod boxes;
mod codestream;
mod gml;
mod parts;
mod reader;

use super::{Files, Format, OpenOptions, levels, tiff, world_file};
use crate::dims::{Band, X, Y};
use crate::error::Result;
use crate::io::file::DataFile;
use crate::source::Reader;
use crate::util::sealed::Sealed;
use boxes::Boxes;
use codestream::Codestream;
use reader::TileReader;
use std::path::Path;

/// JPEG 2000 files with samples of type `T`: the smallest integer that holds their bits.
///
/// A read decodes only the tiles that it touches, which are kept in the chunk cache. A file of one
/// tile is decoded whole. Values are as stored, so a palette gives indices, and samples of 15 bits
/// have the attribute `white`, 32767.
///
/// - The geotransform and the reference system come from a GeoJP2 box, a GMLJP2 box as in
///   Sentinel-2's files, or else a world file.
/// - [`OpenOptions::overview`] picks a lower resolution of the wavelet, with GDAL's geotransform.
///   Its samples lie up to half a pixel from where that puts them, so no step picks one by itself.
/// - Refused by name: subsampled bands, high-throughput coding (HTJ2K) and other extensions, tiles of
///   over 2²⁶ samples, and tiles whose packet headers are gathered in the main header.
///
/// ```no_run
/// let red = patchframe::formats::Jpeg2000::<u16>::open("T33UUP_20240611T101031_B04_10m.jp2")?;
/// assert_eq!(red.info()?.epsg(), Some(32633));
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Jpeg2000<T> = Files<Jpeg2000Format, T, (Band, Y, X)>;

/// The format of [`Jpeg2000`].
#[derive(Debug)]
pub enum Jpeg2000Format {}

impl Sealed for Jpeg2000Format {}
impl Format for Jpeg2000Format {
    const NAME: &'static str = "jpeg2000";
    const OPTIONS: &'static [&'static str] = &["overview"];
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        head.starts_with(boxes::SIGNATURE) || head.starts_with(codestream::SIGNATURE)
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let open = file.acquire()?;
        let boxes = Boxes::read(&open)?;
        let stream = Codestream::read(&open, boxes.codestream.clone())?;
        let (full, mut info) = (stream.shape(0), stream.info(options.overview)?);
        let order = boxes.describe(path, &mut info)?;
        stream.describe(&order, &mut info);
        if let Some(at) = boxes.geotiff {
            let placed = tiff::place_by_embedded(&open, at, &mut info);
            placed.map_err(|error| error.about("its GeoJP2 box"))?;
        }
        drop(open);
        boxes.xml.iter().for_each(|text| gml::place(text, &mut info));
        if info.geotransform.is_none() {
            info.geotransform = world_file::geotransform(path)?;
        }
        levels::stretch(full, &mut info);
        Ok(Box::new(TileReader::new(file, stream, options.overview, order, info)))
    }
}

/// A big-endian integer.
fn integer(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
