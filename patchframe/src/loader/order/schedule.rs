//! Draws an epoch's rows, and deals this rank its own.

use super::bucket::{bucket, bucket_for_ranks};
use super::{ChunkMap, Draw, Order, Shuffle, Steps, Strata, Uneven};
use crate::loader::Rng;

/// This rank's rows in one epoch.
pub struct Schedule {
    rows: Vec<u32>,
    /// Which draw of its row each is, over all ranks. Empty if no row is drawn twice.
    numbers: Vec<u32>,
    /// How many of them are not repeats, which come last.
    fresh: usize,
    steps: Steps,
    /// The place where the first batch begins.
    first: usize,
}

impl Schedule {
    pub fn batch(&self, step: usize) -> Vec<Draw> {
        let draw = |at: usize| Draw {
            row: self.rows[at],
            number: self.numbers.get(at).copied().unwrap_or(0),
            repeat: at >= self.fresh,
        };
        let start = |step| self.first + self.steps.rows_before(step);
        (start(step)..start(step + 1)).map(draw).collect()
    }
}

impl Order {
    /// `chunk_map` is that of the chunk-aware shuffle, if this is one.
    pub fn schedule(&self, epoch: u64, chunk_map: Option<&ChunkMap>) -> Schedule {
        let rng_of = |purpose, rank: usize| {
            Rng::new(self.seed, epoch, purpose, &(rank as u64).to_le_bytes())
        };
        let (mut all, run) = (self.drawn(epoch, chunk_map), self.run());
        // Ranks that keep to their own chunks cannot trade rows.
        let trades = self.ranks > 1 && chunk_map.is_none() && !self.ranks_apart;
        let (shared_lengths, own_lengths) = match self.lengths.as_deref() {
            lengths if trades => (lengths, None),
            lengths => (None, lengths),
        };
        if let Some(lengths) = shared_lengths {
            bucket_for_ranks(&mut all, lengths, self, &mut rng_of("bucket", 0));
        }
        let repeat = self.repeat(&all, shared_lengths.is_some());

        // Draws are numbered as they come, but rank by rank where each rank orders its own.
        let mut draws = DrawCounts(vec![0_u32; if self.is_sampled() { self.rows } else { 0 }]);
        let is_reordered = chunk_map.is_some() || own_lengths.is_some();
        let mut numbers = Vec::new();
        if self.is_sampled() && !is_reordered {
            numbers.extend(self.dealt(all.iter().map(|&row| draws.next(row))));
        } else if self.is_sampled() {
            let is_before = |at: usize| match chunk_map {
                Some(_) => at < run.start,
                None => at % self.ranks < self.rank,
            };
            (0..all.len()).filter(|&at| is_before(at)).for_each(|at| _ = draws.next(all[at]));
        }
        let mut rows = match chunk_map {
            Some(chunk_map) => chunk_map.mix(&all[run.clone()], &mut rng_of("mix", self.rank)),
            None if self.ranks == 1 => all,
            None => self.dealt(all.into_iter()).collect(),
        };
        if let Some(lengths) = own_lengths {
            // With one generator and as many batches, all ranks take their longest at one step.
            let (sorted, rank) = match self.ranks_apart {
                true => (run.len(), self.rank),
                false => (self.total() / self.ranks, 0),
            };
            // A short last batch stays as it is: what `drop_last` leaves out must not be the
            // longest rows.
            let whole = sorted / self.batch_size * self.batch_size;
            bucket(&mut rows[..whole], lengths, self.batch_size, &mut rng_of("bucket", rank));
        }
        if self.is_sampled() && is_reordered {
            numbers.extend(rows.iter().map(|&row| draws.next(row)));
        }
        if let Some((row, number)) = repeat {
            numbers.resize(rows.len(), 0);
            numbers.push(number);
            rows.push(row);
        }
        rows.shrink_to_fit();
        let first = self.part.map_or(0, |(first, _)| first);
        Schedule { rows, numbers, fresh: run.len(), steps: self.steps(), first }
    }

    fn is_sampled(&self) -> bool {
        self.strata.is_some() || self.draws.is_some()
    }

    /// The rows of all ranks.
    fn drawn(&self, epoch: u64, chunk_map: Option<&ChunkMap>) -> Vec<u32> {
        let rng = |purpose| Rng::new(self.seed, epoch, purpose, &[]);
        let mut all = match (&self.strata, self.draws) {
            (Some(strata), _) => strata.draw(self.total(), &mut rng("draw")),
            (None, Some(draws)) => Strata::runs([(self.rows, 1.0)]).draw(draws, &mut rng("draw")),
            (None, None) => (0..self.rows as u32).collect(),
        };
        match chunk_map {
            Some(chunk_map) => chunk_map.sort(&mut all, &mut rng("sweep")),
            None if self.is_sampled() || self.shuffle != Shuffle::None => {
                rng("shuffle").shuffle(&mut all);
            }
            None => {}
        }
        all
    }

    /// What falls to this rank, when the ranks take turns.
    fn dealt(&self, all: impl Iterator<Item = u32>) -> impl Iterator<Item = u32> {
        all.skip(self.rank).step_by(self.ranks).take(self.run().len())
    }

    /// The row that evens this rank out, and which draw of that row it is. Rows `from_the_end` are
    /// as long as the others of the last step.
    fn repeat(&self, all: &[u32], from_the_end: bool) -> Option<(u32, u32)> {
        let spare = all.len() % self.ranks;
        let turn = self.rank.checked_sub(spare)?;
        let row_at = |turn: usize| match from_the_end {
            true => all[all.len() - 1 - turn % all.len()],
            false => all[turn % all.len()],
        };
        (self.uneven == Uneven::Repeat && spare > 0).then(|| {
            let earlier = all.iter().copied().chain((0..turn).map(row_at));
            let row = row_at(turn);
            (row, earlier.filter(|&other| other == row).count() as u32)
        })
    }
}

/// How often each row has been drawn so far.
struct DrawCounts(Vec<u32>);

impl DrawCounts {
    fn next(&mut self, row: u32) -> u32 {
        self.0[row as usize] += 1;
        self.0[row as usize] - 1
    }
}
