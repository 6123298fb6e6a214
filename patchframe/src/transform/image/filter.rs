//! The weights with which elements are interpolated.

use crate::error::{Result, ensure};
use crate::source::ArrayInfo;
use crate::transform::definition::check_real;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// How an element is made from those around its place. Where an array shrinks, all but `Nearest`
/// widen to match, so that nothing is aliased. Classes always take `Nearest`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Filter {
    /// The element that holds its centre.
    Nearest,
    /// A triangle, as Pillow's `BILINEAR`.
    Bilinear,
    /// Keys's cubic with a = −0.5, as Pillow's `BICUBIC`.
    Bicubic,
    /// The mean of the elements whose centres it covers, as Pillow's `BOX`.
    Area,
}

impl Filter {
    /// The filter that `input` is given.
    pub(super) fn suiting(self, input: &ArrayInfo) -> Result<Self> {
        if self == Self::Nearest || input.holds_classes() {
            return Ok(Self::Nearest);
        }
        check_interpolable(input).map(|()| self)
    }

    /// The elements that may count for one at `centre`, which spans `width` of them, at least 1.
    pub(super) fn window(self, centre: f64, width: f64) -> Range<i64> {
        let reach = match self {
            Self::Nearest => {
                return centre.floor() as i64..(centre.floor() as i64).saturating_add(1);
            }
            Self::Area => 0.5 * width,
            Self::Bilinear => width,
            Self::Bicubic => 2.0 * width,
        };
        (centre - reach + 0.5).floor() as i64..(centre + reach + 0.5).floor() as i64
    }

    /// The weight of element number `at`, before the weights are made to sum to 1.
    #[inline]
    pub(super) fn weight(self, at: usize, centre: f64, width: f64) -> f64 {
        let ahead = (at as f64 - centre + 0.5) * width.recip();
        let apart = ahead.abs();
        match self {
            Self::Area if width > 1.0 && (ahead <= -0.5 || ahead > 0.5) => 0.0,
            Self::Nearest | Self::Area => 1.0,
            Self::Bilinear => (1.0 - apart).max(0.0),
            Self::Bicubic if apart < 1.0 => (1.5 * apart - 2.5) * apart * apart + 1.0,
            Self::Bicubic if apart < 2.0 => ((2.5 - 0.5 * apart) * apart - 4.0) * apart + 2.0,
            Self::Bicubic => 0.0,
        }
    }
}

/// Refuses values that may be classes, or places in a palette.
pub fn check_interpolable(input: &ArrayInfo) -> Result {
    check_real(input, "interpolation")?;
    ensure!(
        input.meaning().coding.palette.is_none(),
        InvalidArgument,
        "the values are places in a palette, and cannot be interpolated; take `rgb()` of a picture, or `classes()` of a mask"
    );
    ensure!(
        input.holds_quantities(),
        InvalidArgument,
        "the values may be classes, which must not be interpolated; say `classes()` of a mask, `rgb()` of a picture, or `quantities()` of other measurements"
    );
    Ok(())
}
