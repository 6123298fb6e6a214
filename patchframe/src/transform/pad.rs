//! Puts the view in a larger or a smaller frame.

use super::gather::{bounds, gather};
use super::{Along, Input, Needs, Output, Transform};
use crate::array::Fill;
use crate::error::{Result, ensure, error};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// What [`pad`](super::Steps::pad) adds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Border {
    /// Invalid elements, which hold the array's `fill`, or else zero.
    Fill,
    /// The nearest element, again and again.
    Edge,
    /// The elements mirrored about the outermost, which is not repeated.
    Reflect,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Around {
        before: usize,
        after: usize,
    },
    /// This many, with the view in their middle.
    Centred(usize),
    /// As many as the view has, which lies so much later in them.
    Shifted(i64),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pad {
    pub sides: Vec<(Cow<'static, str>, Extent)>,
    pub border: Border,
}

impl Extent {
    /// Where the frame begins in a view of `len`, and its length.
    fn frame(self, len: usize) -> Result<(i64, usize)> {
        let frame = match self {
            Self::Around { before, after } => before
                .checked_add(after)
                .and_then(|it| it.checked_add(len))
                .map(|total| (-(before as i128), total)),
            Self::Shifted(by) => Some((-i128::from(by).clamp(-(len as i128), len as i128), len)),
            Self::Centred(size) => {
                // Half an element is rounded to the even start, as torchvision does.
                let margin = len as i128 - size as i128;
                Some((margin / 2 + i128::from(margin % 4 == 3), size))
            }
        };
        let frame = frame.filter(|&(_, total)| i64::try_from(total).is_ok());
        frame
            .map(|(start, total)| (start as i64, total))
            .ok_or_else(|| error!(Limit, "the padded array is too long"))
    }
}

impl Pad {
    /// The element of a view of `len` that each of `wanted` holds.
    fn sources(
        &self,
        extent: Extent,
        len: usize,
        wanted: std::ops::Range<usize>,
    ) -> Result<impl Iterator<Item = Option<usize>>> {
        let (start, last, border) = (extent.frame(len)?.0, len as i64 - 1, self.border);
        Ok(wanted.map(move |at| {
            let at = start + at as i64;
            let source = match border {
                Border::Fill => Some(at).filter(|at| (0..=last).contains(at))?,
                Border::Edge => at.clamp(0, last),
                Border::Reflect => last - (at.rem_euclid((2 * last).max(1)) - last).abs(),
            };
            Some(source as usize)
        }))
    }
}

impl Transform for Pad {
    built_in!("pad", AnyLazy);
    const HABITS: Habits = Habits::MOVING;

    fn check(&self) -> Result {
        let axes: Vec<_> =
            self.sides.iter().map(|(dim, _)| crate::dims::Axis::samples(dim.clone())).collect();
        crate::dims::distinct_dims(&axes)
    }

    fn along(&self, dim: &str) -> Along {
        if self.sides.iter().any(|(own, _)| own == dim) { Along::Mapped } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        self.sides.iter().try_fold(inputs[0].clone(), |info, (dim, extent)| {
            let len = info.length(dim)?;
            ensure!(
                len > 0 || self.border == Border::Fill,
                Shape,
                "there is no element along `{dim}` to pad with"
            );
            let (start, total) = extent.frame(len)?;
            info.shifted(dim, start, total)
        })
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        for (dim, extent) in &self.sides {
            let sources =
                self.sources(*extent, needs.inputs()[0].length(dim)?, needs.wanted(dim)?)?;
            needs.read(0, dim, bounds(sources.flatten()))?;
        }
        Ok(())
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        let (info, mut picks) = (input.info(), Vec::new());
        for (dim, extent) in &self.sides {
            let (sources, held) =
                (self.sources(*extent, info.length(dim)?, output.range(dim)?)?, input.range(dim)?);
            picks.push((info.dim(dim)?, sources.map(|at| Some(at? - held.start)).collect()));
        }
        gather(&input.0[0], &picks, input.0[0].cell.padding.fill, &mut output.0)
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
