//! Draws an epoch's rows, and deals this rank its own.

use super::bucket::{bucket, bucket_for_ranks};
use super::budget::Packing;
use super::{ChunkMap, Draw, Order, Shuffle, Steps, Strata, Uneven};
use crate::loader::Rng;

/// This rank's rows in one epoch.
pub struct Schedule {
    rows: Vec<u32>,
    /// Which draw of its row each is, over all ranks. Empty if no row is drawn twice.
    numbers: Vec<u32>,
    /// How many of them are not repeats, which come last.
    fresh: usize,
    cuts: Cuts,
}

/// Where the batches begin.
enum Cuts {
    /// From this place on.
    Even(usize, Steps),
    /// At each of these, the last of which ends them.
    Listed(Vec<usize>),
}

impl Schedule {
    pub fn batch(&self, step: usize) -> Vec<Draw> {
        let draw = |at: usize| Draw {
            row: self.rows[at],
            number: self.numbers.get(at).copied().unwrap_or(0),
            repeat: at >= self.fresh,
        };
        let start = |step| match &self.cuts {
            Cuts::Even(first, steps) => first + steps.rows_before(step),
            Cuts::Listed(starts) => starts.get(step).copied().unwrap_or(self.rows.len()),
        };
        (start(step)..start(step + 1)).map(draw).collect()
    }
}

impl Order {
    /// `chunk_map` is that of the chunk-aware shuffle, if this is one.
    pub fn schedule(&self, epoch: u64, chunk_map: Option<&ChunkMap>) -> Schedule {
        if self.budget.is_some() {
            return self.budgeted(epoch, chunk_map);
        }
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
        Schedule { rows, numbers, fresh: run.len(), cuts: Cuts::Even(first, self.steps()) }
    }

    /// Every rank packs the rows of all, and takes its turns within each step.
    fn budgeted(&self, epoch: u64, chunk_map: Option<&ChunkMap>) -> Schedule {
        let rng = |purpose| Rng::new(self.seed, epoch, purpose, &[]);
        let mut all = self.drawn(epoch, chunk_map);
        if let Some(chunk_map) = chunk_map {
            all = chunk_map.mix(&all, &mut rng("mix"));
        }
        let mut sorted: Vec<_> = all.iter().map(|&row| self.fitting(row)).zip(0_u32..).collect();
        sorted.sort_unstable();
        let (fitting, places): (Vec<_>, Vec<_>) = sorted.into_iter().unzip();
        let Packing { mut whole, mut rest } = self.pack(&fitting);
        match chunk_map.is_none() && (self.is_sampled() || self.shuffle != Shuffle::None) {
            true => rng("bucket").shuffle(&mut whole),
            // The steps keep near the order of their rows, and so to the chunks at hand.
            false => whole.sort_by_key(|step| places[step.start.midpoint(step.end)]),
        }
        if self.is_sampled() && !whole.is_empty() {
            let count = self.budgeted_steps().count;
            (whole, rest) = (whole.iter().cloned().cycle().take(count).collect(), 0..0);
        }

        let mut draws = DrawCounts(vec![0; self.rows]);
        let (mut rows, mut numbers, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        let mut fresh = usize::MAX;
        for step in whole.into_iter().chain([rest]).filter(|step| !step.is_empty()) {
            starts.push(rows.len());
            let least = if self.uneven == Uneven::Repeat { self.ranks } else { 0 };
            for turn in 0..step.len().max(least) {
                let row = all[places[step.start + turn % step.len()] as usize];
                let number = draws.next(row);
                if turn % self.ranks == self.rank {
                    fresh = if turn < step.len() { fresh } else { rows.len() };
                    rows.push(row);
                    numbers.push(number);
                }
            }
        }
        let first = self.part.map_or(0, |(first, _)| first.min(starts.len()));
        Schedule { rows, numbers, fresh, cuts: Cuts::Listed(starts.split_off(first)) }
    }

    fn is_sampled(&self) -> bool {
        self.strata.is_some() || self.draws.is_some()
    }

    /// The rows of all ranks, not yet shuffled.
    pub(super) fn sampled(&self, epoch: u64) -> Vec<u32> {
        let rng = &mut Rng::new(self.seed, epoch, "draw", &[]);
        match (&self.strata, self.draws) {
            (Some(strata), _) => strata.draw(self.total(), rng),
            (None, Some(draws)) => Strata::runs([(self.rows, 1.0)]).draw(draws, rng),
            (None, None) => (0..self.rows as u32).collect(),
        }
    }

    /// The rows of all ranks.
    fn drawn(&self, epoch: u64, chunk_map: Option<&ChunkMap>) -> Vec<u32> {
        let rng = |purpose| Rng::new(self.seed, epoch, purpose, &[]);
        let mut all = self.sampled(epoch);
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
