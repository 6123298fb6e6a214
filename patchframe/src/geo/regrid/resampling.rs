//! The weights with which pixels are resampled.

use crate::error::{Result, ensure};
use crate::source::ArrayInfo;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::ops::Range;

/// Less than this share of a pixel is rounding.
pub const SLACK: f64 = 1e-7;
/// As in GDAL, a kernel widens only where a new pixel spans more old ones than this.
const WIDENS_FROM: f64 = 1.0 / 0.95;

/// How a new pixel is made from the old ones at its place. Each is GDAL's of that name, but a
/// pixel whose centre lies outside the raster is always invalid, so that regridded tiles abut.
///
/// Classes are never interpolated: they take `Mode` for `Average`, and `Nearest` for the other two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Resampling {
    /// The one that holds its centre.
    Nearest,
    /// A triangle, which widens where the raster shrinks.
    Bilinear,
    /// Keys's cubic with a = −0.5, which widens likewise.
    Cubic,
    /// The mean of those that it covers, each by its share.
    Average,
    /// The value that covers most of it. Of two that tie, the lower.
    Mode,
}

/// The old pixels that count for a new one, along one axis.
#[derive(Default)]
pub struct Taps {
    pub first: usize,
    /// They sum to 1. There are none if the new pixel's centre lies outside.
    pub weights: SmallVec<[f64; 4]>,
    pub centre: usize,
}

impl Resampling {
    pub(super) fn suiting(self, input: &ArrayInfo) -> Result<Self> {
        if !self.is_weighted() {
            return Ok(self);
        }
        if input.holds_classes() {
            return Ok(if self == Self::Average { Self::Mode } else { Self::Nearest });
        }
        ensure!(
            input.holds_quantities() && input.palette().is_none(),
            InvalidArgument,
            "the values may be classes, which must not be interpolated; say `classes()` of a mask, \
             `rgb()` of a picture, or `quantities()` of other measurements"
        );
        Ok(self)
    }

    pub(super) fn is_weighted(self) -> bool {
        !matches!(self, Self::Nearest | Self::Mode)
    }

    /// How far from its centre a pixel reaches, if it spans `width` old ones.
    pub(super) fn reach(self, width: f64) -> f64 {
        let unit = if width > WIDENS_FROM { width } else { 1.0 };
        match self {
            Self::Nearest => 0.0,
            Self::Bilinear => unit - 0.5,
            Self::Cubic => 2.0 * unit - 0.5,
            Self::Average | Self::Mode => width / 2.0,
        }
    }

    /// The old pixels that are reached from anywhere between two places, of `len` in all.
    #[inline(always)]
    pub(super) fn span(self, [low, high]: [f64; 2], width: f64, len: usize) -> Range<usize> {
        let reach = self.reach(width);
        let start = (low - reach + SLACK).floor();
        let end = (high + reach - SLACK).ceil().max((high + SLACK).floor() + 1.0);
        (start as usize).min(len)..(end as usize).min(len)
    }

    #[inline(always)]
    pub(super) fn taps(self, centre: f64, width: f64, len: usize) -> Taps {
        if !(0.0..len as f64).contains(&(centre + SLACK)) {
            return Taps::default();
        }
        let (span, unit) =
            (self.span([centre; 2], width, len), if width > WIDENS_FROM { width } else { 1.0 });
        let weight = |at: usize| {
            let (at, apart) = (at as f64, ((at as f64 + 0.5 - centre) / unit).abs());
            match self {
                Self::Nearest => 1.0,
                Self::Bilinear => (1.0 - apart).max(0.0),
                Self::Cubic if apart < 1.0 => (1.5 * apart - 2.5) * apart * apart + 1.0,
                Self::Cubic if apart < 2.0 => ((2.5 - 0.5 * apart) * apart - 4.0) * apart + 2.0,
                Self::Cubic => 0.0,
                Self::Average | Self::Mode => ((at + 1.0).min(centre + width / 2.0)
                    - at.max(centre - width / 2.0))
                .max(f64::MIN_POSITIVE),
            }
        };
        let mut weights = SmallVec::<[f64; 4]>::new();
        for at in span.clone() {
            weights.push(weight(at));
        }
        let sum: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= sum);
        Taps { first: span.start, weights, centre: (centre + SLACK) as usize }
    }
}
