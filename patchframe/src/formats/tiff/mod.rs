//! TIFF, BigTIFF and GeoTIFF: <https://www.itu.int/itudoc/itu-t/com16/tiff-fx/docs/tiff6.pdf>.

mod colours;
mod compression;
mod crs;
mod directory;
mod gdal_metadata;
mod geo;
mod images;
mod layout;
mod mask;
mod places;
mod reader;
mod samples;

use super::format::IGNORE_ORIENTATION;
use super::orientation::{self, Orientation};
use super::{Files, Format, OpenOptions};
use crate::dims::{Band, X, Y};
use crate::error::Result;
use crate::io::file::{DataFile, OpenFile};
use crate::source::Reader;
use crate::util::sealed::Sealed;
use directory::{Encoding, Tag};
use images::Images;
use mask::FileMask;
use reader::TiffReader;
use std::path::Path;
use std::sync::Arc;

const ORIENTATION: Tag = Tag(orientation::TAG, "Orientation");

/// TIFF files with samples of type `T`: plain, GeoTIFF, cloud-optimised or BigTIFF.
///
/// A read touches only the rows, strips or tiles that it needs. A damaged header fails when the
/// file is opened, and a damaged tile only when that tile is read.
///
/// ```no_run
/// let scene = patchframe::formats::GeoTiff::<u8>::open("scene.tif")?;
/// assert_eq!(scene.info()?.epsg(), Some(4326));
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type GeoTiff<T> = Files<TiffFormat, T, (Band, Y, X)>;

/// The format of [`GeoTiff`].
#[derive(Debug)]
pub enum TiffFormat {}

impl Sealed for TiffFormat {}
impl Format for TiffFormat {
    const NAME: &'static str = "tiff";
    const OPTIONS: &'static [&'static str] = &["overview", IGNORE_ORIENTATION];
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        Encoding::of(head).is_some()
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        let file = DataFile::open(path, options.access)?;
        let open = file.acquire()?;
        reader(file, &open, options)
    }
}

pub fn reader(file: DataFile, open: &OpenFile, options: &OpenOptions) -> Result<Box<dyn Reader>> {
    let (file, images) = (Arc::new(file), Images::find(open)?);
    let mut reader = level(&file, &images, options.overview)?;
    let overview = |number| {
        let own = Arc::clone(&file);
        super::inner::lazy(file.path(), move || {
            Ok(Box::new(level(&own, &Images::find(&own.acquire()?)?, number)?))
        })
    };
    reader.overviews = (options.overview + 1..images.levels().count()).map(overview).collect();
    // As in GDAL, coordinates are those of the pixels as stored.
    let is_placed = reader.info.geotransform.is_some() || geo::has_tiepoints(&images.full);
    if options.ignore_orientation || is_placed {
        return Ok(Box::new(reader));
    }
    let number = images.full.single(ORIENTATION).ok().flatten();
    Orientation::numbered(number.unwrap_or(1)).apply(file.path(), Box::new(reader))
}

fn level(file: &Arc<DataFile>, images: &Images<'_>, number: usize) -> Result<TiffReader> {
    let chosen = images.level(number)?;
    let fill = geo::exact_nodata(&images.full)?.unwrap_or(0.into());
    let mut reader = TiffReader::new(Arc::clone(file), chosen, fill)?;
    images.describe(file.path(), chosen, &mut reader.info)?;
    reader.mask = Some(FileMask { is_inside: !images.masks.is_empty(), ..FileMask::default() });
    Ok(reader)
}
