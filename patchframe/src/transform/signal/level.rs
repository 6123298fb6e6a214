//! Scales the view to a given peak or mean power.

use super::shared::measure;
use crate::error::{Result, ensure};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo, Reducer};
use crate::transform::affine::{self, Line};
use crate::transform::definition::check_not_classes;
use crate::transform::lines::single;
use crate::transform::{Along, Input, Needs, Output, Transform};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Level {
    pub how: Reducer,
    pub level: f64,
}

impl Transform for Level {
    built_in!("scale_to", (AnyLazy, AnyLazy));
    const HABITS: Habits = Habits::MEASURING;

    fn check(&self) -> Result {
        let is_size = matches!(self.how, Reducer::Peak | Reducer::Rms | Reducer::Deviation);
        ensure!(
            is_size,
            InvalidArgument,
            "a level is measured by `Peak`, `Rms` or `Deviation`, not `{:?}`",
            self.how
        );
        ensure!(
            self.level.is_finite() && self.level > 0.0,
            InvalidArgument,
            "a level is a positive amplitude, unlike {}",
            self.level
        );
        Ok(())
    }

    fn along(&self, _: &str) -> Along {
        Along::Near(0)
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        check_not_classes(&inputs[0], "scale_to")
            .map(|()| affine::altered(&inputs[0], single(inputs[0].dtype)))
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        needs.skip(1);
        Ok(())
    }

    fn run(&self, input: Input<'_, Self::Input>, mut output: Output<'_, AnyLazy>) -> Result {
        let found = *output.once(|| measure(&input.0[0], &input.0[1], self.how))?;
        let factor = if found > 0.0 { self.level / found } else { 1.0 };
        affine::apply(
            &input.0[0],
            None,
            &[Line { mean: 0.0, factor, offset: 0.0 }],
            0.0,
            &mut output.0,
        )
    }
}
