//! Butterworth filters, designed for each array's own rate.

use super::sections::{Section, fading, filter, filter_both_ways};
use super::shared::{along_time, changed, hertz, map_runs, read_around};
use crate::dims::Hertz;
use crate::error::{Result, ensure};
use crate::limits;
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::{Along, Input, Needs, Output, Transform};
use num_complex::Complex64;
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;
use std::ops::Range;

/// Nearer to the unit circle, rounding would swamp the signal.
const SLOWEST_POLE: f64 = 1.0 - 1e-7;

/// A filter for [`filtered`](super::SignalSteps::filtered), as SciPy's `butter` designs it. It is of
/// order 4 and causal, unless you say otherwise. Needs the feature `signal`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Butterworth {
    passes: Passes,
    order: usize,
    has_zero_phase: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Passes {
    Below(f64),
    Above(f64),
    Between([f64; 2]),
    Outside([f64; 2]),
}

impl Passes {
    fn corners(&self) -> &[f64] {
        match self {
            Self::Below(corner) | Self::Above(corner) => std::slice::from_ref(corner),
            Self::Between(corners) | Self::Outside(corners) => corners,
        }
    }
}

impl Butterworth {
    fn of(passes: Passes) -> Self {
        Self { passes, order: 4, has_zero_phase: false }
    }

    /// Keeps what is below `corner`.
    pub fn low_pass(corner: Hertz) -> Self {
        Self::of(Passes::Below(corner.0))
    }

    /// Keeps what is above `corner`.
    pub fn high_pass(corner: Hertz) -> Self {
        Self::of(Passes::Above(corner.0))
    }

    /// Keeps what is inside `band`.
    pub fn band_pass(band: Range<Hertz>) -> Self {
        Self::of(Passes::Between([band.start.0, band.end.0]))
    }

    /// Keeps what is outside `band`.
    pub fn band_stop(band: Range<Hertz>) -> Self {
        Self::of(Passes::Outside([band.start.0, band.end.0]))
    }

    /// So many poles at each corner.
    pub fn order(self, order: usize) -> Self {
        Self { order, ..self }
    }

    /// Runs forward and then backward, so that nothing is delayed, and each side falls twice as steeply.
    #[doc(alias = "filtfilt")]
    pub fn zero_phase(self) -> Self {
        Self { has_zero_phase: true, ..self }
    }

    /// The sections, and the samples for which they remember.
    fn design(&self, input: &ArrayInfo) -> Result<(Vec<Section>, usize)> {
        let (hertz, corners) = (hertz(input)?, self.passes.corners());
        let highest = corners[corners.len() - 1];
        ensure!(
            highest < hertz / 2.0,
            InvalidArgument,
            "a corner of {highest} Hz is not below half of {hertz} samples a second"
        );
        let [low, high] = [corners[0], highest].map(|corner| (PI * corner / hertz).tan());
        let digital = |pole: Complex64| (1.0 + pole) / (1.0 - pole);
        let (one, centre) = (Complex64::ONE, digital(Complex64::new(0.0, (low * high).sqrt())));
        // Each section has these zeros, and a gain of 1 at that point of the unit circle.
        let (zeros, kept) = match self.passes {
            Passes::Below(_) => ([-one; 2], one),
            Passes::Above(_) => ([one; 2], -one),
            Passes::Between(_) => ([one, -one], centre),
            Passes::Outside(_) => ([centre, centre.conj()], one),
        };
        let mut pairs = Vec::new();
        for number in 0..self.order.div_ceil(2) {
            let is_real = 2 * number + 1 == self.order;
            let unit = if is_real {
                -one
            } else {
                Complex64::cis(PI * (0.5 + (number as f64 + 0.5) / self.order as f64))
            };
            let unit = if let Passes::Above(_) | Passes::Outside(_) = self.passes {
                unit.inv()
            } else {
                unit
            };
            let middle = unit * (high - low) / 2.0;
            let [a, b] = [1.0, -1.0]
                .map(|sign| digital(middle + sign * (middle * middle - low * high).sqrt()));
            match (corners.len(), is_real, digital(unit * low)) {
                (1, true, pole) => {
                    pairs.push(([zeros[0], Complex64::ZERO], [pole, Complex64::ZERO]))
                }
                (1, false, pole) => pairs.push((zeros, [pole, pole.conj()])),
                (_, true, _) => pairs.push((zeros, [a, b])),
                (_, false, _) => pairs.extend([a, b].map(|pole| (zeros, [pole, pole.conj()]))),
            }
        }
        let slowest =
            pairs.iter().flat_map(|(_, poles)| poles).fold(0.0, |most, pole| pole.norm().max(most));
        ensure!(
            slowest < SLOWEST_POLE,
            InvalidArgument,
            "the corners {corners:?} Hz are too near to zero, to each other or to half of {hertz} samples a second for an exact filter"
        );
        let section = |([y, z], [p, q]): ([Complex64; 2], [Complex64; 2])| {
            let gain = ((kept - p) * (kept - q) / ((kept - y) * (kept - z))).norm();
            Section {
                forward: [gain, -gain * (y + z).re, gain * (y * z).re],
                back: [-(p + q).re, (p * q).re],
            }
        };
        Ok((pairs.into_iter().map(section).collect(), fading(slowest)))
    }
}

impl Transform for Butterworth {
    built_in!("butterworth", AnyLazy);

    fn check(&self) -> Result {
        let corners = self.passes.corners();
        let suits = corners[0] > 0.0
            && corners.is_sorted_by(|a, b| a < b)
            && corners.iter().all(|it| it.is_finite());
        ensure!(
            suits,
            InvalidArgument,
            "the corners of a filter are positive and rise, unlike {corners:?} Hz"
        );
        ensure!(self.order > 0, InvalidArgument, "the order of a filter is at least 1");
        ensure!(
            self.order <= limits::FILTER_ORDER,
            Limit,
            "the order of a filter is at most {}",
            limits::FILTER_ORDER
        );
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        along_time(dim, Along::Stretched)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        self.design(&inputs[0]).and(changed(&inputs[0], "filtered"))
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let (_, memory) = self.design(&needs.inputs()[0])?;
        read_around(needs, memory, if self.has_zero_phase { memory } else { 0 })
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let ((sections, _), apply) = (
            self.design(input.info())?,
            if self.has_zero_phase { filter_both_ways } else { filter },
        );
        map_runs(&input.0[0], &mut output.0, |samples| apply(&sections, samples))
    }
}
