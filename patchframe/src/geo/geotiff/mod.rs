//! Writes cloud-optimised GeoTIFF, a few rows at a time: <https://docs.ogc.org/is/21-026/21-026.html>.

mod layout;
mod level;
mod tags;

pub use tags::Header;

use super::ground::plane_size;
use super::plumbing;
use crate::array::{DType, Fill};
use crate::dims::AnySlice;
use crate::error::{Result, ensure};
use crate::formats::write_atomically;
use crate::transform::{LazyArray, Steps};
use crate::{Dimension, Y};
use level::{Level, Row};
use std::path::Path;

/// The side of a tile.
const TILE: usize = 256;

/// Writes the part in view at its own place: tiled, compressed and with overviews.
///
/// It may be larger than memory. Its last two dimensions are `Y` and `X`, and any before them become
/// bands. Invalid pixels get the array's nodata value or, if it has none, NaN. For integers that have
/// none, the file gets a mask. A failure leaves no file and harms none.
///
/// ```
/// use patchframe::formats::{GeoTiff, Raster};
/// use patchframe::geo::{Crs, write_geotiff};
/// use patchframe::ndarray::Array3;
/// use patchframe::prelude::*;
///
/// let scene = Raster::<u8>::from_array(Array3::ones((3, 40, 60)))
///     .with_geotransform([500_000.0, 10.0, 0.0, 4_000_000.0, 0.0, -10.0])?
///     .with_crs(&Crs::epsg(32632))?;
/// let folder = tempfile::tempdir()?;
/// write_geotiff(folder.path().join("east.tif"), &scene.slice(X(50)..)?)?;
///
/// let east = GeoTiff::<u8>::open(folder.path().join("east.tif"))?;
/// assert_eq!(east.info()?.geotransform().map(|it| it[0]), Some(500_500.0));
/// # Ok::<(), patchframe::Error>(())
/// ```
///
/// # Errors
/// If the array cannot be read, is empty or has other dimensions, or the file cannot be written.
pub fn write_geotiff(path: impl AsRef<Path>, array: &impl LazyArray) -> Result {
    let (path, array) = (path.as_ref(), array.cell());
    let info = array.view_info()?;
    let [_, height] = plane_size(&info).map_err(|error| error.in_file(path))?;
    let (mut writer, valid) = (Writer::new(path, Header::of(&info)?)?, array.valid()?);
    for top in (0..height).step_by(TILE) {
        let rows = AnySlice::new().samples(
            Y::NAME,
            Some(top as i64),
            Some(height.min(top + TILE) as i64),
        )?;
        writer.push(
            array.slice_relative(&rows)?.load()?.bytes(),
            valid.slice_relative(&rows)?.load()?.bytes(),
        )?;
    }
    writer.finish()
}

pub struct Writer<'a> {
    path: &'a Path,
    header: Header,
    /// The full image, and then each overview.
    levels: Vec<Level>,
    /// What marks an invalid element, unless a mask must.
    blank: Option<Vec<u8>>,
    has_invalid: bool,
}

impl<'a> Writer<'a> {
    pub fn new(path: &'a Path, header: Header) -> Result<Self> {
        plumbing::ensure_writable(path)?;
        let attempt = || {
            let ([width, height], bands) = (header.size, header.bands);
            let fits = (1..=usize::from(u16::MAX)).contains(&bands)
                && header.size.iter().all(|len| (1..=u32::MAX as usize).contains(len));
            ensure!(fits, Limit, "a TIFF cannot hold {bands} bands of {height}×{width} pixels");
            let halved = |size: &[usize; 2]| {
                size.iter().any(|len| *len > TILE).then(|| size.map(|len| len.div_ceil(2)))
            };
            let folder = &plumbing::scratch_folder(path);
            std::iter::successors(Some(header.size), halved)
                .map(|size| Level::new(size, folder))
                .collect::<Result<_>>()
        };
        let levels = attempt().map_err(|error| error.in_file(path))?;
        let is_float = [DType::F16, DType::F32, DType::F64].contains(&header.dtype);
        let marker = header.nodata.or(is_float.then_some(f64::NAN));
        let blank = marker.and_then(|it| plumbing::encoded(Fill::from(it), header.dtype));
        Ok(Self { path, header, levels, blank, has_invalid: false })
    }

    /// Takes the next rows, band after band, and a byte for each element that is 0 if it is invalid.
    pub fn push(&mut self, values: &[u8], valid: &[u8]) -> Result {
        let (width, bands, size) =
            (self.header.size[0], self.header.bands, self.header.dtype.size());
        let rows = valid.len() / (width * bands);
        for number in 0..rows {
            let mut row =
                Row { values: vec![0; width * bands * size], valid: vec![true; width * bands] };
            for band in 0..bands {
                let first = (band * rows + number) * width;
                let own = values[first * size..].chunks(size).zip(&valid[first..][..width]);
                let places =
                    row.values.chunks_mut(size).zip(&mut row.valid).skip(band).step_by(bands);
                for ((place, flag), (value, valid)) in places.zip(own) {
                    *flag = *valid != 0;
                    place
                        .copy_from_slice(self.blank.as_deref().filter(|_| !*flag).unwrap_or(value));
                    self.has_invalid |= !*flag;
                }
            }
            level::push(&mut self.levels, row, &self.header)
                .map_err(|error| error.in_file(self.path))?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result {
        let has_mask = self.has_invalid && self.blank.is_none();
        if self.has_invalid && !has_mask {
            self.header.nodata.get_or_insert(f64::NAN);
        }
        write_atomically(self.path, |out| {
            layout::write(out, &self.header, &mut self.levels, has_mask)
        })
    }
}
