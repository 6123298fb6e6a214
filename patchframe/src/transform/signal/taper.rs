//! Fades the view in and out.

use super::lanes::map_lanes;
use super::shared::{along_time, changed, read_around};
use crate::dims::{Dimension, Time};
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::{Along, Input, Needs, Output, Transform};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// The share of the view at each end.
#[derive(Serialize, Deserialize)]
pub struct Taper(pub f64);

impl Transform for Taper {
    built_in!("taper", AnyLazy);

    fn check(&self) -> Result {
        ensure!(
            (0.0..=0.5).contains(&self.0),
            InvalidArgument,
            "a taper takes from 0 to 0.5 of the view at each end, not {}",
            self.0
        );
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        along_time(dim, Along::Mapped)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        changed(&inputs[0], "taper")
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        read_around(needs, 0, 0)
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let last = input.info().length(Time::NAME)? - 1;
        let weight = |at: usize| match at.min(last - at) as f64 / (self.0 * last as f64) {
            way if way < 1.0 => (0.5 - 0.5 * (PI * way).cos()) as f32,
            _ => 1.0,
        };
        let weights: Vec<_> = output.range(Time::NAME)?.map(weight).collect();
        map_lanes::<f32>(&input.0[0], &mut output.0, |lane, results| {
            results
                .iter_mut()
                .zip(lane.samples)
                .zip(&weights)
                .for_each(|((result, sample), weight)| *result = sample * weight);
            Ok(())
        })
    }
}
