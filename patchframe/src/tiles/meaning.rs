//! Whether the stored values of two tiles mean the same, so that they can be one array.

use crate::error::{Result, bail};
use crate::source::ArrayInfo;
use crate::source::meaning::attribute::{
    ALPHA_BAND, COLOURS, MISSING, OFFSET, PALETTE, SCALE, UNSUPPORTED_SCALE, VALID_MAX, VALID_MIN,
    VALID_RANGE, WHITE, WHITE_IS_ZERO,
};

/// Whether [`check_alike`] vouches for this attribute.
pub fn is_compared(name: &str) -> bool {
    let coding = [SCALE, OFFSET, PALETTE, WHITE_IS_ZERO, WHITE, COLOURS, ALPHA_BAND];
    coding.contains(&name) || [MISSING, VALID_RANGE, VALID_MIN, VALID_MAX].contains(&name)
}

/// Refuses two arrays whose values are unlike. `names` gives how a message names each.
pub fn check_alike(
    arrays: [&ArrayInfo; 2],
    along: usize,
    names: impl FnOnce() -> [String; 2],
) -> Result {
    let Some((how, step)) = difference(arrays, along) else { return Ok(()) };
    let [one, other] = names();
    let join = "join them with the `concat` or `stack` step of `Lazy`";
    bail!(
        Conflict,
        "{one} and {other} cannot be joined as stored, since {how}; open each, take {step} and {join}"
    )
}

fn difference([a, b]: [&ArrayInfo; 2], along: usize) -> Option<(String, &'static str)> {
    let (one, other) = (a.meaning(), b.meaning());
    if a.attributes.get(UNSUPPORTED_SCALE) != b.attributes.get(UNSUPPORTED_SCALE) {
        let how = "their scales differ, and one is not linear";
        return Some((how.into(), "its physical values with a step of your own"));
    }
    if let Some(found) = one.coding.difference(&other.coding) {
        return Some(found);
    }
    let (ours, theirs) = (markers(a), markers(b));
    if ours != theirs {
        let how = format!("the values that they mark as missing are {ours:?} and {theirs:?}");
        return Some((how, "`scaled()`"));
    }
    if one.valid_range != other.valid_range {
        return Some(("their valid ranges differ".into(), "`scaled()`"));
    }
    // Joined along its bands, an array keeps the level and the role of each.
    let is_by_band = a.band_axis() == Some(along);
    let how = match () {
        () if one.colours != other.colours => "their colour spaces differ",
        () if one.levels != other.levels && !is_by_band => "they differ in the value of white",
        () if one.alpha_band != other.alpha_band && !is_by_band => "their alpha bands differ",
        () => return None,
    };
    Some((how.into(), "`rgb()` or `grey()`"))
}

/// NaN is missing whether it is named or not.
fn markers(info: &ArrayInfo) -> Vec<f64> {
    let all = info.nodata.iter().chain(&info.meaning().missing);
    let mut markers: Vec<f64> = all.copied().filter(|marker| !marker.is_nan()).collect();
    markers.sort_by(f64::total_cmp);
    markers.dedup();
    markers
}
