//! A system that a GeoTIFF defines by keys of its own, which a header gives as `3075=11 3078=29.5`.

use super::definition::{lon_lat, parse as parse_definition};
use super::equal_area::Method;
use crate::error::{Error, Result, bail, ensure, error};
use proj_core::{CrsDef, Datum, LinearUnit, ProjectedCrsDef};
use std::collections::BTreeMap;

pub type Keys = BTreeMap<u16, Vec<f64>>;

pub const PROJECTED_CRS: u16 = 3072;
pub const PROJECTION: u16 = 3074;
pub const METHOD: u16 = 3075;
const GEOGRAPHIC_CRS: u16 = 2048;
const DATUM: u16 = 2050;
const ELLIPSOID: u16 = 2056;
const TO_WGS_84: u16 = 2062;
const UNIT: u16 = 3076;
/// Another prime meridian, or angles that are not in degrees.
const UNSUPPORTED: [u16; 3] = [2051, 2054, 2061];

/// Each parameter, after the keys that writers use for it.
const PARAMETERS: [(&[u16], &str); 7] = [
    (&[3078], "lat_1"),
    (&[3079], "lat_2"),
    (&[3080, 3084, 3088, 3095], "lon_0"),
    (&[3081, 3085, 3089], "lat_0"),
    (&[3082, 3086, 3090], "x_0"),
    (&[3083, 3087, 3091], "y_0"),
    (&[3092, 3093], "k_0"),
];

pub fn parse(text: &str) -> Option<Keys> {
    let key = |part: &str| {
        let (id, values) = part.split_once('=')?;
        Some((
            id.parse().ok()?,
            values.split(',').map(|it| it.parse().ok()).collect::<Option<_>>()?,
        ))
    };
    text.split(' ').map(key).collect()
}

fn number(keys: &Keys, id: u16) -> Option<f64> {
    keys.get(&id)?.first().copied()
}

fn code(keys: &Keys, id: u16) -> Option<u32> {
    number(keys, id).map(|it| it as u32)
}

fn datum(keys: &Keys) -> Result<Datum> {
    let coded = match (code(keys, GEOGRAPHIC_CRS), code(keys, DATUM)) {
        (Some(code), _) => Some(proj_core::lookup_epsg(code).map(|it| it.datum().clone())),
        (None, code) => code.map(proj_core::lookup_datum_epsg),
    };
    if let Some(coded) = coded {
        return coded.ok_or_else(|| error!(Unsupported, "its datum is unknown"));
    }
    let mut text = match [2057, 2058, 2059].map(|id| number(keys, id)) {
        [Some(a), _, Some(inverse_flattening)] => format!("+a={a} +rf={inverse_flattening}"),
        [Some(a), b, None] => format!("+a={a} +b={}", b.unwrap_or(a)),
        _ => match code(keys, ELLIPSOID) {
            Some(7019) => "+ellps=GRS80".into(),
            Some(7030) => "+ellps=WGS84".into(),
            _ => bail!(Unsupported, "its ellipsoid is unknown"),
        },
    };
    if let Some(shift) = keys.get(&TO_WGS_84) {
        text +=
            &format!(" +towgs84={}", Vec::from_iter(shift.iter().map(f64::to_string)).join(","));
    }
    Ok(parse_definition(&format!("+proj=longlat {text}"))?.0.datum().clone())
}

pub fn system(keys: &Keys) -> Result<(CrsDef, Option<Method>)> {
    let is_usual = !UNSUPPORTED.iter().any(|id| keys.contains_key(id));
    ensure!(is_usual, Unsupported, "its angles are not degrees from Greenwich");
    let unit = match code(keys, UNIT) {
        None => number(keys, 3077).unwrap_or(1.0),
        Some(9002) => 0.3048,
        Some(9003) => 1200.0 / 3937.0,
        Some(other) => bail!(Unsupported, "its unit {other} is unknown"),
    };
    if let Some(code) = code(keys, PROJECTED_CRS) {
        return Ok((in_unit(code, unit)?, None));
    }
    let given = |&(ids, name): &(&[u16], &'static str)| {
        let value = ids.iter().find_map(|&id| number(keys, id))?;
        Some((name, if ["x_0", "y_0"].contains(&name) { value * unit } else { value }))
    };
    let mut parameters = BTreeMap::from_iter(PARAMETERS.iter().filter_map(given));
    let projection = match (code(keys, PROJECTION), code(keys, METHOD)) {
        (None, None) => return Ok((lon_lat(datum(keys)?), None)),
        (Some(code @ 16001..=16060), _) => format!("utm +zone={}", code % 100),
        (Some(code @ 16101..=16160), _) => format!("utm +south +zone={}", code % 100),
        (Some(code), _) => bail!(Unsupported, "its projection {code} is unknown"),
        (None, Some(method)) => name_of(method, &mut parameters)?.into(),
    };
    let parameters =
        String::from_iter(parameters.iter().map(|(name, it)| format!(" +{name}={it}")));
    let (system, method) =
        parse_definition(&format!("+proj={projection}{parameters} +to_meter={unit} +datum=WGS84"))?;
    Ok::<_, Error>((system.with_datum(datum(keys)?), method))
}

/// The projected system with this code, in a unit of so many metres.
fn in_unit(code: u32, metres: f64) -> Result<CrsDef> {
    let (coded, unit) = (proj_core::lookup_epsg(code), LinearUnit::from_meters_per_unit(metres));
    let Some((coded, unit)) = coded.as_ref().and_then(CrsDef::as_projected).zip(unit.ok()) else {
        bail!(Unsupported, "its projected system {code} is unknown");
    };
    let (base, datum) = (coded.base_geographic_crs_epsg(), coded.datum().clone());
    let own =
        ProjectedCrsDef::new_with_base_geographic_crs(0, base, datum, coded.method(), unit, "");
    Ok(CrsDef::Projected(own))
}

/// PROJ's name for a method, whose parameters are renamed to suit it.
fn name_of(method: u32, parameters: &mut BTreeMap<&str, f64>) -> Result<&'static str> {
    let latitude = parameters.get("lat_0").copied().unwrap_or(0.0);
    match method {
        7 | 17 | 28 => {
            let parallel = parameters.remove("lat_1");
            parameters.extend(parallel.map(|it| ("lat_ts", it)));
        }
        8 | 11 => {
            ["lat_1", "lat_2"].into_iter().for_each(|name| _ = parameters.entry(name).or_default())
        }
        9 => _ = parameters.insert("lat_1", latitude),
        15 if latitude.abs() != 90.0 => {
            parameters.remove("k_0");
            parameters.extend([("lat_ts", latitude), ("lat_0", 90_f64.copysign(latitude))]);
        }
        _ => {}
    }
    Ok(match method {
        1 => "tmerc",
        7 => "merc",
        8 | 9 => "lcc",
        10 => "laea",
        11 => "aea",
        12 => "aeqd",
        15 => "stere",
        16 => "sterea",
        17 => "eqc",
        18 => "cass",
        22 => "poly",
        24 => "sinu",
        28 => "cea",
        _ => bail!(Unsupported, "its projection method {method} is unknown"),
    })
}
