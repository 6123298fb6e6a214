//! Plays the view faster or slower, at the same rate.

use super::resample::Blocks;
use super::shared::along_time;
use crate::array::Fill;
use crate::dims::{Dimension, Frequency, Rate, Time};
use crate::error::Result;
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::gather::gather;
use crate::transform::{Along, Input, Needs, Output, Transform};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Speed {
    pub percent: u64,
}

impl Speed {
    /// `None` for frames and classes, of which the nearest is taken.
    fn blocks(&self, input: &ArrayInfo) -> Result<Option<Blocks>> {
        let is_signal = input.holds_quantities() && input.axis(Frequency::NAME).is_none();
        is_signal.then(|| Blocks::of(Rate::new(self.percent, 100)?)).transpose()
    }

    fn nearest(&self, at: usize, len: usize) -> usize {
        ((2 * at + 1) * self.percent as usize / 200).min(len - 1)
    }
}

impl Transform for Speed {
    built_in!("speed", AnyLazy);

    fn along(&self, dim: &str) -> Along {
        along_time(dim, Along::Mapped)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let (input, ratio) = (&inputs[0], Rate::new(self.percent, 100)?);
        let len = (input.length(Time::NAME)? as f64 / ratio.to_f64()).round() as usize;
        // The clock is the old one, so events move against it.
        let info = ArrayInfo {
            scales: input.scales.clone(),
            ..input.moved_along(Time::NAME, 0, (100, self.percent), len)?
        };
        if self.blocks(input)?.is_some() {
            return Ok(crate::transform::validity::unmarked(&info));
        }
        let is_unsaid = !input.holds_classes() && !input.holds_quantities();
        crate::error::ensure!(
            !is_unsaid,
            InvalidArgument,
            "the values may be classes, which must not be interpolated; say `classes()` of a target, or `quantities()` of a signal"
        );
        Ok(info)
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        if let Some(blocks) = self.blocks(&needs.inputs()[0])? {
            return blocks.needs(needs);
        }
        let (wanted, len) = (needs.wanted(Time::NAME)?, needs.inputs()[0].length(Time::NAME)?);
        needs.read(
            0,
            Time::NAME,
            self.nearest(wanted.start, len) as i64..self.nearest(wanted.end - 1, len) as i64 + 1,
        )
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        if let Some(blocks) = self.blocks(input.info())? {
            return blocks.run(input, output);
        }
        let (info, held) = (input.info(), input.range(Time::NAME)?);
        let (time, len) = (info.dim(Time::NAME)?, info.length(Time::NAME)?);
        let picks = output.range(Time::NAME)?.map(|at| Some(self.nearest(at, len) - held.start));
        gather(&input.0[0], &[(time, picks.collect())], None, &mut output.0)
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }

    fn is_identity(&self, _: &[ArrayInfo], _: &ArrayInfo) -> bool {
        self.percent == 100
    }
}
