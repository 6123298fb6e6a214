//! The signal that has a given short-time Fourier transform.

use super::frames::{PLANNER, Stft};
use super::shared::along_time;
use crate::array::DType;
use crate::dims::{Dimension, Frequency, Time};
use crate::error::{Error, Result, ensure};
use crate::source::{AnyLazy, ArrayInfo, Motion};
use crate::transform::rearrange::without;
use crate::transform::{Along, Input, Needs, Output, Transform};
use ndarray::{Axis, IxDyn};
use num_complex::Complex32;
use serde::{Deserialize, Serialize};

/// Less of the squared window than this is too little to divide by.
const LEAST_WEIGHT: f32 = 1e-10;

#[derive(Serialize, Deserialize)]
pub struct Inverse(pub Stft);

impl Transform for Inverse {
    built_in!("istft", AnyLazy);

    fn check(&self) -> Result {
        let Stft { hop, window, .. } = self.0;
        self.0.check()?;
        ensure!(
            hop <= window / 2,
            InvalidArgument,
            "windows of {window} samples, one every {hop}, overlap too little to give the signal back"
        );
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        if dim == Frequency::NAME { Along::Whole } else { along_time(dim, Along::Stretched) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (input, Stft { size, hop, .. }) = (&inputs[0], self.0);
        ensure!(
            input.dtype == DType::C64,
            SchemaMismatch,
            "`istft` takes what `stft` gives, not {}",
            input.dtype
        );
        let bins = input.length(Frequency::NAME)?;
        ensure!(
            bins == self.0.bins(),
            Shape,
            "frames of {size} samples have {} bins, not {bins}",
            self.0.bins()
        );
        let (mut info, len) =
            (without(input, Frequency::NAME)?, input.length(Time::NAME)?.saturating_mul(hop));
        info.follow(Motion::Line {
            dim: Time::NAME.into(),
            start: 0,
            more: hop as i64,
            fewer: 1,
            len,
        })?;
        Ok(ArrayInfo { dtype: DType::F32, ..info })
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let (wanted, Stft { size, hop, .. }) = (needs.wanted(Time::NAME)?, self.0);
        needs.read(
            0,
            Time::NAME,
            (wanted.start.saturating_sub(size / 2) / hop) as i64
                ..((wanted.end + size / 2) / hop + 1) as i64,
        )
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (frames, held, wanted) = (self.0, input.range(Time::NAME)?, output.range(Time::NAME)?);
        let [frequency, time] = [input.info().dim(Frequency::NAME)?, input.info().dim(Time::NAME)?];
        let others = (0..input.info().shape.len()).filter(|axis| ![frequency, time].contains(axis));
        let spectra = input
            .values_as::<Complex32>()?
            .permuted_axes(IxDyn(&others.chain([time, frequency]).collect::<Vec<_>>()));
        let mut spectra = spectra.rows().into_iter();

        let fft = PLANNER.with_borrow_mut(|planner| planner.plan_fft_inverse(frames.size));
        let (mut bins, mut frame, weights) =
            (fft.make_input_vec(), fft.make_output_vec(), frames.weights());
        let lanes = Axis(output.info().dim(Time::NAME)?);
        for mut signal in output.values_as::<f32>()?.lanes_mut(lanes) {
            let mut sums = vec![[0.0_f32; 2]; wanted.len()];
            for (number, spectrum) in held.clone().zip(&mut spectra) {
                bins.iter_mut().zip(spectrum).for_each(|(bin, given)| {
                    *bin = if given.is_nan() { Complex32::ZERO } else { *given }
                });
                // A real signal has no phase at zero, or at half its rate.
                bins[0].im = 0.0;
                bins[if frames.size % 2 == 0 { frames.size / 2 } else { 0 }].im = 0.0;
                fft.process(&mut bins, &mut frame).map_err(Error::other)?;
                for ((at, sample), weight) in
                    frames.samples(number).zip(&frame[frames.lead()..]).zip(&weights)
                {
                    if let Some([sum, total]) = usize::try_from(at - wanted.start as i64)
                        .ok()
                        .and_then(|at| sums.get_mut(at))
                    {
                        (*sum, *total) = (*sum + sample * weight, *total + weight * weight);
                    }
                }
            }
            for (sample, [sum, total]) in signal.iter_mut().zip(sums) {
                *sample = if total > LEAST_WEIGHT { sum / total / frames.size as f32 } else { 0.0 };
            }
        }
        Ok(())
    }
}
