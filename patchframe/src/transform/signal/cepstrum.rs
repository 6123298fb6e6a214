//! The cosine transform of each frame's log-mel bands.

use crate::dims::{Dimension, Frequency};
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::{Along, Input, Output, Transform};
use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cepstrum {
    pub count: usize,
    /// The period of the sine that weighs the coefficients, if one does.
    pub lifter: Option<f64>,
}

impl Transform for Cepstrum {
    built_in!("mfcc", AnyLazy);

    fn check(&self) -> Result {
        ensure!(self.count > 0, InvalidArgument, "`mfcc` gives at least 1 coefficient");
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        if dim == Frequency::NAME { Along::Whole } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (mut info, axis) = (inputs[0].clone(), inputs[0].dim(Frequency::NAME)?);
        let (bands, count) = (std::mem::replace(&mut info.shape[axis], self.count), self.count);
        ensure!(count <= bands, InvalidArgument, "{bands} bands cannot give {count} coefficients");
        // A coefficient has no frequency.
        info.scales.retain(|(at, _)| *at != axis);
        if let Some(placement) = info.placement.as_mut().map(std::sync::Arc::make_mut) {
            placement.scales.retain(|(dim, _)| dim != Frequency::NAME);
        }
        Ok(info)
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (axis, bands) =
            (Axis(input.info().dim(Frequency::NAME)?), input.info().length(Frequency::NAME)?);
        let cosines = Array2::from_shape_fn((self.count, bands), |(row, band)| {
            let norm = (if row == 0 { 1.0 } else { 2.0 } / bands as f64).sqrt();
            let lift = self
                .lifter
                .map_or(1.0, |period| 1.0 + period / 2.0 * (PI * row as f64 / period).sin());
            (lift * norm * (PI * row as f64 * (band as f64 + 0.5) / bands as f64).cos()) as f32
        });
        let (levels, mut results) = (input.values_as::<f32>()?, output.values_as::<f32>()?);
        for (mut sums, cosines) in results.axis_iter_mut(axis).zip(cosines.rows()) {
            sums.fill(0.0);
            levels
                .axis_iter(axis)
                .zip(cosines)
                .for_each(|(levels, cosine)| sums.scaled_add(*cosine, &levels));
        }
        Ok(())
    }
}
