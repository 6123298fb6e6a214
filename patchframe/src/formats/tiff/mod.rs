//! TIFF, BigTIFF and GeoTIFF: <https://www.itu.int/itudoc/itu-t/com16/tiff-fx/docs/tiff6.pdf>.

mod arrangement;
mod colours;
mod compression;
mod crs;
mod directory;
mod gdal_metadata;
mod geo;
mod imagej;
mod images;
mod layout;
mod mask;
mod ome;
mod page;
mod places;
mod reader;
mod samples;
mod series;
mod stack;
mod ycbcr;

#[cfg(feature = "jpeg2000")]
pub(super) use geo::place_by_embedded;

use super::format::IGNORE_ORIENTATION;
use super::variables::no_such_variable;
use super::{Files, Format, OpenOptions, inner, levels};
use crate::dims::{Band, Dimension, X, Y};
use crate::error::Result;
use crate::io::file::{DataFile, FileAccess, OpenFile};
use crate::source::Reader;
use crate::util::sealed::Sealed;
use directory::Encoding;
use images::Images;
use mask::FileMask;
use page::Reading;
use series::Series;
use stack::Stack;
use std::path::Path;
use std::sync::Arc;

/// TIFF files with samples of type `T`: plain, GeoTIFF, cloud-optimised or BigTIFF.
///
/// A read touches only the rows, strips or tiles that it needs. A damaged header fails when the
/// file is opened, and a damaged tile only when that tile is read. Every plane of a stack is a band:
/// to keep its dimensions apart, open it as a [`Tiff`].
///
/// Three files beside `a.tif` count, and none is looked for until it is needed:
///
/// | File | Gives | Looked for |
/// | --- | --- | --- |
/// | `a.tfw`, `a.tifw` or `a.wld` | The geotransform | On opening a TIFF that has none |
/// | `a.tif.msk` | The mask | When validity is first needed, in a TIFF that has no mask |
/// | `a.tif.ovr` | The overviews | When one is first asked for, in a TIFF that has none |
///
/// On a disk they may be in either letter case. A server is asked only for the first name of each
/// row. A stack has no `.msk` or `.ovr`.
///
/// ```no_run
/// let scene = patchframe::formats::GeoTiff::<u8>::open("scene.tif")?;
/// assert_eq!(scene.info()?.epsg(), Some(4326));
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type GeoTiff<T> = Files<TiffFormat, T, (Band, Y, X)>;

/// Stacks of TIFF pages with samples of type `T`, along the dimensions `D`, which end in `Y` and `X`.
///
/// OME-TIFF, ImageJ and tifffile name their dimensions, which are `Time`, `Band` (or `Channel`) and
/// [`Z`](crate::dims::Z) here. `D` may have them in any order, leave out those of length 1, and add
/// others, which then have that length. Pages of no named dimension run along the one of `D` that
/// is left. Without a type, an array has `time` and `z` if they are longer than 1, in the order
/// `time, band, z, y, x`, and pages of no named dimension are bands.
///
/// - A *series* is one OME image, or else all the pages that agree in shape, type, place and meaning.
///   [`OpenOptions::variable`] picks one by its number. By default it is the first, with a warning.
/// - [`OpenOptions::overview`] picks a level of a pyramid, which the attribute `overviews` counts.
/// - The attribute `voxel_size` has the micrometres of an element along `x`, `y` and `z`, and
///   `time_step` its seconds. The names of OME's channels are the band names.
/// - Where an OME image is spread over several files, each gives the planes that it holds.
///
/// ```no_run
/// use patchframe::dims::Z;
/// use patchframe::formats::Tiff;
/// use patchframe::prelude::*;
///
/// let cells = Tiff::<u16, (Band, Z, Y, X)>::open("cells.ome.tif")?;
/// let patch = cells.slice((Z(8)..Z(24), Y(0)..Y(64), X(0)..X(64)))?.load()?;
/// let depth = cells.info()?.attributes()["voxel_size"]["z"].as_f64();
/// # Ok::<(), patchframe::Error>(())
/// ```
pub type Tiff<T, D> = Files<TiffFormat, T, D>;

/// The format of [`GeoTiff`] and [`Tiff`].
#[derive(Debug)]
pub enum TiffFormat {}

