//! Which rows an epoch holds, in which order, and which of them fall to this process.

mod by_chunk;
mod place;
mod sampling;
mod survey;

pub use sampling::Strata;
pub use survey::Survey;

use super::Rng;
use std::ops::Range;
use std::sync::Arc;

/// How many batches' rows are sorted by length together. More means less padding and less mixing.
const BATCHES_IN_A_BUCKET: usize = 64;

/// What happens when the rows do not divide evenly among the ranks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Uneven {
    /// The first ranks get one row more. No row is repeated or lost.
    #[default]
    Keep,
    /// The last rows of the epoch's order are left out.
    Drop,
    /// The first rows of the epoch's order are used again; see [`Draw::is_repeat`].
    Repeat,
}

/// One row of a batch; see [`Batches::with_draws`](super::Batches::with_draws).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Draw {
    pub(super) row: u32,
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
    pub rank: usize,
    pub ranks: usize,
    pub uneven: Uneven,
}

/// This rank's rows in one epoch.
pub struct Schedule {
    rows: Vec<u32>,
    /// How many of them are not repeats, which come last.
    fresh: usize,
    batch_size: usize,
}

impl Schedule {
    pub fn batch(&self, number: usize) -> Vec<Draw> {
        let start = number * self.batch_size;
        let places = start..self.rows.len().min(start.saturating_add(self.batch_size));
        places.map(|at| Draw { row: self.rows[at], repeat: at >= self.fresh }).collect()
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
            rank: 0,
            ranks: 1,
            uneven: Uneven::Keep,
        }
    }

    pub fn batch_count(&self) -> usize {
        match self.drop_last {
            true => self.share() / self.batch_size,
            false => self.share().div_ceil(self.batch_size),
        }
    }

    /// `survey` is that of the chunk-aware shuffle, if this is one.
    pub fn schedule(&self, epoch: u64, survey: Option<&Survey>) -> Schedule {
        let rng = |purpose| Rng::new(self.seed, epoch, purpose, &[]);
        let own_rng =
            |purpose| Rng::new(self.seed, epoch, purpose, &(self.rank as u64).to_le_bytes());
        let (total, run) = (self.total(), self.run());
        let sampled = self.strata.is_some() || self.draws.is_some();
        let mut all = match &self.strata {
            Some(strata) => strata.draw(total, &mut rng("draw")),
            None if sampled => Strata::runs([(self.rows, 1.0)]).draw(total, &mut rng("draw")),
            None => (0..self.rows as u32).collect(),
        };
        match survey {
            Some(survey) => survey.sort(&mut all, &mut rng("sweep")),
            None if sampled || self.shuffle != Shuffle::None => rng("shuffle").shuffle(&mut all),
            None => {}
        }
        let repeat =
            (run.len() < self.share()).then(|| all[(run.len() * self.ranks + self.rank) % total]);
        let mut rows = match survey {
            Some(survey) => survey.mix(&all[run.clone()], &mut own_rng("mix")),
            None if self.ranks == 1 => all,
            None => all.into_iter().skip(self.rank).step_by(self.ranks).take(run.len()).collect(),
        };
        rows.extend(repeat);
        rows.shrink_to_fit();
        if let Some(lengths) = &self.lengths {
            // A short last batch, or one with a repeat, stays as it is: what `drop_last` leaves
            // out must not be the longest rows.
            let whole = run.len() / self.batch_size * self.batch_size;
            bucket(&mut rows[..whole], lengths, self.batch_size, &mut own_rng("bucket"));
        }
        Schedule { rows, fresh: run.len(), batch_size: self.batch_size }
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

/// Regroups whole batches so that each holds rows of like length.
fn bucket(rows: &mut [u32], lengths: &[f64], batch_size: usize, rng: &mut Rng) {
    for pool in rows.chunks_mut(batch_size.saturating_mul(BATCHES_IN_A_BUCKET)) {
        let mut sorted = pool.to_vec();
        sorted.sort_by(|&a, &b| lengths[a as usize].total_cmp(&lengths[b as usize]));
        let mut batches: Vec<_> = sorted.chunks(batch_size).collect();
        rng.shuffle(&mut batches);
        pool.copy_from_slice(&batches.concat());
    }
}
