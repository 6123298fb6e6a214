//! ImageJ's stacks, whose first page describes them in lines such as `slices=40`.

use super::directory::{Directory, Tag};
use super::series::{Chain, DESCRIPTION, Series};
use crate::dims::{Band, Dimension, Time, X, Y, Z};
use crate::error::Result;
use crate::formats::microscopy::Calibration;

const X_RESOLUTION: Tag = Tag(282, "XResolution");
const Y_RESOLUTION: Tag = Tag(283, "YResolution");
const MOST_BYTES: u64 = 64 << 10;

/// `None` if the description is not of these pages, as when another program has copied it.
pub fn series(
    chain: &Chain<'_>,
    first: &Directory<'_>,
    oddities: &mut Vec<String>,
) -> Result<Option<Series>> {
    let latin = |bytes: &[u8]| bytes.iter().copied().map(char::from).collect();
    let text = String::from_utf8(first.first_bytes(DESCRIPTION, MOST_BYTES)?);
    let text: String = text.unwrap_or_else(|error| latin(error.as_bytes()));
    let text = text.replace("\\u00B5", "µ").replace("\\u00C5", "Å");
    let get = |key: &str| {
        text.split(['\n', '\0'])
            .find_map(|line| Some(line.strip_prefix(key)?.strip_prefix('=')?.trim()))
    };
    let length = |key| get(key).and_then(|it| it.parse().ok()).unwrap_or(1_usize).max(1);
    let (count, pages) = (length("images"), chain.pages());
    let is_whole = pages.len() == count && pages.iter().all(|(_, kind)| *kind == pages[0].1);
    // A stack of over 4 GiB has only one directory.
    let stride = if pages.len() == 1 && count > 1 { chain.stride(first, count)? } else { None };
    if !is_whole && stride.is_none() {
        if pages.len() < count {
            chain.check_sound()?;
            oddities.push(format!("it has {} of the {count} pages that it describes", pages.len()));
        }
        return Ok(None);
    }

    let named = [(Time::NAME, "frames"), (Z::NAME, "slices"), (Band::NAME, "channels")];
    let mut axes = named.map(|(dim, key)| (Some(dim), length(key))).to_vec();
    if axes.iter().try_fold(1_usize, |all, (_, len)| all.checked_mul(*len)) != Some(count) {
        axes = vec![(None, count)];
    }
    let mut calibration = Calibration::default();
    let number = |key| get(key).and_then(|it| it.parse().ok());
    let pixel = |tag| Some(1.0 / first.fractions(tag).ok()?.first()?);
    // A spacing of 1 is left unsaid.
    let depth = number("spacing").or((length("slices") > 1).then_some(1.0));
    let sizes = [
        (Z::NAME, depth, "zunit"),
        (Y::NAME, pixel(Y_RESOLUTION), "yunit"),
        (X::NAME, pixel(X_RESOLUTION), "xunit"),
    ];
    for (dim, size, unit) in sizes {
        calibration.set(dim, size, get(unit).or(get("unit")).unwrap_or_default());
    }
    calibration.set(Time::NAME, number("finterval"), get("tunit").unwrap_or("s"));
    let pages = pages.into_iter().map(|(at, _)| at).collect();
    Ok(Some(Series { axes, pages, stride, calibration, oddities: Vec::new() }))
}
