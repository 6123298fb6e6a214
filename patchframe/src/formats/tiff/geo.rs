//! Georeferencing, as GDAL reads it: <https://docs.ogc.org/is/19-008r4/19-008r4.html>.

use super::directory::{Directory, Tag};
use crate::array::{DType, Fill};
use crate::error::{Result, error};
use std::str::FromStr;

const PIXEL_SCALE: Tag = Tag(33550, "ModelPixelScale");
const TIEPOINT: Tag = Tag(33922, "ModelTiepoint");
const TRANSFORMATION: Tag = Tag(34264, "ModelTransformation");
pub const GEO_KEYS: Tag = Tag(34735, "GeoKeyDirectory");
const NODATA: Tag = Tag(42113, "GDAL_NODATA");

pub const MODEL_TYPE: u64 = 1024;
const RASTER_TYPE: u64 = 1025;
pub const GEOGRAPHIC_CRS: u64 = 2048;
const PROJECTED_CRS: u64 = 3072;

const MODEL_IS_GEOGRAPHIC: u64 = 2;
const PIXEL_IS_POINT: u64 = 2;
pub const USER_DEFINED: u64 = 32767;

/// The value of a key that the key directory holds itself.
fn key(directory: &Directory<'_>, wanted: u64) -> Result<Option<u64>> {
    let keys = directory.integers(GEO_KEYS)?;
    let mut keys = keys.as_chunks::<4>().0.iter().skip(1);
    Ok(keys.find(|[id, place, ..]| (*id, *place) == (wanted, 0)).map(|[.., value]| *value))
}

pub fn epsg(directory: &Directory<'_>) -> Result<Option<u32>> {
    // A projection of the file's own also names a geographic system, which is only its base.
    let geographic = key(directory, MODEL_TYPE)? == Some(MODEL_IS_GEOGRAPHIC);
    let code = key(directory, if geographic { GEOGRAPHIC_CRS } else { PROJECTED_CRS })?;
    Ok(code.filter(|code| (1..USER_DEFINED).contains(code)).map(|code| code as u32))
}

/// Whether any of its pixels are tied to the ground, even with no geotransform.
pub fn has_tiepoints(directory: &Directory<'_>) -> bool {
    directory.has(TIEPOINT)
}

pub fn geotransform(directory: &Directory<'_>) -> Result<Option<[f64; 6]>> {
    let (scale, tiepoint) = (directory.doubles(PIXEL_SCALE)?, directory.doubles(TIEPOINT)?);
    let matrix = directory.doubles(TRANSFORMATION)?;
    let mut map = match (&scale[..], &tiepoint[..], &matrix[..]) {
        (&[dx, dy, ..], &[column, row, _, x, y, ..], _) if dx != 0.0 && dy != 0.0 => {
            // Writers that negate the scale mean north to be up too.
            [x - column * dx, dx, 0.0, y + row * dy.abs(), 0.0, -dy.abs()]
        }
        (_, _, &[a, b, _, x, c, d, _, y, ..]) => [x, a, b, y, c, d],
        _ => return Ok(None),
    };
    if key(directory, RASTER_TYPE)? == Some(PIXEL_IS_POINT) {
        for [origin, per_column, per_row] in map.as_chunks_mut().0 {
            *origin -= (*per_column + *per_row) / 2.0;
        }
    }
    Ok(Some(map))
}

/// The value as it is written, since a float cannot hold every 64-bit integer.
pub fn exact_nodata(directory: &Directory<'_>) -> Result<Option<Fill>> {
    parse_nodata(directory)
}

fn parse_nodata<T: FromStr>(directory: &Directory<'_>) -> Result<Option<T>> {
    let bytes = directory.bytes(NODATA)?;
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_end_matches('\0').trim();
    // Older GDAL printed it through the C library, in Windows' spelling or with a decimal comma.
    let plain = match text.split_once("1.#") {
        Some((sign, word)) if word.starts_with("INF") => format!("{sign}inf"),
        Some((_, word)) if word.starts_with("IND") || word.starts_with("QNAN") => "nan".into(),
        _ => text.replace(',', "."),
    };
    let value = (!text.is_empty()).then(|| plain.parse()).transpose();
    value.map_err(|_| error!(Format, "the nodata value {text:?} is not a number"))
}

/// The value as pixels of `dtype` hold it, so that the two compare equal.
pub fn nodata(directory: &Directory<'_>, dtype: DType) -> Result<Option<f64>> {
    let Some(value) = parse_nodata(directory)? else { return Ok(None) };
    let rounded = match dtype {
        DType::F16 => half::f16::from_f64(value).into(),
        DType::F32 => (value as f32).into(),
        _ => value,
    };
    Ok(Some(if rounded.is_finite() { rounded } else { value }))
}
