//! Adds Gaussian noise that depends only on a seed and on each element's place.

use super::definition::check_not_classes;
use super::validity::unmarked;
use super::{Along, Input, Output, Transform};
use crate::array::{Fill, Working, for_each_index, store_nearest};
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ArrayInfo};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

const LEVELS: usize = 4096;

/// Box and Muller's radius and cosine at evenly spaced chances. Their product is normal.
static FACTORS: LazyLock<[Vec<f32>; 2]> = LazyLock::new(|| {
    let table = |of: fn(f64) -> f64| {
        (0..LEVELS).map(|at| of((at as f64 + 0.5) / LEVELS as f64) as f32).collect()
    };
    [
        table(|chance| (-2.0 * chance.ln()).sqrt()),
        table(|chance| (chance * std::f64::consts::PI).cos()),
    ]
});

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Noise {
    pub seed: u64,
    pub deviation: f64,
}

/// SplitMix64's output at this place in its sequence.
fn bits(seed: u64, place: u64) -> u64 {
    let mixed = seed.wrapping_add(place.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ (mixed >> 31)
}

/// The standard normal number at this place in a sequence.
#[inline]
pub fn normal(seed: u64, place: u64) -> f32 {
    let (bits, [radii, cosines]) = (bits(seed, place) as usize, &*FACTORS);
    radii[bits % LEVELS] * cosines[bits / LEVELS % LEVELS]
}

impl Transform for Noise {
    built_in!("noise", AnyLazy);

    fn check(&self) -> Result {
        let deviation = self.deviation;
        ensure!(
            deviation.is_finite() && deviation >= 0.0,
            InvalidArgument,
            "noise cannot have a deviation of {deviation}"
        );
        Ok(())
    }

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        check_not_classes(&inputs[0], "noise").map(|()| unmarked(&inputs[0]))
    }

    fn run(&self, input: Input<'_, AnyLazy>, Output(output, _): Output<'_, AnyLazy>) -> Result {
        let (block, dtype) = (&input.0[0], output.dtype());
        let (last, outer) = block
            .area
            .split_last()
            .map_or((crate::array::Run::whole(1), &[][..]), |(last, outer)| (*last, outer));
        let (mut line, mut start) = (vec![0.0_f64; last.len], 0);
        for_each_index(&output.shape[..outer.len()], |index| {
            let places = index.iter().zip(outer).zip(&block.info.shape[outer.len().min(1)..]);
            let first =
                places.fold(0, |flat, ((&at, run), next_len)| (flat + run.at(at)) * next_len);
            let bytes = start * dtype.size()..(start + last.len) * dtype.size();
            f64::load(dtype, &block.values.bytes()[bytes.clone()], &mut line);
            for (at, value) in line
                .iter_mut()
                .enumerate()
                .filter(|(at, _)| block.flags().is_none_or(|flags| flags[start + at] != 0))
            {
                *value +=
                    self.deviation * f64::from(normal(self.seed, (first + last.at(at)) as u64));
            }
            store_nearest(&mut line, dtype, &mut output.bytes[bytes]);
            start += last.len;
            Ok(())
        })
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
