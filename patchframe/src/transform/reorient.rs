//! Flips and quarter turns.

use super::{Along, Input, Needs, Output, Transform};
use crate::array::vector::vectorized;
use crate::array::{AnyArray, Fill, ScratchArray, Target};
use crate::error::{Result, ensure};
use crate::source::derived::Habits;
use crate::source::{AnyLazy, ArrayInfo};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

type Name = Cow<'static, str>;

/// Swaps the positions along two dimensions, and then reverses some.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reorient {
    plane: Option<[Name; 2]>,
    swaps: bool,
    flips: Vec<Name>,
}

impl Reorient {
    pub fn flip(dim: &'static str) -> Self {
        Self { plane: None, swaps: false, flips: vec![dim.into()] }
    }

    pub fn turn([a, b]: [&'static str; 2], quarters: i32) -> Self {
        let flips = &[a, b][[0..0, 0..1, 0..2, 1..2][quarters.rem_euclid(4) as usize].clone()];
        let flips = flips.iter().copied().map(Into::into).collect();
        Self { plane: Some([a.into(), b.into()]), swaps: quarters % 2 != 0, flips }
    }

    fn swapped(&self) -> Option<&[Name; 2]> {
        self.plane.as_ref().filter(|_| self.swaps)
    }

    fn arrange(&self, info: &ArrayInfo, from: &AnyArray, to: &mut Target<'_>) -> Result {
        let mut between = None;
        if let Some([a, b]) = self.swapped() {
            let mut strided = from.strided();
            strided.strides.swap(info.dim(a)?, info.dim(b)?);
            between.insert(ScratchArray::new(to.shape(), to.dtype())?).target().copy_from(&strided);
        }
        let Some((last, earlier)) = self.flips.split_last() else {
            to.copy_from(&between.as_deref().unwrap_or(from).strided());
            return Ok(());
        };
        for dim in earlier {
            let mut next = ScratchArray::new(to.shape(), to.dtype())?;
            reverse(between.as_deref().unwrap_or(from), info.dim(dim)?, next.bytes_mut());
            between = Some(next);
        }
        reverse(between.as_deref().unwrap_or(from), info.dim(last)?, to.raw().0);
        Ok(())
    }
}

fn reverse(from: &AnyArray, axis: usize, to: &mut [u8]) {
    fn elements<T: Pod>(from: &[u8], len: usize, to: &mut [u8]) {
        let lines = cast_slice_mut::<_, T>(to)
            .chunks_exact_mut(len)
            .zip(cast_slice::<_, T>(from).chunks_exact(len));
        vectorized(
            #[inline(always)]
            || {
                for (to, from) in lines {
                    to.iter_mut().zip(from.iter().rev()).for_each(|(to, from)| *to = *from);
                }
            },
        );
    }
    let (len, size) = (from.shape()[axis], from.dtype().size());
    let slab = from.shape()[axis + 1..].iter().product::<usize>() * size;
    match (slab, size) {
        (1, 1) => elements::<u8>(from.bytes(), len, to),
        (2, 2) => elements::<u16>(from.bytes(), len, to),
        (4, 4) => elements::<u32>(from.bytes(), len, to),
        _ => {
            for (to, from) in
                to.chunks_exact_mut(len * slab).zip(from.bytes().chunks_exact(len * slab))
            {
                let pairs = to.chunks_exact_mut(slab).zip(from.rchunks_exact(slab));
                pairs.for_each(|(to, from)| to.copy_from_slice(from));
            }
        }
    }
}

impl Transform for Reorient {
    built_in!("reorient", AnyLazy);
    const HABITS: Habits = Habits::MOVING;

    fn check(&self) -> Result {
        let differ = self.plane.as_ref().is_none_or(|[a, b]| a != b);
        ensure!(differ, InvalidArgument, "a turn needs two different dimensions");
        Ok(())
    }

    fn along(&self, dim: &str) -> Along {
        let mut moved = self.plane.iter().flatten().chain(&self.flips);
        if moved.any(|own| own == dim) { Along::Mapped } else { Along::Near(0) }
    }

    fn info(&self, inputs: &[ArrayInfo]) -> Result<ArrayInfo> {
        let mut info = inputs[0].clone();
        self.plane.iter().flatten().try_for_each(|dim| info.dim(dim).map(drop))?;
        if let Some([a, b]) = self.swapped() {
            info = info.warped(
                [a, b],
                [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]],
                [info.length(b)?, info.length(a)?],
            )?;
        }
        self.flips.iter().try_fold(info, |info, dim| {
            let len = info.length(dim)?;
            info.moved_along(dim, len as i64, (-1, 1), len)
        })
    }

    fn needs(&self, needs: &mut Needs<'_>) -> Result {
        let (result, mut part) = (needs.result(), crate::array::Runs::from(needs.area));
        for dim in &self.flips {
            let axis = result.dim(dim)?;
            part[axis].start = result.shape[axis] - part[axis].bounds().end;
        }
        if let Some([a, b]) = self.swapped() {
            part.swap(result.dim(a)?, result.dim(b)?);
        }
        needs.parts[0] = part;
        Ok(())
    }

    fn run(&self, input: Input<'_, AnyLazy>, mut output: Output<'_, AnyLazy>) -> Result {
        output.0.rearrange(&input.0[0], |from, to| self.arrange(input.info(), from, to))
    }

    fn label(&self) -> &'static str {
        if self.plane.is_some() { "turn" } else { "flip" }
    }

    fn fill(&self, given: &[Option<Fill>]) -> Option<Fill> {
        given[0]
    }
}
