//! One number from each line along a dimension.

use super::definition::{check_not_classes, check_real};
use super::rearrange::without;
use super::{Along, Input, Output, Reducer, Transform, affine};
use crate::array::{DType, Working};
use crate::error::{Result, ensure};
use crate::source::validity::flags;
use crate::source::{AnyLazy, ArrayInfo, Role};
use ndarray::Axis;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reduce {
    pub dim: Cow<'static, str>,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Number(Reducer),
    PlaceOfMax,
}

/// Refuses to mix bands that differ in scale.
pub fn check_bands_alike(input: &ArrayInfo, dim: &str) -> Result {
    let coding = &input.meaning().coding;
    let are_alike =
        [&coding.scales, &coding.offsets].iter().all(|all| all.iter().all(|it| *it == all[0]));
    ensure!(
        are_alike || input.band_axis() != input.axis(dim),
        Conflict,
        "the scales or offsets differ along `{dim}`, so the stored values cannot be mixed; take `scaled()` first"
    );
    Ok(())
}

impl Transform for Reduce {
    built_in!("reduce_along", AnyLazy);

    fn along(&self, dim: &str) -> Along {
        if dim == self.dim { Along::Whole } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let input = &inputs[0];
        check_real(input, self.label())?;
        check_bands_alike(input, &self.dim)?;
        let mut info = match self.outcome {
            Outcome::Number(_) => check_not_classes(input, self.label())
                .map(|()| affine::altered(input, input.dtype.float()))?,
            Outcome::PlaceOfMax => input.computed(DType::I64),
        };
        if let Outcome::PlaceOfMax = self.outcome {
            info.meaning_mut().role = Role::Classes;
        }
        without(&info, &self.dim)
    }

    fn run(&self, input: Input<'_, AnyLazy>, Output(output, _): Output<'_, AnyLazy>) -> Result {
        let (block, axis) = (&input.0[0], Axis(input.info().dim(&self.dim)?));
        let numbers = block.values.to_floats_or_nan(block.flags())?;
        let (mut results, mut line, mut mask) = (Vec::new(), Vec::new(), None);
        for lane in numbers.lanes(axis) {
            line.clear();
            line.extend(lane.iter().filter(|it| !it.is_nan()));
            if line.is_empty() {
                flags(&mut mask, &output.shape)?.bytes_mut()[results.len()] = 0;
            }
            results.push(match self.outcome {
                Outcome::Number(how) => how.of(&mut line),
                Outcome::PlaceOfMax => {
                    let most = Reducer::Max.of(&mut line);
                    lane.iter().position(|it| *it == most).unwrap_or(0) as f64
                }
            });
        }
        f64::store(&results, output.dtype(), output.bytes);
        *output.valid = Some(mask);
        Ok(())
    }

    fn label(&self) -> &'static str {
        if let Outcome::PlaceOfMax = self.outcome { "arg_max" } else { "reduce_along" }
    }
}
