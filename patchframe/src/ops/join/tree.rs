//! Finds the rows whose values all lie at or below a set of limits.
//!
//! A box is the point (starts, reversed stops), so this answers overlap in any number of
//! dimensions. The tree splits on each value in turn, ends as well as starts, which keeps a search
//! short however long some intervals are. Its leaves are large and answer with bit sets.

use super::bounds::Bound;
use super::leaf::{LEAF, Leaf, range};
use crate::array::vector::vectorized;
use crate::util::parallel;

pub struct Tree {
    /// The least and the greatest of each value.
    ranges: Vec<(i64, i64)>,
    len: usize,
    node: Node,
}

enum Node {
    Halves(Vec<Tree>),
    Leaf(Leaf),
}

impl Tree {
    /// There is at least one row and one bound.
    pub fn new(bounds: &[Bound], rows: &[u32]) -> Self {
        Self::split(bounds, &mut rows.to_vec(), 0)
    }

    fn split(bounds: &[Bound], rows: &mut [u32], turn: usize) -> Self {
        let len = rows.len();
        if len <= LEAF {
            rows.sort_unstable();
            let column = |bound: &Bound| rows.iter().map(|&row| bound.value(row)).collect();
            let columns: Vec<Vec<_>> = bounds.iter().map(column).collect();
            let ranges = columns.iter().map(|values| range(values.iter().copied())).collect();
            return Self { ranges, len, node: Node::Leaf(Leaf::new(rows, &columns)) };
        }
        let range = |bound: &Bound| range(rows.iter().map(|&row| bound.value(row)));
        let ranges: Vec<_> = bounds.iter().map(range).collect();
        let mut turns = (turn..turn + bounds.len()).map(|turn| turn % bounds.len());
        let turn = turns.find(|&turn| ranges[turn].0 < ranges[turn].1).unwrap_or(0);
        rows.select_nth_unstable_by_key(len / 2, |&row| bounds[turn].value(row));
        let (low, high) = rows.split_at_mut(len / 2);
        let halves = parallel::map([low, high], |rows| Self::split(bounds, rows, turn + 1));
        Self { ranges, len, node: Node::Halves(halves) }
    }

    /// Appends the rows within `limits`, in order. It may stop once it has appended `enough`.
    #[inline]
    pub fn find(&self, limits: &[i64], enough: usize, found: &mut Vec<u32>) {
        let before = found.len();
        self.collect(limits, before.saturating_add(enough), found);
        if let Node::Halves(_) = self.node {
            found[before..].sort();
        }
    }

    fn collect(&self, limits: &[i64], full: usize, found: &mut Vec<u32>) {
        match &self.node {
            _ if found.len() >= full || self.misses(limits) => {}
            Node::Halves(halves) => {
                halves.iter().for_each(|half| half.collect(limits, full, found))
            }
            Node::Leaf(leaf) => vectorized(
                #[inline(always)]
                || leaf.collect(limits, full, found),
            ),
        }
    }

    /// How many rows are within `limits`.
    pub fn count(&self, limits: &[i64], scratch: &mut Vec<u32>) -> usize {
        match &self.node {
            _ if self.misses(limits) => 0,
            _ if self.ranges.iter().zip(limits).all(|(range, &limit)| range.1 <= limit) => self.len,
            Node::Halves(halves) => halves.iter().map(|half| half.count(limits, scratch)).sum(),
            Node::Leaf(leaf) => {
                scratch.clear();
                leaf.collect(limits, usize::MAX, scratch);
                scratch.len()
            }
        }
    }

    fn misses(&self, limits: &[i64]) -> bool {
        self.ranges.iter().zip(limits).any(|(range, &limit)| range.0 > limit)
    }
}
