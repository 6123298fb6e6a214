//! Normalises by the mean and the spread of the view itself.

use super::affine::{self, Line};
use super::definition::check_not_classes;
use super::lines::single;
use super::{Along, Input, Needs, Output, Transform};
use crate::error::Result;
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo, Spread};
use ndarray::{ArrayD, Axis};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Its second input is its first with the view kept, which is what is measured. So the result
/// keeps the item's coordinates, and a part of it is that part of the whole.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Standardize {
    pub each: Option<Cow<'static, str>>,
}

impl Transform for Standardize {
    built_in!("standardize", (AnyLazy, AnyLazy));
    const HABITS: Habits = Habits::MEASURING;

    fn along(&self, dim: &str) -> Along {
        if self.each.as_deref() == Some(dim) { Along::Whole } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        check_not_classes(&inputs[0], "standardize")?;
        self.each
            .iter()
            .try_for_each(|dim| inputs.iter().try_for_each(|it| it.dim(dim).map(drop)))?;
        let mut info = affine::altered(&inputs[0], single(inputs[0].dtype));
        // Scales and offsets cancel, if the bands that are measured together share them.
        let coding = &mut info.meaning_mut().coding;
        if self.each.is_some() || coding.scales.len().max(coding.offsets.len()) <= 1 {
            (coding.scales, coding.offsets) = Default::default();
        }
        Ok(info)
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        needs.skip(1);
        Ok(())
    }

    fn run(&self, input: Input<'_, Self::Input>, mut output: Output<'_, AnyLazy>) -> Result {
        let (block, view) = (&input.0[0], input.0[1].cell);
        let axis = self.each.as_deref().and_then(|dim| block.info.axis(dim));
        let lines: &Vec<Line> = output.once(|| {
            let mut spreads =
                vec![Spread::default(); axis.map_or(1, |axis| block.info.shape[axis])];
            let mut add = |first: usize, piece: ArrayD<f64>| match axis {
                None => spreads[0].add(piece.iter().copied()),
                Some(axis) => {
                    let lanes = spreads.iter_mut().skip(first).zip(piece.axis_iter(Axis(axis)));
                    lanes.for_each(|(spread, lane)| spread.add(lane.iter().copied()));
                }
            };
            let resolved = view.resolve()?;
            if resolved.shape[..] == *block.values.shape() && !resolved.is_padded() {
                add(0, block.values.to_floats_or_nan(block.flags())?);
            } else {
                let start =
                    |first: &[usize]| axis.map_or(0, |axis| first[axis] + resolved.lead[axis]);
                view.for_each_piece(&mut |first, piece| add(start(first), piece))?;
            }
            let line = |spread: &Spread| {
                // What rounding leaves of a constant is no spread.
                let is_constant =
                    spread.count == 0.0 || spread.deviation() <= spread.mean.abs() * 1e-12;
                Line {
                    mean: spread.mean,
                    factor: if is_constant { 0.0 } else { spread.deviation().recip() },
                    offset: 0.0,
                }
            };
            Ok(spreads.iter().map(line).collect())
        })?;
        affine::apply(block, axis, lines, 0.0, &mut output.0)
    }
}
