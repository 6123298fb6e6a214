//! What the formats share that hold reduced copies of an image.

use crate::error::{Error, error};
use crate::source::ArrayInfo;

pub fn no_overview(level: usize, count: usize) -> Error {
    error!(InvalidArgument, "there is no overview {level}; the file has {count}")
}

/// Tells how many reduced copies there are.
pub fn count(overviews: usize, info: &mut ArrayInfo) {
    info.attributes.extend((overviews > 0).then(|| ("overviews".into(), overviews.into())));
}

/// Makes a reduced copy cover the ground of the full image, whose geotransform it has so far.
/// Gives how many of that image's rows and columns each of its own spans.
pub fn stretch(full: [usize; 3], info: &mut ArrayInfo) -> [f64; 2] {
    let [taller, wider] = [1, 2].map(|axis| full[axis] as f64 / info.shape[axis] as f64);
    info.geotransform = info
        .geotransform
        .map(|[x, a, b, y, c, d]| [x, a * wider, b * taller, y, c * wider, d * taller]);
    [taller, wider]
}
