//! Rows along a curve that keeps neighbours in two fields close.

use crate::dataset::{Index, IndexKeys, Lookup};
use crate::error::Result;
use crate::util::parallel;
use std::ops::{Range, RangeInclusive};

/// The grid has 2¹⁶ cells along each field.
const LEVELS: u32 = 16;
/// So few rows are quicker to test than to search further.
const LEAF_ROWS: usize = 16;

/// An [`Index`] of two fields that finds the rows in a box, such as one of longitude and latitude.
#[derive(Clone, Debug, Default)]
pub struct ZOrder {
    /// The key at which each cell but the first begins. Cells hold about equal numbers of rows, so
    /// clusters and outliers do no harm.
    cuts: [Vec<u64>; 2],
    /// Each with its cell's place on the curve, in that order.
    rows: Vec<(u32, u32)>,
}

impl ZOrder {
    /// One to hand to [`indexed`](crate::Dataset::indexed).
    pub fn new() -> Self {
        Self::default()
    }

    fn cell(&self, field: usize, key: u64) -> u32 {
        self.cuts[field].partition_point(|&cut| cut <= key) as u32
    }
}

fn interleaved([x, y]: [u32; 2]) -> u32 {
    (0..LEVELS).map(|bit| ((x >> bit & 1) | (y >> bit & 1) << 1) << (2 * bit)).sum()
}

/// Adds those of `rows`, which fill the square of 2^`level` cells at `corner`, that may be `wanted`.
fn search(
    rows: &[(u32, u32)],
    (corner, level): ([u32; 2], u32),
    wanted: [(u32, u32); 2],
    found: &mut Vec<Range<usize>>,
) {
    let sides = [0, 1].map(|at| (corner[at], corner[at] + (1 << level) - 1, wanted[at]));
    if sides.iter().any(|&(first, last, (least, most))| last < least || most < first) {
        return;
    }
    let is_inside =
        sides.iter().all(|&(first, last, (least, most))| least <= first && last <= most);
    if is_inside || rows.len() <= LEAF_ROWS {
        return found.extend(rows.iter().map(|&(_, row)| super::single(row)));
    }
    let (half, mut rest) = (1 << (level - 1), rows);
    for [x, y] in [[half, half], [0, half], [half, 0], [0, 0]] {
        let corner = [corner[0] + x, corner[1] + y];
        let first = interleaved(corner);
        let (before, quarter) = rest.split_at(rest.partition_point(|&(place, _)| place < first));
        search(quarter, (corner, level - 1), wanted, found);
        rest = before;
    }
}

impl Index for ZOrder {
    fn lookup(&self) -> Lookup {
        Lookup::Range
    }

    fn build(&mut self, fields: &[IndexKeys]) -> Result {
        let fields: &[_; 2] = super::exactly("ZOrder", fields)?;
        self.cuts = fields.each_ref().map(|keys| {
            let mut keys: Vec<_> = keys.iter().map(|(_, key)| key).collect();
            parallel::sort_unstable(&mut keys);
            let cuts = (1..1 << LEVELS).map(|cell: u64| (cell * keys.len() as u64) >> LEVELS);
            cuts.filter_map(|at| keys.get(at as usize).copied()).collect()
        });
        // A row with no key goes in the first cell, where a field that is left free finds it.
        let cell = |at: usize, row| fields[at].get(row).map_or(0, |key| self.cell(at, key));
        let place = |row| (interleaved([cell(0, row), cell(1, row)]), row as u32);
        self.rows = parallel::map_rows(fields[0].rows(), |row| Result::<_>::Ok(place(row)))?;
        parallel::sort_unstable(&mut self.rows);
        Ok(())
    }

    fn find(&self, wanted: &[RangeInclusive<u64>]) -> Vec<Range<usize>> {
        let ([x, y], mut found) = (wanted, Vec::new()) else { return Vec::new() };
        let cells = |at, keys: &RangeInclusive<u64>| match *keys.start() {
            0 => (0, self.cell(at, *keys.end())),
            start => (self.cell(at, start), self.cell(at, *keys.end())),
        };
        search(&self.rows, ([0, 0], LEVELS), [cells(0, x), cells(1, y)], &mut found);
        found
    }
}
