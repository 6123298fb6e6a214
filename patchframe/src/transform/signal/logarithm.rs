//! The logarithm of powers, above a floor.

use super::shared::measure;
use crate::array::vector::vectorized;
use crate::array::{DType, Fill, Working};
use crate::error::{Result, ensure};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo, Reducer};
use crate::transform::affine::altered;
use crate::transform::definition::check_not_classes;
use crate::transform::lines::check_fits_single;
use crate::transform::{Along, Input, Needs, Output, Transform};
use bytemuck::{cast_slice, cast_slice_mut};
use serde::{Deserialize, Serialize};
use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG10_E};

/// `ln(power) * factor + offset`.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Logarithm {
    /// No power counts as less than this.
    pub least: f32,
    /// Nor as less than this share of the greatest in view.
    pub share_of_peak: f32,
    pub factor: f32,
    pub offset: f32,
}

impl Logarithm {
    pub const DECIBELS: Self =
        Self { least: 1e-10, share_of_peak: 0.0, factor: 10.0 * LOG10_E, offset: 0.0 };
}

/// Of a positive, normal number, to the last bit or two. Unlike `f32::ln`, it runs on vectors.
#[inline(always)]
fn ln(number: f32) -> f32 {
    // A power of two, and a rest between the roots of a half and of two.
    let exponent = (number.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32) >> 23;
    let rest = f32::from_bits(number.to_bits().wrapping_sub((exponent << 23) as u32));
    let ratio = (rest - 1.0) / (rest + 1.0);
    let square = ratio * ratio;
    let series = 2.0
        + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0 + square * (2.0 / 9.0))));
    exponent as f32 * LN_2 + ratio * series
}

impl Transform for Logarithm {
    built_in!("logarithm", (AnyLazy, AnyLazy));
    const HABITS: Habits = Habits::MEASURING;

    fn check(&self) -> Result {
        ensure!(
            self.least >= f32::MIN_POSITIVE,
            InvalidArgument,
            "the floor of a logarithm must be positive"
        );
        Ok(())
    }

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        check_not_classes(&inputs[0], "decibels").map(|()| altered(&inputs[0], DType::F32))
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        needs.skip(1);
        Ok(())
    }

    /// Padding is as silence would be.
    fn fill(&self, _: &[Option<Fill>]) -> Option<Fill> {
        Some((ln(self.least) * self.factor + self.offset).into())
    }

    fn run(&self, input: Input<'_, Self::Input>, output: Output<'_, AnyLazy>) -> Result {
        let (block, Self { least, share_of_peak, factor, offset }) = (&input.0[0], *self);
        let peak = if share_of_peak > 0.0 {
            *output.once(|| measure(block, &input.0[1], Reducer::Max))?
        } else {
            0.0
        };
        let (floor, results) =
            (least.max(peak as f32 * share_of_peak), cast_slice_mut::<_, f32>(output.0.bytes));
        check_fits_single(block)?;
        let converted = (block.info.dtype != DType::F32).then(|| {
            f32::load(block.info.dtype, block.values.bytes(), results);
            results.to_vec()
        });
        let pairs = results
            .iter_mut()
            .zip(converted.as_deref().unwrap_or_else(|| cast_slice(block.values.bytes())));
        vectorized(
            #[inline(always)]
            || {
                pairs.for_each(|(result, &power)| {
                    *result = ln(if power > floor { power } else { floor }) * factor + offset
                })
            },
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_logarithm_is_that_of_the_standard_library() {
        for number in
            (f32::MIN_POSITIVE.to_bits()..f32::MAX.to_bits()).step_by(10_007).map(f32::from_bits)
        {
            assert!(
                (super::ln(number) - number.ln()).abs() <= 3e-7 * number.ln().abs().max(1.0),
                "{number}"
            );
        }
    }
}
