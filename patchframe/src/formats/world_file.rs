//! The six numbers beside a picture that place it on the ground.

use crate::error::{Error, Result, bail};
use crate::util::url::is_url;
use std::io::Read;
use std::path::Path;

/// Far more than six numbers take.
const MOST_BYTES: u64 = 4096;

/// The geotransform from `a.tfw`, `a.tifw` or `a.wld`, for `a.tif`. Nothing is asked of a server.
pub fn geotransform(picture: &Path) -> Result<Option<[f64; 6]>> {
    if is_url(picture) {
        return Ok(None);
    }
    let own = picture.extension().and_then(|it| it.to_str()).unwrap_or_default().to_lowercase();
    let ends = own.chars().next().zip(own.chars().last());
    let short = ends.map(|(first, last)| format!("{first}{last}w"));
    let suffixes = short.into_iter().chain(ends.map(|_| format!("{own}w"))).chain(["wld".into()]);
    let has_capitals = picture.extension().is_some_and(|suffix| suffix != &*own);
    let spellings = |suffix: String| [has_capitals.then(|| suffix.to_uppercase()), Some(suffix)];
    let mut paths = suffixes.flat_map(spellings).flatten().map(|it| picture.with_extension(it));
    let Some(path) = paths.find(|path| path.is_file() && path != picture) else { return Ok(None) };
    let name = path.file_name().unwrap_or_default().display();
    read(&path).map(Some).map_err(|error: Error| error.about(format_args!("its world file {name}")))
}

fn read(path: &Path) -> Result<[f64; 6]> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MOST_BYTES).read_to_end(&mut bytes)?;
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
