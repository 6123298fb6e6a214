//! Subtracts given means, and divides by given standard deviations.

use super::affine::{self, Line};
use super::definition::check_not_classes;
use super::lines::single;
use super::{Along, Input, Output, Transform};
use crate::error::{Result, ensure, error};
use crate::source::{AnyLazy, ArrayInfo};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Normalize {
    pub dim: Cow<'static, str>,
    pub means: Vec<f64>,
    pub deviations: Vec<f64>,
    /// Whether they count from black at 0 to white at 1, and not in the array's own units.
    pub is_relative: bool,
    /// Whether they were measured, so that one of them does not stand for all positions.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_measured: bool,
}

impl Normalize {
    fn lines(&self, input: &ArrayInfo) -> Result<Vec<Line>> {
        let line = |(band, (mean, deviation)): (usize, (&f64, &f64))| {
            let unknown = || {
                error!(
                    InvalidArgument,
                    "the array's black and white are not known; take `rgb()` first"
                )
            };
            let [black, white] =
                if self.is_relative { input.levels(band).ok_or_else(unknown)? } else { [0.0, 1.0] };
            Ok(Line {
                mean: black + mean * (white - black),
                factor: (deviation * (white - black)).recip(),
                offset: 0.0,
            })
        };
        self.means.iter().zip(&self.deviations).enumerate().map(line).collect()
    }
}

impl Transform for Normalize {
    built_in!("normalize", AnyLazy);

    fn check(&self) -> Result {
        let (m, d, dim) = (self.means.len(), self.deviations.len(), &self.dim);
        ensure!(
            m == d && m > 0,
            InvalidArgument,
            "{m} means cannot go with {d} standard deviations"
        );
        for (at, (&mean, &deviation)) in self.means.iter().zip(&self.deviations).enumerate() {
            let cure = match deviation == 0.0 {
                true => {
                    "; it is constant, so leave it out with `take`, or give it a deviation of 1"
                }
                false => "",
            };
            ensure!(
                mean.is_finite() && deviation.is_normal() && deviation > 0.0,
                InvalidArgument,
                "cannot normalise {dim} {at} by a mean of {mean} and a standard deviation of {deviation}{cure}"
            );
        }
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        if dim == self.dim && self.means.len() > 1 { Along::Whole } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (input, dim, given) = (&inputs[0], &self.dim, self.means.len());
        check_not_classes(input, "normalize")?;
        let (axis, len) = (input.dim(dim)?, input.length(dim)?);
        let cure =
            if given == 3 && len <= 4 && dim == "band" { "; take `rgb()` first" } else { "" };
        ensure!(
            (given == 1 && !self.is_measured) || given == len,
            Shape,
            "`{dim}` is {len} long, but {given} means are given{cure}"
        );
        let mut numbers = self.means.iter().chain(&self.deviations);
        let is_for_shares = given >= 3 && numbers.all(|&it| 0.0 < it && it < 1.0);
        ensure!(
            self.is_relative
                || self.is_measured
                || !(is_for_shares && dim == "band" && input.dtype.is_exact()),
            InvalidArgument,
            "these means and deviations suit values from 0 to 1, but the array holds {}; divide it \
             by its white first, as in `image / 255`, or by 1 if it holds only 0 and 1",
            input.dtype
        );
        let (lines, mut info) = (self.lines(input)?, affine::altered(input, single(input.dtype)));
        if given == 1 || input.band_axis() == Some(axis) {
            let levels = |band: usize| {
                let Line { mean, factor, .. } = lines[band % given];
                Some(input.levels(band)?.map(|level| (level - mean) * factor))
            };
            let meaning = info.meaning_mut();
            meaning.levels = (0..given.max(input.meaning().levels.len()))
                .map(levels)
                .collect::<Option<_>>()
                .unwrap_or_default();
            meaning.is_picture = input.meaning().is_picture && !meaning.levels.is_empty();
        }
        Ok(info)
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let info = input.info();
        affine::apply(&input.0[0], info.axis(&self.dim), &self.lines(info)?, 0.0, &mut output.0)
    }
}
