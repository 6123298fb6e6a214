//! Georeferencing, as GDAL reads it: <https://docs.ogc.org/is/19-008r4/19-008r4.html>.

use super::crs;
use super::directory::{Directory, Tag};
use crate::array::{DType, Fill};
use crate::error::Result;
use crate::source::ArrayInfo;
use crate::source::meaning::attribute;
use std::ops::RangeInclusive;
use std::path::Path;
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
const UNIT: u64 = 3076;

const MODEL_IS_GEOGRAPHIC: u64 = 2;
const PIXEL_IS_POINT: u64 = 2;
pub const USER_DEFINED: u64 = 32767;
const METRE: u64 = 9001;

/// The systems in metres that American files give in feet, under the same code: UTM on NAD27, NAD83
/// and WGS 84, the state planes of NAD83 and its HARN, and the web's Mercator.
const IN_METRES: [RangeInclusive<u64>; 9] = [
    2759..=2866,
    3857..=3857,
    6328..=6348,
    26701..=26722,
    26901..=26923,
    26929..=26998,
    32100..=32158,
    32601..=32660,
    32701..=32760,
];
/// Esri's keys for the web's Mercator have no code.
const WEB_MERCATOR: &str = r#"PROJCS["WGS_1984_Web_Mercator_Auxiliary_Sphere""#;

/// The value of a key that the key directory holds itself.
fn key(directory: &Directory<'_>, wanted: u64) -> Result<Option<u64>> {
    let keys = directory.integers(GEO_KEYS)?;
    let mut keys = keys.as_chunks::<4>().0.iter().skip(1);
    Ok(keys.find(|[id, place, ..]| (*id, *place) == (wanted, 0)).map(|[.., value]| *value))
}

/// Gives `info` the geotransform and the reference system of the keys, where they have them.
pub fn place(directory: &Directory<'_>, info: &mut ArrayInfo) -> Result {
    info.geotransform = geotransform(directory)?;
    let unit = key(directory, UNIT)?.filter(|unit| ![0, METRE, USER_DEFINED].contains(unit));
    let is_in_metres = |code: u32| IN_METRES.iter().any(|codes| codes.contains(&code.into()));
    let text = match (epsg(directory)?, unit) {
        (Some(code), Some(unit)) if is_in_metres(code) => {
            Some(format!("{PROJECTED_CRS}={code} {UNIT}={unit}"))
        }
        (None, _) => crs::text(directory)?,
        (code, _) => {
            info.epsg = code;
            None
        }
    };
    match text {
        Some(text) if text.starts_with(WEB_MERCATOR) && unit.is_none() => info.epsg = Some(3857),
        text => info.attributes.extend(text.map(|text| (attribute::CRS.into(), text.into()))),
    }
    Ok(())
}

/// Like [`place`], by the TIFF that begins at byte `at` of another file.
#[cfg(feature = "jpeg2000")]
pub fn place_by_embedded(
    file: &crate::io::file::OpenFile,
    at: u64,
    info: &mut ArrayInfo,
) -> Result {
    let first = super::directory::Directories::embedded(file, at)?.next();
    first.map_or(Ok(()), |directory| place(&directory?, info))
}

fn epsg(directory: &Directory<'_>) -> Result<Option<u32>> {
    // A projection of the file's own also names a geographic system, which is only its base.
    let geographic = key(directory, MODEL_TYPE)? == Some(MODEL_IS_GEOGRAPHIC);
    let code = key(directory, if geographic { GEOGRAPHIC_CRS } else { PROJECTED_CRS })?;
    Ok(code.filter(|code| (1..USER_DEFINED).contains(code)).map(|code| code as u32))
}

/// Whether any of its pixels are tied to the ground, even with no geotransform.
pub fn has_tiepoints(directory: &Directory<'_>) -> bool {
    directory.has(TIEPOINT)
}

fn geotransform(directory: &Directory<'_>) -> Result<Option<[f64; 6]>> {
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
    Ok(parse_nodata(&nodata_text(directory)?))
}

/// As in GDAL, the first word counts. Some writers give one for each band.
fn nodata_text(directory: &Directory<'_>) -> Result<String> {
    let bytes = directory.bytes(NODATA)?;
    let text = String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default());
    Ok(text.split_whitespace().next().unwrap_or_default().to_owned())
}

fn parse_nodata<T: FromStr>(text: &str) -> Option<T> {
    // Writers print it through the C library, in Windows' spellings or with a decimal comma.
    let plain = match text.split_once("1.#") {
        Some((sign, word)) if word.starts_with("INF") => format!("{sign}inf"),
        Some((_, word)) if word.starts_with("IND") || word.starts_with("QNAN") => "nan".into(),
        _ if text.contains("nan(") => "nan".into(),
        _ => text.replace(',', "."),
    };
    plain.parse().ok()
}

/// Gives `info` the value as its pixels hold it, so that the two compare equal.
pub fn describe_nodata(path: &Path, directory: &Directory<'_>, info: &mut ArrayInfo) -> Result {
    let text = nodata_text(directory)?;
    info.nodata = parse_nodata(&text).map(|value: f64| {
        let rounded = match info.dtype {
            DType::F16 => half::f16::from_f64(value).into(),
            DType::F32 => (value as f32).into(),
            _ => value,
        };
        if rounded.is_finite() { rounded } else { value }
    });
    if info.nodata.is_none() && !text.is_empty() {
        info.warn(
            path,
            format_args!("the nodata value {text:?} is not a number, and marks nothing"),
        );
    }
    Ok(())
}
