//! The settings that say which rows go into which batch.

use super::order::{Order, Shuffle, Strata};
use super::{Batches, Uneven};
use crate::array::check_room;
use crate::error::{Result, ensure};
use crate::limits;
use crate::schema::Number;
use std::hash::Hash;
use std::sync::Arc;

impl<B: Send + 'static> Batches<B> {
    pub(super) fn reorder(self, change: impl FnOnce(&mut Order) -> Result) -> Self {
        self.set(|setup| {
            setup.derived = Arc::default();
            change(&mut setup.order)
        })
    }

    /// Seeds all that is random, without shuffling. The default seed is 0.
    pub fn seed(self, seed: u64) -> Self {
        self.reorder(|order| {
            order.seed = seed;
            Ok(())
        })
    }

    /// Gives the rows in a fresh order each epoch, and sets the [`seed`](Self::seed).
    ///
    /// The order depends only on the seed, the epoch and the number of rows, on any platform and
    /// in every release.
    pub fn shuffle(mut self, seed: u64) -> Self {
        self.setup.order.shuffle = Shuffle::Full;
        self.seed(seed)
    }

    /// Shuffles as widely as `budget` bytes of decoded chunks allow, so that each chunk is decoded
    /// about once an epoch. It sets the [`seed`](Self::seed).
    ///
    /// Use it when compressed data is larger than the cache. The order depends also on the budget
    /// and on the rows' chunks, so every header is read before the first batch. A
    /// [`cache`](Self::cache) of your own should be a little larger than the budget.
    pub fn shuffle_by_chunk(mut self, seed: u64, budget: usize) -> Self {
        self.setup.order.shuffle = Shuffle::ByChunk { budget };
        self.seed(seed).set(|_| {
            let fault = "the budget counts bytes, so it must be at least 1024";
            ensure!(budget >= 1024, InvalidArgument, "{fault}, not {budget}");
            Ok(())
        })
    }

    /// Leaves out a short last batch.
    pub fn drop_last(self) -> Self {
        self.reorder(|order| {
            order.drop_last = true;
            Ok(())
        })
    }

    /// Yields only this process's share of each epoch. Every rank must use the same seed.
    ///
    /// Rank `r` takes positions `r`, `r + ranks` and so on of the epoch's order. With
    /// [`shuffle_by_chunk`](Self::shuffle_by_chunk) it takes as many rows, which are neighbours.
    pub fn shard(self, rank: usize, ranks: usize) -> Self {
        self.reorder(|order| {
            ensure!(
                rank < ranks,
                InvalidArgument,
                "there is no rank {rank} among {ranks}, counted from 0"
            );
            (order.rank, order.ranks) = (rank, ranks);
            Ok(())
        })
    }

    /// Says how to give every rank the same number of rows, and so of steps.
    pub fn uneven(self, policy: Uneven) -> Self {
        self.reorder(|order| {
            order.uneven = policy;
            Ok(())
        })
    }

    /// Draws rows in proportion to `weights`, which has one for each row, in a shuffled order.
    ///
    /// A row is drawn its expected number of times, rounded up or down at random.
    pub fn weighted(self, weights: impl IntoIterator<Item: Number>) -> Self {
        let strata = Strata::runs(floats(weights).map(|weight| (1, weight)));
        self.sample(strata, "weights")
    }

    /// Draws each class equally often, in a shuffled order. `classes` has one for each row.
    ///
    /// Within a class, no row is drawn twice until all have been drawn.
    pub fn balanced(self, classes: impl IntoIterator<Item: Hash + Eq>) -> Self {
        self.sample(Strata::classes(classes), "classes")
    }

    fn sample(self, strata: Strata, what: &str) -> Self {
        self.reorder(|order| {
            let only = "only one of `weighted`, `balanced` and `mix` can be used";
            ensure!(order.strata.is_none(), InvalidArgument, "{only}");
            one_for_each_row(order, strata.members.len(), what)?;
            strata.check(|row| format!("the row at position {row}"))?;
            order.strata = Some(Arc::new(strata));
            Ok(())
        })
    }

    /// Makes an epoch this many rows long, over all ranks, drawn in a shuffled order.
    pub fn draws(self, count: usize) -> Self {
        self.reorder(|order| {
            let most = limits::ROWS;
            ensure!(count <= most, Limit, "{count} draws pass the limit of {most}");
            check_room(count, size_of::<u32>(), "draws")?;
            ensure!(
                count == 0 || order.rows > 0,
                InvalidArgument,
                "there are no rows to draw from"
            );
            order.draws = Some(count);
            Ok(())
        })
    }

    /// Puts rows of like length in one batch, so that little is padded. `lengths` has one for
    /// each row, in any unit.
    ///
    /// The rows of 64 batches at a time are sorted by length, and those batches are shuffled.
    pub fn bucket_by(self, lengths: impl IntoIterator<Item: Number>) -> Self {
        self.reorder(|order| {
            // NaN's sign differs between platforms, and would change the order.
            let lengths: Arc<[f64]> = floats(lengths).collect();
            ensure!(
                !lengths.iter().any(|length| length.is_nan()),
                InvalidArgument,
                "a length is NaN"
            );
            one_for_each_row(order, lengths.len(), "lengths")?;
            order.lengths = Some(lengths);
            Ok(())
        })
    }
}

fn floats(numbers: impl IntoIterator<Item: Number>) -> impl Iterator<Item = f64> {
    numbers.into_iter().map(Number::nearest_f64)
}

fn one_for_each_row(order: &Order, given: usize, what: &str) -> Result {
    let rows = order.rows;
    ensure!(given == rows, InvalidArgument, "{given} {what} are given for {rows} rows");
    Ok(())
}
