//! Which elements of an array are meant, once every unit and bound is settled.

use crate::error::Result;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// A length, an index or a stride for each dimension, outermost first.
pub type Shape = SmallVec<[usize; 4]>;

/// A [`Run`] for each dimension: a box of elements.
pub type Runs = SmallVec<[Run; 4]>;

/// `len` positions along one dimension, `step` apart from `start`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Run {
    pub start: usize,
    pub len: usize,
    pub step: usize,
}

impl Run {
    pub fn whole(len: usize) -> Self {
        Self { start: 0, len, step: 1 }
    }

    /// The position of element `index`.
    pub fn at(self, index: usize) -> usize {
        self.start + index * self.step
    }

    /// From the first position to just past the last.
    pub fn bounds(self) -> Range<usize> {
        self.start..self.len.checked_sub(1).map_or(self.start, |last| self.at(last) + 1)
    }

    /// The elements whose positions lie in `block`: their indexes in this run, and their
    /// positions counted from the start of the block.
    pub fn within(self, block: Range<usize>) -> Option<(Range<usize>, Run)> {
        let before = |at: usize| at.saturating_sub(self.start).div_ceil(self.step).min(self.len);
        let (first, end) = (before(block.start), before(block.end));
        (first < end).then(|| {
            (first..end, Run { start: self.at(first) - block.start, len: end - first, ..self })
        })
    }

    /// The numbers of the blocks of `size` positions that hold an element of this run.
    pub fn blocks(self, size: usize) -> impl Iterator<Item = usize> {
        let first = (self.len > 0).then(|| self.start / size);
        std::iter::successors(first, move |block| {
            let next = ((block + 1) * size - self.start).div_ceil(self.step);
            (next < self.len).then(|| self.at(next) / size)
        })
    }
}

impl From<Range<usize>> for Run {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, len: range.len(), step: 1 }
    }
}

/// Calls `visit` with every index of `shape`, in C order. A shape of no dimensions has one.
pub fn for_each_index(shape: &[usize], mut visit: impl FnMut(&[usize]) -> Result) -> Result {
    if shape.contains(&0) {
        return Ok(());
    }
    let mut index: Shape = smallvec![0; shape.len()];
    loop {
        visit(&index)?;
        let Some(axis) = (0..shape.len()).rfind(|&axis| index[axis] + 1 < shape[axis]) else {
            return Ok(());
        };
        index[axis] += 1;
        index[axis + 1..].fill(0);
    }
}

/// Calls `visit` for each block of the shape `unit` that holds a part of `region`, with the block's
/// place in the grid, that part in the block's coordinates, and that part in the region's.
pub fn for_each_block(
    region: &[Run],
    unit: &[usize],
    mut visit: impl FnMut(&[usize], Runs, SmallVec<[Range<usize>; 4]>) -> Result,
) -> Result {
    let touched: SmallVec<[Shape; 4]> =
        region.iter().zip(unit).map(|(run, &size)| run.blocks(size).collect()).collect();
    let counts: Shape = touched.iter().map(|blocks| blocks.len()).collect();
    for_each_index(&counts, |index| {
        let position: Shape = touched.iter().zip(index).map(|(blocks, &at)| blocks[at]).collect();
        let (place, inside) = (region.iter().zip(&position).zip(unit))
            .map(|((run, at), &size)| run.within(at * size..(at * size).saturating_add(size)))
            .map(|part| part.expect("the run touches this block"))
            .unzip();
        visit(&position, inside, place)
    })
}

/// `3×256×256`
pub fn describe_shape(shape: &[usize]) -> String {
    match shape {
        [] => "scalar".into(),
        _ => shape.iter().map(usize::to_string).collect::<Vec<_>>().join("×"),
    }
}
