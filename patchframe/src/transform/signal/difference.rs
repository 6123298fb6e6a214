//! Each sample, less a share of the one before it.

use super::shared::{along_time, changed, map_runs};
use crate::error::{Result, ensure};
use crate::source::{AnyLazy, ArrayInfo};
use crate::transform::{Along, Input, Output, Transform};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Difference {
    pub share: f64,
    /// Whether the first sample is taken to follow its like, and not silence.
    pub starts_level: bool,
}

impl Transform for Difference {
    built_in!("difference", AnyLazy);

    fn check(&self) -> Result {
        ensure!(
            (0.0..=1.0).contains(&self.share),
            InvalidArgument,
            "pre-emphasis is from 0 to 1, not {}",
            self.share
        );
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        along_time(dim, Along::Near(1))
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        changed(&inputs[0], "difference")
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        map_runs(&input.0[0], &mut output.0, |samples| {
            let mut earlier = samples.first().copied().filter(|_| self.starts_level).unwrap_or(0.0);
            samples.iter_mut().for_each(|sample| {
                *sample -= self.share * std::mem::replace(&mut earlier, *sample)
            });
        })
    }
}
