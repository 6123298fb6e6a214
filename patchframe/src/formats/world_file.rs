//! The six numbers beside a picture that place it on the ground.

use super::{beside, has_suffix};
use crate::error::{Error, Result, bail, ensure};
use crate::io::place;
use crate::io::storage::Age;
use std::path::Path;

/// Far more than six numbers take.
const MOST_BYTES: u64 = 64 << 10;
/// Only these are worth a request to a server, or a look in the other letter case. Photos are many.
const OFTEN_PLACED: &[&str] = &["tif", "tiff", "jp2", "j2k"];

/// The geotransform from `a.tfw`, `a.tifw` or `a.wld`, for `a.tif`.
pub fn geotransform(picture: &Path) -> Result<Option<[f64; 6]>> {
    let is_likely = has_suffix(picture, OFTEN_PLACED);
    if beside::costs_request(picture) && !is_likely {
        return Ok(None);
    }
    let own = picture.extension().and_then(|it| it.to_str()).unwrap_or_default().to_lowercase();
    let ends = own.chars().next().zip(own.chars().last());
    let short = ends.map(|(first, last)| format!("{first}{last}w"));
    let suffixes = short.into_iter().chain(ends.map(|_| format!("{own}w"))).chain(["wld".into()]);
    let has_capitals = picture.extension().is_some_and(|suffix| suffix != &*own);
    let spellings = |suffix: String| match (has_capitals, suffix.to_uppercase()) {
        (true, capitals) => [Some(capitals), Some(suffix)],
        (false, capitals) => [Some(suffix), is_likely.then_some(capitals)],
    };
    let paths = suffixes.flat_map(spellings).flatten().map(|it| picture.with_extension(it));
    let Some(path) = beside::first_of(paths.filter(|path| path != picture))? else {
        return Ok(None);
    };
    let name = path.file_name().unwrap_or_default().display();
    read(&path).map(Some).map_err(|error: Error| error.about(format_args!("its world file {name}")))
}

fn read(path: &Path) -> Result<[f64; 6]> {
    let len = place::stamp(path, Age::Recent)?.map_or(0, |stamp| stamp.len);
    ensure!(
        len <= MOST_BYTES,
        Format,
        "{len} bytes are too many for six numbers; mend or remove it"
    );
    let bytes = place::read(path)?;
    let text = String::from_utf8_lossy(&bytes).replace(',', ".");
    let words = text.trim_start_matches('\u{feff}').split_whitespace().take(6);
    let numbers = words.map_while(|word| word.parse().ok().filter(|it: &f64| it.is_finite()));
    match numbers.collect::<Vec<_>>()[..] {
        // The last two are the centre of the first pixel.
        [a, d, b, e, x, y] if a * e != b * d => {
            Ok([x - (a + b) / 2.0, a, b, y - (d + e) / 2.0, d, e])
        }
        _ => bail!(Format, "it does not hold six numbers that place a grid; mend or remove it"),
    }
}
