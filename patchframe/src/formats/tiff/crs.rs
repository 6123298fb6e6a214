//! A reference system that a file defines itself, as text that can be compared.

use super::directory::{Directory, Tag};
use super::geo::{GEO_KEYS, GEOGRAPHIC_CRS, MODEL_TYPE, USER_DEFINED};
use crate::error::Result;
use std::collections::BTreeMap;

const DOUBLES: Tag = Tag(34736, "GeoDoubleParams");
const TEXTS: Tag = Tag(34737, "GeoAsciiParams");

const CITATIONS: [u64; 3] = [3073, 2049, 1026];
const DATUM: u64 = 2050;
const ELLIPSOID: u64 = 2056;
const PROJECTION: u64 = 3074;
const METHOD: u64 = 3075;
/// Keys that say only what is usual: Greenwich, degrees and metres.
const USUAL: [[u64; 2]; 5] = [[2051, 8901], [2052, 9001], [2054, 9102], [2060, 9102], [3076, 9001]];

/// The keys that define it, as `2048=4326 3075=11 3078=29.5`. Names and all that a code implies are
/// left out, since writers differ in them.
pub fn text(directory: &Directory<'_>) -> Result<Option<String>> {
    let keys = directory.integers(GEO_KEYS)?;
    let keys = keys.as_chunks::<4>().0.iter().skip(1);
    let keys: BTreeMap<_, _> =
        keys.map(|&[id, place, count, at]| (id, [place, count, at])).collect();
    let is_coded = |id| matches!(keys.get(&id), Some([0, _, 1..USER_DEFINED]));
    let defines = |id| match id {
        _ if CITATIONS.contains(&id) => false,
        GEOGRAPHIC_CRS | 2052..=2055 | PROJECTION | 3076 | 3077 => true,
        2057..=2059 => ![GEOGRAPHIC_CRS, DATUM, ELLIPSOID].into_iter().any(is_coded),
        DATUM => !is_coded(GEOGRAPHIC_CRS),
        2051..3072 => !is_coded(GEOGRAPHIC_CRS) && !is_coded(DATUM),
        METHOD..4096 => !is_coded(PROJECTION),
        _ => false,
    };
    let (doubles, mut parts) = (directory.doubles(DOUBLES)?, Vec::new());
    for (&id, &[place, count, at]) in keys.iter().filter(|(id, _)| defines(**id)) {
        if place == 0 && at != USER_DEFINED && !USUAL.contains(&[id, at]) {
            parts.push(format!("{id}={at}"));
        } else if place == u64::from(DOUBLES.0) {
            // No key has more numbers than the seven that shift a datum.
            let values = doubles.iter().skip(at as usize).take(count.min(7) as usize);
            let values: Vec<_> = values.map(|value| rounded(*value).to_string()).collect();
            parts.extend((values != ["0"]).then(|| format!("{id}={}", values.join(","))));
        }
    }
    // A projection that GeoTIFF has no keys for is spelt out in a citation.
    let is_geographic = matches!(keys.get(&MODEL_TYPE), Some([0, _, 2]));
    if parts.is_empty() || !(is_geographic || is_coded(PROJECTION) || is_coded(METHOD)) {
        let texts = directory.bytes(TEXTS)?;
        let citation = CITATIONS.iter().find_map(|id| {
            let &[_, count, at] = keys.get(id).filter(|key| key[0] == u64::from(TEXTS.0))?;
            texts.get(at as usize..)?.get(..count as usize)
        });
        let citation = citation.map(String::from_utf8_lossy);
        let citation = citation.as_deref().map(|text| text.trim_end_matches(['|', '\0']));
        if let Some(whole) = citation.and_then(|text| text.strip_prefix("ESRI PE String = ")) {
            return Ok(Some(whole.to_owned()));
        }
        parts.extend(citation.map(str::to_owned));
    }
    Ok(Some(parts.join(" ")).filter(|text| !text.is_empty()))
}

/// To twelve digits, which hides the error of converting angles.
fn rounded(value: f64) -> f64 {
    format!("{value:.11e}").parse().unwrap_or(value) + 0.0
}
