//! Convolves each line with an impulse response.

use super::frames::PLANNER;
use super::lanes::{Lanes, map_lanes};
use super::shared::{along_time, changed, read_around};
use crate::dims::{Dimension, Time};
use crate::error::{Error, Result, ensure, error};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::{Along, Input, Needs, Output, Transform};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Convolve {
    /// Whether the response's strongest sample has no delay and its energy is 1, so that a sound keeps
    /// its place and its level.
    pub is_aligned: bool,
}

/// Refuses a second input that is not one line at the rate of the first.
pub fn check_one_line(inputs: &[ArrayInfo], what: &str) -> Result {
    let (len, rates) = (inputs[1].length(Time::NAME)?, [0, 1].map(|at| inputs[at].sample_rate()));
    ensure!(len > 0, Shape, "{what} is empty");
    ensure!(
        inputs[1].shape.iter().product::<usize>() == len,
        Shape,
        "{what} must have one channel; add `mix_down()`"
    );
    match rates {
        [Some(own), Some(theirs)] if own != theirs => {
            Err(error!(Shape, "their rates are {own} and {theirs}; `resample` {what}")
                .between([0, 1]))
        }
        _ => crate::transform::definition::check_not_classes(&inputs[1], what),
    }
}

impl Transform for Convolve {
    built_in!("convolve", (AnyLazy, AnyLazy));
    const HABITS: Habits = Habits { has_guides: true, ..Habits::USUAL };

    fn along(&self, dim: &str) -> Along {
        along_time(dim, Along::Stretched)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        check_one_line(inputs, "the response").and(changed(&inputs[0], "convolve"))
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let reach = needs.inputs()[1].length(Time::NAME)?;
        needs.whole(1);
        read_around(needs, reach, if self.is_aligned { reach } else { 0 })
    }

    fn run(&self, input: Input<'_, Self::Input>, mut output: Output<'_, AnyLazy>) -> Result {
        let (block, response) = (&input.0[0], Lanes::of::<f32>(&input.0[1])?);
        let (response, held) = (response.samples::<f32>(0), input.split().0.range(Time::NAME)?);
        let (mut skipped, mut energy) = (output.range(Time::NAME)?.start - held.start, 1.0);
        if self.is_aligned {
            skipped += (0..response.len()).fold(0, |best, at| {
                if response[at].abs() > response[best].abs() { at } else { best }
            });
            energy = response.iter().map(|it| f64::from(*it).powi(2)).sum();
            ensure!(
                energy > 0.0,
                InvalidArgument,
                "the response {} is silent",
                input.0[1].cell.item
            );
        }
        let size = (held.len() + response.len()).next_power_of_two();
        let (forward, inverse) =
            PLANNER.with_borrow_mut(|it| (it.plan_fft_forward(size), it.plan_fft_inverse(size)));
        let (mut line, mut gains, mut bins) =
            (forward.make_input_vec(), forward.make_output_vec(), forward.make_output_vec());
        line[..response.len()].copy_from_slice(&response);
        forward.process(&mut line, &mut gains).map_err(Error::other)?;
        let scale = (size as f64 * energy.sqrt()).recip() as f32;
        map_lanes::<f32>(block, &mut output.0, |lane, results| {
            line[..held.len()].copy_from_slice(lane.samples);
            line[held.len()..].fill(0.0);
            forward.process(&mut line, &mut bins).map_err(Error::other)?;
            bins.iter_mut().zip(&gains).for_each(|(bin, gain)| *bin *= gain * scale);
            inverse.process(&mut bins, &mut line).map_err(Error::other)?;
            results.copy_from_slice(&line[skipped..][..results.len()]);
            Ok(())
        })
    }
}
