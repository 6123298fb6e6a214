//! Adds noise, or another sound, at a ratio of signal to noise.

use super::convolve::check_one_line;
use super::lanes::{Lanes, map_lanes};
use super::shared::{changed, measure};
use crate::dims::{Dimension, Time};
use crate::error::{Result, ensure};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo, Reducer};
use crate::transform::noise::normal;
use crate::transform::{Along, Input, Needs, Output, Transform};
use serde::{Deserialize, Serialize};

/// Its inputs are the signal, the other sound unless the noise is Gaussian, and the part of the signal
/// whose level counts. The other sound repeats.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mix {
    pub decibels: f64,
    /// That of the Gaussian noise, or the other sound's sample that falls on the signal's first.
    pub seed: u64,
}

impl Transform for Mix {
    built_in!("mix", Vec<AnyLazy>);
    const HABITS: Habits = Habits { has_guides: true, ..Habits::USUAL };

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        ensure!(
            (2..=3).contains(&inputs.len()),
            InvalidArgument,
            "`mix` cannot take {} inputs",
            inputs.len()
        );
        if inputs.len() == 3 {
            check_one_line(inputs, "the other sound")?;
        }
        changed(&inputs[0], "mix")
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        needs.whole(1);
        needs.skip(needs.inputs().len() - 1);
        Ok(())
    }

    fn run(&self, input: Input<'_, Self::Input>, mut output: Output<'_, AnyLazy>) -> Result {
        let (block, heard) = (&input.0[0], &input.0[input.0.len() - 1]);
        let other = (input.0.len() == 3).then(|| Lanes::of::<f32>(&input.0[1])).transpose()?;
        let other = other.as_ref().map(|it| it.samples::<f32>(0));
        let gain = *output.once(|| {
            let theirs = if other.is_some() {
                measure(&input.0[1], &input.0[1], Reducer::Rms)?
            } else {
                1.0
            };
            let gain =
                measure(block, heard, Reducer::Rms)? / theirs / 10_f64.powf(self.decibels / 20.0);
            Ok(if gain.is_finite() { gain as f32 } else { 0.0 })
        })?;
        let time = block.info.dim(Time::NAME)?;
        map_lanes::<f32>(block, &mut output.0, |lane, results| {
            // The line's place in the whole array, so that a part gets the noise that the whole does.
            let others = block
                .area
                .iter()
                .zip(&block.info.shape)
                .enumerate()
                .filter(|(axis, _)| *axis != time);
            let (_, line) = others.rev().fold((lane.number, 0), |(rest, line), (_, (run, len))| {
                (rest / run.len, line * len + run.at(rest % run.len))
            });
            results.fill(0.0);
            for at in lane.runs().into_iter().flatten() {
                let place = block.area[time].at(at) as u64;
                results[at] = lane.samples[at]
                    + gain
                        * match &other {
                            Some(other) => {
                                other[(place.wrapping_add(self.seed) % other.len() as u64) as usize]
                            }
                            None => {
                                normal(self.seed, (line * block.info.shape[time]) as u64 + place)
                            }
                        };
            }
            Ok(())
        })
    }
}
