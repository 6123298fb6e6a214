//! Batches that hold as many rows as fit a budget, once all are padded to the longest.
//!
//! A step's size depends only on how many rows there are of each length, and not on their order.
//! So every epoch has as many steps.

use super::{Order, Steps, Uneven};
use crate::error::{Result, bail, ensure};
use std::ops::Range;

/// Of the number of rows that fit. With fewer, more rows count as equally long and are mixed, and
/// more of the budget goes unused: here under a sixteenth.
const SIGNIFICANT_BITS: u32 = 5;

/// The rows of all ranks in each step, as places among the rows from the longest to the shortest.
pub struct Packing {
    /// Those with a row for every rank.
    pub whole: Vec<Range<usize>>,
    /// The rows of a last step that has not. It may be empty.
    pub rest: Range<usize>,
}

impl Order {
    pub fn check_budget(&self) -> Result {
        let Some(budget) = self.budget else { return Ok(()) };
        let is_usable = budget > 0.0 && budget.is_finite();
        ensure!(is_usable, InvalidArgument, "a budget must be above 0 and finite, not {budget}");
        let Some(lengths) = &self.lengths else {
            bail!(InvalidArgument, "a budget needs each row's length; call `bucket_by` before it");
        };
        for (row, length) in lengths.iter().enumerate() {
            ensure!(
                (0.0..=budget).contains(length),
                InvalidArgument,
                "the row at position {row} has the length {length}, which is not from 0 to the \
                 budget of {budget}; filter it out, cut it, or raise the budget"
            );
        }
        Ok(())
    }

    /// How many rows like this one fit the budget.
    pub(super) fn fitting(&self, row: u32) -> u32 {
        let both = self.budget.zip(self.lengths.as_deref());
        let count =
            both.map_or(u32::MAX, |(budget, all)| (budget / all[row as usize].abs()) as u32);
        let dropped = (count.max(1).ilog2() + 1).saturating_sub(SIGNIFICANT_BITS);
        count.max(1) >> dropped << dropped
    }

    /// `fitting` is that of each row, in rising order.
    pub(super) fn pack(&self, fitting: &[u32]) -> Packing {
        let (mut whole, mut start) = (Vec::<Range<usize>>::new(), 0);
        while let Some(&count) = fitting.get(start) {
            let rows = self.batch_size.min(count as usize).saturating_mul(self.ranks);
            whole.push(start..start + rows.min(fitting.len() - start));
            start = whole[whole.len() - 1].end;
        }
        // What is left over shares with the step before it, so that no batch is tiny.
        if let [.., before, last] = &mut whole[..]
            && last.len() < before.len()
            && (before.len() + last.len()) / 2 >= self.ranks
        {
            let middle = before.start.midpoint(last.end);
            (before.end, last.start) = (middle, middle);
        }
        let rest = whole.pop_if(|last| last.len() < self.ranks);
        let is_kept = !self.drop_last && self.uneven != Uneven::Drop;
        Packing { whole, rest: rest.filter(|_| is_kept).unwrap_or(0..0) }
    }

    /// Where rows are drawn by chance, the first epoch's draws set the steps of all.
    pub(super) fn budgeted_steps(&self) -> Steps {
        let mut fitting = self.sampled(0);
        fitting.iter_mut().for_each(|row| *row = self.fitting(*row));
        fitting.sort_unstable();
        let Packing { whole, rest } = self.pack(&fitting);
        let own = |step: &Range<usize>| step.clone().skip(self.rank).step_by(self.ranks).len();
        let last = if self.uneven == Uneven::Repeat { rest.len().min(1) } else { own(&rest) };
        let rows = whole.iter().map(own).sum::<usize>() + last;
        Steps::spread(rows, whole.len() + usize::from(!rest.is_empty()))
    }
}

impl Steps {
    /// Batches of unequal size, as if they were equal.
    pub fn spread(rows: usize, count: usize) -> Self {
        Self { rows, count, batch_size: rows.div_ceil(count.max(1)) }
    }
}
