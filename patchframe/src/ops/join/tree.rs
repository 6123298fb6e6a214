//! Finds the rows whose values all lie at or below a set of limits.
//!
//! A box is the point (starts, reversed stops), so this answers overlap in any number of
//! dimensions. The tree splits on each value in turn, ends as well as starts, which keeps a search
//! short however long some intervals are. Its leaves are large and answer with bit sets.

use super::bounds::Bound;
use crate::array::vector::widely;

/// The most rows in a leaf.
const LEAF: usize = 64 * WORDS;
const WORDS: usize = 32;
/// How many more rows each bit set of a leaf holds than the one before.
const STEP: usize = 32;

pub struct Tree {
    /// The least and the greatest of each value.
    ranges: Vec<(i64, i64)>,
    len: usize,
    node: Node,
}

enum Node {
    Halves(Box<[Tree; 2]>),
    Leaf(Leaf),
}

impl Tree {
    /// There is at least one row and one bound.
    pub fn new(bounds: &[Bound], rows: &[u32]) -> Self {
        Self::split(bounds, &mut rows.to_vec(), 0)
    }

    fn split(bounds: &[Bound], rows: &mut [u32], turn: usize) -> Self {
        let range = |bound: &Bound| {
            let values = rows.iter().map(|&row| bound.value(row));
            values.fold((i64::MAX, i64::MIN), |(low, high), at| (low.min(at), high.max(at)))
        };
        let (ranges, len): (Vec<_>, _) = (bounds.iter().map(range).collect(), rows.len());
        if len <= LEAF {
            rows.sort_unstable();
            return Self { ranges, len, node: Node::Leaf(Leaf::new(bounds, rows)) };
        }
        let mut turns = (turn..turn + bounds.len()).map(|turn| turn % bounds.len());
        let turn = turns.find(|&turn| ranges[turn].0 < ranges[turn].1).unwrap_or(0);
        rows.select_nth_unstable_by_key(len / 2, |&row| bounds[turn].value(row));
        let (low, high) = rows.split_at_mut(len / 2);
        let half = |rows| Self::split(bounds, rows, turn + 1);
        let halves = rayon::join(|| half(low), || half(high));
        Self { ranges, len, node: Node::Halves(Box::new(halves.into())) }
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
            Node::Leaf(leaf) => widely(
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

struct Leaf {
    /// In order, so that bits read from low to high give rows in order.
    rows: Vec<u32>,
    /// All the values of each row in turn.
    values: Vec<i64>,
    ladders: Vec<Ladder>,
}

/// The rows of a leaf sorted by one value, as ever larger sets of the lowest.
struct Ladder {
    /// The least value that each set adds.
    rungs: Vec<i64>,
    sets: Vec<u64>,
}

impl Leaf {
    fn new(bounds: &[Bound], rows: &[u32]) -> Self {
        let values_of = |&row: &u32| bounds.iter().map(move |bound| bound.value(row));
        let ladder = |bound: &Bound| {
            let mut sorted: Vec<_> = rows.iter().map(|&row| bound.value(row)).zip(0..).collect();
            sorted.sort_unstable_by_key(|&(value, _): &(i64, usize)| value);
            let mut set = vec![0_u64; rows.len().div_ceil(64)];
            let mut sets = Vec::with_capacity(set.len() * rows.len().div_ceil(STEP));
            for added in sorted.chunks(STEP) {
                added.iter().for_each(|&(_, bit)| set[bit / 64] |= 1 << (bit % 64));
                sets.extend_from_slice(&set);
            }
            Ladder { rungs: sorted.iter().step_by(STEP).map(|entry| entry.0).collect(), sets }
        };
        Self {
            rows: rows.to_vec(),
            values: rows.iter().flat_map(values_of).collect(),
            ladders: bounds.iter().map(ladder).collect(),
        }
    }

    /// Each limit is at least the least of its value.
    #[inline(always)]
    fn collect(&self, limits: &[i64], full: usize, found: &mut Vec<u32>) {
        let words = self.rows.len().div_ceil(64);
        let mut likely = [u64::MAX; WORDS];
        for (Ladder { rungs, sets }, &limit) in self.ladders.iter().zip(limits) {
            let rung = rungs.partition_point(|&least| least <= limit) - 1;
            likely
                .iter_mut()
                .zip(&sets[rung * words..][..words])
                .for_each(|(all, set)| *all &= set);
        }
        let mut busy =
            likely[..words].iter().rfold(0, |busy, &word| busy << 1 | u32::from(word != 0));
        // One loop with no branch inside, as the number of bits in a word cannot be predicted.
        while busy != 0 && found.len() < full {
            let word = busy.trailing_zeros() as usize;
            let bit = word * 64 + likely[word].trailing_zeros() as usize;
            likely[word] &= likely[word] - 1;
            busy ^= u32::from(likely[word] == 0) << word;
            let values = self.values[bit * limits.len()..].iter().zip(limits);
            let within = values.fold(true, |within, (value, limit)| within & (value <= limit));
            found.push(self.rows[bit]);
            found.truncate(found.len() - usize::from(!within));
        }
    }
}