impl Sealed for TiffFormat {}
impl Format for TiffFormat {
    const NAME: &'static str = "tiff";
    const OPTIONS: &'static [&'static str] = &["variable", "overview", IGNORE_ORIENTATION];
    type Options = ();

    fn recognises(head: &[u8]) -> bool {
        Encoding::of(head).is_some()
    }

    fn variables(path: &Path) -> Result<Vec<String>> {
        let file = Arc::new(DataFile::open(path, FileAccess::Positioned)?);
        let open = file.acquire()?;
        let count = series::all(&file, &open, &Images::first(&open)?)?.len();
        Ok(if count > 1 { numbers(count) } else { Vec::new() })
    }

    fn open(path: &Path, options: &OpenOptions) -> Result<Box<dyn Reader>> {
        reader(DataFile::open(path, options.access)?, options)
    }
}

pub fn reader(file: DataFile, options: &OpenOptions) -> Result<Box<dyn Reader>> {
    open(&Arc::new(file), options)
}

fn numbers(count: usize) -> Vec<String> {
    (0..count).map(|number| number.to_string()).collect()
}

/// The series that the options pick, and its first page.
fn pick<'a>(
    file: &Arc<DataFile>,
    open: &'a OpenFile,
    options: &OpenOptions,
) -> Result<(Series, Images<'a>)> {
    let first = Images::first(open)?;
    if options.ignore_layout {
        return Ok((series::first_only(&first), first));
    }
    let mut all = series::all(file, open, &first)?;
    let (count, name) = (all.len(), options.variable.as_deref().unwrap_or("0"));
    let number = name.parse().ok().filter(|&number| number < count);
    let mut series =
        all.swap_remove(number.ok_or_else(|| no_such_variable(name, &numbers(count)))?);
    if count > 1 && options.variable.is_none() {
        series
            .oddities
            .push(format!("it has {count} series, and the first is read; `variable` picks one"));
    }
    let page =
        if series.pages[0] == first.full.at { first } else { Images::at(open, series.pages[0])? };
    Ok((series, page))
}

fn open(file: &Arc<DataFile>, options: &OpenOptions) -> Result<Box<dyn Reader>> {
    let (held, level) = (file.acquire()?, options.overview);
    let (mut series, page) = pick(file, &held, options)?;
    let (full, mut inside) = (page.shape, page.overview_count());
    if let [_, .., last] = series.pages[..]
        && inside > 0
    {
        inside = inside.min(Images::at(&held, last)?.overview_count());
    }
    // The files beside a TIFF are of its first page.
    let is_alone =
        series.plane_count() == 1 && options.variable.as_deref().is_none_or(|it| it == "0");
    let is_beside = is_alone && level > 0 && inside == 0 && page.damage.is_none();
    if level > inside && !is_beside && page.damage.is_none() {
        return Err(levels::no_overview(level, inside));
    }
    let (reading, mut stored) =
        Reading::of(file, &page, if is_beside { 0 } else { level }, options)?;
    drop(held);

    if is_alone {
        stored.mask.get_or_insert_with(|| FileMask::new(file, None));
        let (file, options) = (Arc::clone(file), options.clone());
        let smaller = move |level| open(&file, &options.clone().overview(level));
        let overviews = reading.overviews(level, inside, smaller);
        stored = if is_beside { reading.beside(stored, level)? } else { stored };
        stored.overviews = Some(overviews);
    }
    levels::count(inside, &mut stored.info);
    series.oddities.iter().for_each(|oddity| stored.info.warn(file.path(), oddity));
    let mut calibration = std::mem::take(&mut series.calibration);
    for (dim, times) in [Y::NAME, X::NAME].into_iter().zip(levels::stretch(full, &mut stored.info))
    {
        calibration.coarsen(dim, times);
    }
    if reading.orientation.swaps {
        calibration.transpose();
    }

    let outer = arrangement::arrange(&series.axes, full[0], &options.declared);
    if series.plane_count() == 1 && matches!(&outer[..], [only] if only.name == Band::NAME) {
        calibration.describe(&mut stored.info);
        return reading.shown(stored);
    }
    if outer.iter().any(|dim| dim.name == Band::NAME && !dim.is_channels) {
        calibration.channels.clear();
    }
    let first = inner::opened(file.path(), reading.shown(stored)?)?;
    let mut stack = Stack::new(reading, series, level, outer, first)?;
    calibration.describe(&mut stack.info);
    Ok(Box::new(stack))
}
