//! The scale, offset, unit and name of each band, which GDAL keeps as XML in a tag.

use super::directory::{Directory, Tag};
use crate::error::{Result, error};
use crate::formats::BAND_UNITS;
use crate::formats::xml::unescaped;
use crate::source::ArrayInfo;
use crate::source::meaning::attribute;
use serde_json::Value;

const METADATA: Tag = Tag(42112, "GDAL_METADATA");

/// `<Item name="SCALE" sample="0" role="scale">0.5</Item>`
struct Entry<'a> {
    band: usize,
    role: &'a str,
    text: &'a str,
}

impl<'a> Entry<'a> {
    /// From what follows `<Item`. `None` unless it gives a role of one band.
    fn parse(item: &'a str) -> Option<Self> {
        let (tag, rest) = item.split_once('>')?;
        let property = |name: &str| {
            let mut parts = tag.split(['"', '\'']);
            let mut pairs = std::iter::from_fn(|| parts.next().zip(parts.next()));
            Some(pairs.find(|(key, _)| key.trim().trim_end_matches(['=', ' ']) == name)?.1)
        };
        let (text, _) = rest.split_once("</Item").filter(|_| !tag.ends_with('/'))?;
        Some(Self { band: property("sample")?.parse().ok()?, role: property("role")?, text })
    }
}

pub fn describe(directory: &Directory<'_>, info: &mut ArrayInfo) -> Result {
    let (bytes, bands) = (directory.bytes(METADATA)?, info.shape[0]);
    let xml = String::from_utf8_lossy(&bytes);
    let entries = xml.split("<Item").skip(1).filter_map(Entry::parse);
    let entries: Vec<_> = entries.filter(|entry| entry.band < bands).collect();
    // Each band's text, if any band has one.
    let texts = |role: &str| {
        let mut all = None;
        for entry in entries.iter().filter(|entry| entry.role.eq_ignore_ascii_case(role)) {
            // GDAL escapes each text twice.
            all.get_or_insert_with(|| vec![String::new(); bands])[entry.band] =
                unescaped(&unescaped(entry.text.trim()));
        }
        all
    };
    for (role, name, usual) in
        [("scale", attribute::SCALE, 1.0), ("offset", attribute::OFFSET, 0.0)]
    {
        let number = |text: &String| match text.replace(',', ".").parse::<f64>() {
            _ if text.is_empty() => Ok(usual),
            Ok(number) if number.is_finite() => Ok(number),
            _ => Err(error!(Format, "the {role} {text:?} in {} is not a number", METADATA.1)),
        };
        let numbers = texts(role).iter().flatten().map(number).collect::<Result<Vec<_>>>()?;
        if numbers.iter().any(|number| *number != usual) {
            let value = if are_equal(&numbers) { numbers[0].into() } else { Value::from(numbers) };
            info.attributes.insert(name.into(), value);
        }
    }
    match texts("unittype") {
        Some(units) if !are_equal(&units) => {
            info.attributes.insert(BAND_UNITS.into(), units.into())
        }
        Some(units) if !units[0].is_empty() => {
            info.attributes.insert(attribute::UNIT.into(), units[0].as_str().into())
        }
        _ => None,
    };
    if let Some(names) = texts("description") {
        info.attributes.insert(attribute::BAND_NAMES.into(), names.into());
    }
    // These outrank the TIFF's own tags.
    for (band, colour) in texts("colorinterp").iter().flatten().enumerate() {
        let alpha = info.attributes.get(attribute::ALPHA_BAND);
        if colour.eq_ignore_ascii_case("alpha") {
            info.attributes.insert(attribute::ALPHA_BAND.into(), band.into());
        } else if !colour.is_empty() && alpha.is_some_and(|alpha| *alpha == band) {
            info.attributes.remove(attribute::ALPHA_BAND);
        }
    }
    Ok(())
}

fn are_equal<T: PartialEq>(all: &[T]) -> bool {
    all.iter().all(|it| *it == all[0])
}
