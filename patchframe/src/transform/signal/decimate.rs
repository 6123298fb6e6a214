//! Keeps one sample in so many, of what is left below the new limit.

use super::lanes::map_lanes;
use super::shared::{along_time, changed};
use crate::dims::{Dimension, Time};
use crate::error::{Result, ensure};
use crate::limits;
use crate::source::{AnyLazy, ArrayInfo, Motion};
use crate::transform::{Along, Input, Needs, Output, Transform};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// The filter reaches so many samples of the result to each side.
const REACH: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct Decimate(pub usize);

impl Decimate {
    /// A sinc under a Hamming window.
    fn taps(&self) -> Vec<f64> {
        let tap = |at: usize| {
            let apart = PI * (at as f64 / self.0 as f64 - REACH as f64);
            (0.54 + 0.46 * (apart / REACH as f64).cos())
                * if at == REACH * self.0 { 1.0 } else { apart.sin() / apart }
        };
        let taps: Vec<_> = (0..=2 * REACH * self.0).map(tap).collect();
        let total: f64 = taps.iter().sum();
        taps.into_iter().map(|tap| tap / total).collect()
    }
}

impl Transform for Decimate {
    built_in!("decimate", AnyLazy);

    fn check(&self) -> Result {
        ensure!(self.0 > 0, InvalidArgument, "the factor of a decimation is at least 1");
        ensure!(
            self.0 <= limits::DECIMATION,
            Limit,
            "the factor of one decimation is at most {}",
            limits::DECIMATION
        );
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        along_time(dim, Along::Stretched)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (mut info, len) =
            (changed(&inputs[0], "decimate")?, inputs[0].length(Time::NAME)?.div_ceil(self.0));
        info.follow(Motion::Line {
            dim: Time::NAME.into(),
            start: 0,
            more: 1,
            fewer: self.0 as u64,
            len,
        })?;
        Ok(info)
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let wanted = needs.wanted(Time::NAME)?;
        let (start, end) = (wanted.start.saturating_sub(REACH), wanted.end - 1 + REACH);
        needs.read(0, Time::NAME, (start * self.0) as i64..(end * self.0 + 1) as i64)
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (held, wanted, taps) =
            (input.range(Time::NAME)?, output.range(Time::NAME)?, self.taps());
        map_lanes::<f64>(&input.0[0], &mut output.0, |lane, results| {
            for (result, at) in results.iter_mut().zip(wanted.clone()) {
                let first = (at as i64 - REACH as i64) * self.0 as i64 - held.start as i64;
                let taps = taps.get((-first).max(0) as usize..).unwrap_or_default();
                let samples = lane.samples.get(first.max(0) as usize..).unwrap_or_default();
                let count = taps.len().min(samples.len());
                *result = ndarray::aview1(&taps[..count]).dot(&ndarray::aview1(&samples[..count]));
            }
            Ok(())
        })
    }
}
