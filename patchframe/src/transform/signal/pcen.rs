//! Per-channel energy normalisation.

use super::sections::fading;
use super::shared::{along_time, changed, hertz, map_runs, read_around};
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::{Along, Input, Needs, Output, Transform};
use serde::{Deserialize, Serialize};

/// The parameters of [`pcen`](super::SignalSteps::pcen), which gives
/// `(energy / (floor + smoothed)^gain + bias)^power - bias^power`. The defaults are librosa's.
/// Needs the feature `signal`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pcen {
    /// How fully the smoothed energy is divided out: 0.98.
    pub gain: f64,
    /// What is added before the root: 2.
    pub bias: f64,
    /// The root: 0.5.
    pub power: f64,
    /// The time constant of the smoothing: 0.4.
    pub seconds: f64,
    /// What keeps silence from being magnified: 10⁻⁶.
    pub floor: f64,
}

impl Default for Pcen {
    fn default() -> Self {
        Self { gain: 0.98, bias: 2.0, power: 0.5, seconds: 0.4, floor: 1e-6 }
    }
}

impl Pcen {
    /// The share of each frame in the smoothed energy.
    fn share(&self, input: &ArrayInfo) -> Result<f64> {
        let frames = self.seconds * hertz(input)?;
        Ok(2.0 / (1.0 + (2.0 * frames).hypot(1.0)))
    }
}

impl Transform for Pcen {
    built_in!("pcen", AnyLazy);

    fn check(&self) -> Result {
        let Self { gain, bias, power, seconds, floor } = *self;
        let suits = [gain, bias].iter().all(|it| it.is_finite() && *it >= 0.0)
            && [power, seconds, floor].iter().all(|it| it.is_finite() && *it > 0.0);
        ensure!(
            suits,
            InvalidArgument,
            "no parameter of {self:?} may be negative, and only the gain and the bias zero"
        );
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        along_time(dim, Along::Stretched)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        self.share(&inputs[0]).and(changed(&inputs[0], "pcen"))
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        // Energies span twice the decibels that samples do.
        read_around(needs, fading(1.0 - self.share(&needs.inputs()[0])?).saturating_mul(2), 0)
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (share, Self { gain, bias, power, floor, .. }) = (self.share(input.info())?, *self);
        let (mut least, at_rest) = (0.0_f64, bias.powf(power));
        map_runs(&input.0[0], &mut output.0, |energies| {
            // As in librosa.
            let mut smoothed = 1.0;
            for energy in energies {
                least = least.min(*energy);
                smoothed += share * (*energy - smoothed);
                *energy = (*energy / (floor + smoothed).powf(gain) + bias).powf(power) - at_rest;
            }
        })?;
        ensure!(
            least >= 0.0,
            InvalidArgument,
            "`pcen` takes energies, which are never {least}; give it `mel_spectrogram`, with no logarithm"
        );
        Ok(())
    }
}
