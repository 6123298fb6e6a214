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
    pub(crate) fn reorder(self, change: impl FnOnce(&mut Order) -> Result) -> Self {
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
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Item { number: u32 }
    ///
    /// let items = Dataset::from_rows((0..6).map(|number| Item { number }))?;
    /// let loader = items.batches(6, |c| c.number).shuffle(7);
    /// let order = |epoch| loader.epoch(epoch).next().unwrap();
    /// assert_eq!(order(0)?, order(0)?);
    /// assert_ne!(order(0)?, order(1)?);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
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
    ///
    /// Small members of [shards](crate::Dataset::from_shards) count by their stored bytes instead, and no
    /// header of theirs is read. So each part of a shard is fetched about once an epoch.
    pub fn shuffle_by_chunk(mut self, seed: u64, budget: usize) -> Self {
        self.setup.order.shuffle = Shuffle::ByChunk { budget };
        self.seed(seed).set(|_| {
            let fault = "the budget counts bytes, so it must be at least 1024";
            ensure!(budget >= 1024, InvalidArgument, "{fault}, not {budget}");
            Ok(())
        })
    }

    /// Leaves out a short last batch. With several ranks, all stop after the last step that is
    /// full on each.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Item { number: u32 }
    ///
    /// let items = Dataset::from_rows((0..6).map(|number| Item { number }))?;
    /// assert_eq!(items.batches(4, |c| c.number).drop_last().batch_count()?, 1);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn drop_last(self) -> Self {
        self.reorder(|order| {
            order.drop_last = true;
            Ok(())
        })
    }

    /// Yields only this process's share of each epoch. Every rank must use the same seed.
    ///
    /// All ranks take the same number of steps, and no row is repeated or lost; see [`Uneven`].
    /// Rank `r` takes positions `r`, `r + ranks` and so on of the epoch's order. With
    /// [`shuffle_by_chunk`](Self::shuffle_by_chunk) it takes as many rows, which are neighbours.
    ///
    /// A rank that is not below `ranks` is an error.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Item { number: u32 }
    ///
    /// let items = Dataset::from_rows((0..6).map(|number| Item { number }))?;
    /// let loader = items.batches(3, |c| c.number).shard(1, 2);
    /// assert_eq!(loader.epoch(0).next().unwrap()?.to_vec(), [1, 3, 5]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "DistributedSampler")]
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

    /// Says what to do with rows that do not divide evenly among the ranks.
    pub fn uneven(self, policy: Uneven) -> Self {
        self.reorder(|order| {
            order.uneven = policy;
            Ok(())
        })
    }

    /// Like [`Dataset::weighted`](crate::Dataset::weighted), for weights that are no part of the
    /// dataset, such as last epoch's losses. They go by position in this loader's rows.
    pub fn weighted(self, weights: impl IntoIterator<Item: Number>) -> Self {
        self.reorder(|order| order.draw_by(Strata::weights(floats(weights)), "weights"))
    }

    /// Like [`Dataset::balanced`](crate::Dataset::balanced), for classes that are no part of the
    /// dataset. They go by position in this loader's rows.
    pub fn balanced(self, classes: impl IntoIterator<Item: Hash + Eq>) -> Self {
        self.reorder(|order| order.draw_by(Strata::classes(classes), "classes"))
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

    /// Like [`Dataset::bucket_by`](crate::Dataset::bucket_by), for lengths that are no part of the
    /// dataset. They go by position in this loader's rows.
    pub fn bucket_by(self, lengths: impl IntoIterator<Item: Number>) -> Self {
        self.reorder(|order| order.bucket_by(floats(lengths).collect()))
    }

    /// Fills each batch until its rows times its greatest length would pass `total`, which is in the
    /// unit of [`bucket_by`](crate::Dataset::bucket_by). The batch size is then the most rows.
    ///
    /// Every epoch has [`batch_count`](Self::batch_count) batches on every rank. A row that is longer
    /// than `total` is an error.
    ///
    /// - A row shares batches with rows of which about as many fit, in a fresh mix each epoch.
    /// - Under weights or `draws`, epoch 0 sets the number of batches. A later epoch leaves out or
    ///   repeats random steps to match.
    /// - The last rows share with the step before them, so no batch is a tiny remainder. Only if a
    ///   rank would still have no row is its batch empty. `drop_last()` and `Uneven::Drop` then
    ///   leave out that step, and `Uneven::Repeat` fills it.
    /// - Under `shuffle_by_chunk`, the ranks share each step's rows, so each may decode every
    ///   chunk.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip { seconds: f64 }
    ///
    /// let clips = Dataset::from_rows([9.0, 2.0, 2.0, 10.0, 2.0, 2.0].map(|seconds| Clip { seconds }))?;
    /// let loader = clips.bucket_by(|c| c.seconds).batches(64, |c| c.seconds).budget(20.0);
    /// let batches = loader.epoch(0).map(|batch| Ok(batch?.to_vec())).collect::<Result<Vec<_>>>()?;
    /// assert_eq!(batches, [vec![9.0, 10.0], vec![2.0; 4]]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn budget(self, total: f64) -> Self {
        self.reorder(|order| {
            order.budget = Some(total);
            order.check_budget()
        })
    }
}

fn floats(numbers: impl IntoIterator<Item: Number>) -> impl Iterator<Item = f64> {
    numbers.into_iter().map(Number::nearest_f64)
}
