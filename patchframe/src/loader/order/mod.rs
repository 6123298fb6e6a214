//! Which rows an epoch holds, in which order, and which of them fall to this process.

mod bucket;
mod budget;
mod by_chunk;
mod chunk_map;
mod place;
mod sampling;
mod schedule;

pub use chunk_map::ChunkMap;
pub use sampling::Strata;
pub use schedule::Schedule;

use crate::error::{Result, bail, ensure};
use std::ops::Range;
use std::sync::Arc;

/// What happens when the rows do not divide evenly among the ranks. Each way, all ranks take the
/// same number of steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Uneven {
    /// The first ranks get one row more. No row is repeated or lost.
    ///
    /// Where that row makes one more batch, the other ranks split their last. With batches of one
    /// row, or fewer rows than ranks, they have none to split, and end with an empty batch.
    #[default]
    Keep,
    /// The last rows of the epoch's order are left out.
    Drop,
    /// Some rows are used again; see [`Draw::is_repeat`].
    Repeat,
}

/// One row of a batch; see [`Batches::with_draws`](super::Batches::with_draws).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Draw {
    pub(super) row: u32,
    /// Which draw of that row in this epoch, counted from 0 over all ranks.
    pub(super) number: u32,
    repeat: bool,
}

impl Draw {
    /// The row's position in the dataset. Mixed datasets are counted end to end.
    pub fn position(self) -> usize {
        self.row as usize
    }

    /// Whether [`Uneven::Repeat`] added it, so that a score should leave it out.
    pub fn is_repeat(self) -> bool {
        self.repeat
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    None,
    Full,
    ByChunk { budget: usize },
}

/// All that decides an epoch's batches, but for the chunks of its rows.
#[derive(Clone)]
pub struct Order {
    pub rows: usize,
    pub batch_size: usize,
    pub drop_last: bool,
    pub seed: u64,
    pub shuffle: Shuffle,
    pub strata: Option<Arc<Strata>>,
    pub draws: Option<usize>,
    pub lengths: Option<Arc<[f64]>>,
    /// The most that a batch's rows times its greatest length may be.
    pub budget: Option<f64>,
    pub rank: usize,
    pub ranks: usize,
    pub uneven: Uneven,
    /// Whether each rank buckets and counts its batches with no regard for the others, as in an
    /// epoch that a checkpoint of the first version resumes.
    pub ranks_apart: bool,
    /// If only a part of this rank's rows is wanted: its first place or, under a budget, its first
    /// step, and its batches.
    pub part: Option<(usize, Steps)>,
}

/// Consecutive rows, cut into a given number of batches.
#[derive(Clone, Copy)]
pub struct Steps {
    pub rows: usize,
    pub count: usize,
    pub batch_size: usize,
}

impl Steps {
    /// Batches are full, as long as that leaves a row for each that follows.
    pub fn rows_before(self, step: usize) -> usize {
        let latest = self.rows.saturating_sub(self.count - step).max(step.min(self.rows));
        step.saturating_mul(self.batch_size).min(latest)
    }
}

impl Order {
    pub fn new(rows: usize, batch_size: usize) -> Self {
        Self {
            rows,
            batch_size,
            drop_last: false,
            seed: 0,
            shuffle: Shuffle::None,
            strata: None,
            draws: None,
            lengths: None,
            budget: None,
            rank: 0,
            ranks: 1,
            uneven: Uneven::Keep,
            ranks_apart: false,
            part: None,
        }
    }

    /// `what` the strata were made of, for errors.
    pub fn draw_by(&mut self, strata: Strata, what: &str) -> Result {
        let only = "only one of `weighted`, `balanced` and `mix` can be used";
        ensure!(self.strata.is_none(), InvalidArgument, "{only}");
        self.one_for_each_row(strata.members.len(), what)?;
        strata.check(|row| format!("the row at position {row}"))?;
        self.strata = Some(Arc::new(strata));
        Ok(())
    }

    pub fn bucket_by(&mut self, lengths: Vec<f64>) -> Result {
        // NaN's sign differs between platforms, and would change the order.
        if let Some(row) = lengths.iter().position(|length| length.is_nan()) {
            bail!(InvalidArgument, "the length of the row at position {row} is NaN");
        }
        self.one_for_each_row(lengths.len(), "lengths")?;
        self.lengths = Some(lengths.into());
        self.check_budget()
    }

    fn one_for_each_row(&self, given: usize, what: &str) -> Result {
        let rows = self.rows;
        ensure!(given == rows, InvalidArgument, "{given} {what} are given for {rows} rows");
        Ok(())
    }

    /// This rank's batches, of which every rank has as many.
    pub fn steps(&self) -> Steps {
        if self.budget.is_some() {
            return self.part.map_or_else(|| self.budgeted_steps(), |(_, steps)| steps);
        }
        let (rows, batch_size) = (self.share(), self.batch_size);
        let (fewest, most) = match self.uneven == Uneven::Keep && !self.ranks_apart {
            true => (self.total() / self.ranks, self.total().div_ceil(self.ranks)),
            false => (rows, rows),
        };
        let count = if self.drop_last { fewest / batch_size } else { most.div_ceil(batch_size) };
        self.part.map_or(Steps { rows, count, batch_size }, |(_, steps)| steps)
    }

    /// The rows in an epoch, over all ranks.
    fn total(&self) -> usize {
        self.draws.unwrap_or(self.rows)
    }

    /// This rank's rows, repeats included.
    fn share(&self) -> usize {
        match self.uneven {
            Uneven::Repeat => self.total().div_ceil(self.ranks),
            Uneven::Keep | Uneven::Drop => self.run().len(),
        }
    }

    /// This rank's part of the epoch, if each rank takes one run of it.
    fn run(&self) -> Range<usize> {
        let spare = if self.uneven == Uneven::Drop { 0 } else { self.total() % self.ranks };
        let start = |rank: usize| self.total() / self.ranks * rank + rank.min(spare);
        start(self.rank)..start(self.rank + 1)
    }
}
