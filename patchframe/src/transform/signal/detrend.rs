//! Takes the mean or the best straight line from each line of the view.

use super::lanes::map_lanes;
use super::shared::{along_time, changed};
use crate::error::Result;
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::{Along, Input, Output, Transform};
use serde::{Deserialize, Serialize};

/// What [`detrend`](super::SignalSteps::detrend) takes away. Needs the feature `signal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Trend {
    /// The mean.
    Mean,
    /// The straight line of least squares.
    Linear,
}

#[derive(Serialize, Deserialize)]
pub struct Detrend(pub Trend);

impl Transform for Detrend {
    built_in!("detrend", AnyLazy);

    fn along(&self, dim: &str) -> Along {
        along_time(dim, Along::Whole)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        changed(&inputs[0], "detrend")
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        map_lanes::<f64>(&input.0[0], &mut output.0, |lane, results| {
            let runs = lane.runs();
            let places = || runs.iter().cloned().flatten();
            let mean = |of: &dyn Fn(f64, f64) -> f64| {
                places().map(|at| of(at as f64, lane.samples[at])).sum::<f64>()
                    / places().count() as f64
            };
            let (middle, level) = (mean(&|at, _| at), mean(&|_, sample| sample));
            let slope = match self.0 {
                Trend::Linear if places().nth(1).is_some() => {
                    mean(&|at, sample| (at - middle) * (sample - level))
                        / mean(&|at, _| (at - middle).powi(2))
                }
                _ => 0.0,
            };
            results.fill(0.0);
            places().for_each(|at| {
                results[at] = lane.samples[at] - level - slope * (at as f64 - middle)
            });
            Ok(())
        })
    }
}
