//! A Gaussian blur along `Y` and `X`.

use super::filter::check_interpolable;
use super::separable::{Pass, convolve};
use crate::array::Fill;
use crate::dims::{Dimension, X, Y};
use crate::error::{Result, ensure};
use crate::limits;
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::definition::check_not_classes;
use crate::transform::{Along, Input, Output, Transform};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Blur {
    pub sigma: f64,
}

impl Blur {
    fn radius(&self) -> usize {
        (4.0 * self.sigma).ceil() as usize
    }
}

impl Transform for Blur {
    built_in!("blur", AnyLazy);

    fn check(&self) -> Result {
        let (sigma, most) = (self.sigma, limits::BLUR_SIGMA);
        ensure!(sigma > 0.0, InvalidArgument, "a blur's sigma must be positive, not {sigma}");
        ensure!(
            sigma <= most,
            Limit,
            "a blur's sigma of {sigma} passes the limit of {most}; resize the array first"
        );
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        Along::Near(if [Y::NAME, X::NAME].contains(&dim) { self.radius() } else { 0 })
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let input = &inputs[0];
        input.dim(Y::NAME).and(input.dim(X::NAME))?;
        check_not_classes(input, "blur")?;
        check_interpolable(input).map(|()| input.clone())
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (mut axes, radius) =
            ([input.info().dim(Y::NAME)?, input.info().dim(X::NAME)?], self.radius() as i64);
        axes.sort_unstable();
        let bell: Vec<_> =
            (0..=radius).map(|apart| (-0.5 * (apart as f64 / self.sigma).powi(2)).exp()).collect();
        let passes = axes.map(|axis| {
            let (held, window) = (input.0[0].area[axis].bounds(), |at: usize| {
                (at as i64 - radius..at as i64 + radius + 1, at)
            });
            Pass::new(axis, held.clone(), held, window, |at, from| bell[at.abs_diff(from)])
        });
        convolve(&input.0[0], &passes, &mut output.0)
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
