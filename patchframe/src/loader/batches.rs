//! The loader, and the settings that change no batch's contents.

use super::inputs::Inputs;
use super::order::Order;
use super::setup::Setup;
use super::worker::{Make, Worker};
use super::{Checkpoint, ChunkCache, Counters, Draw, Epoch, Sampler, Skipped, Unstack};
use crate::dataset::Dataset;
use crate::error::{Result, ensure};
use crate::expr::{Cols, Selection, SelfContained};
use crate::schema::Schema;
use std::fmt;
use std::sync::Arc;

/// A reusable loader of batches of type `B`, made by [`Dataset::batches`].
///
/// A setting that makes no sense, such as a batch size of 0, is an error from
/// [`batch_count`](Self::batch_count) and [`resume`](Self::resume), and the only item of an epoch.
#[must_use]
pub struct Batches<B> {
    pub(crate) setup: Setup,
    pub(crate) make: Make<B>,
}

impl<S: Schema> Dataset<S> {
    /// A loader that stacks the chosen values, `size` rows at a time, on worker threads.
    ///
    /// ```
    /// use patchframe::ndarray::array;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip {
    ///     class: i64,
    ///     samples: Lazy<f32, Time>,
    /// }
    ///
    /// let clip = |class| Clip { class, samples: Lazy::from_array(array![0.5, 0.25]) };
    /// let clips = Dataset::from_rows((0..10).map(clip))?;
    /// let loader = clips.batches(4, |c| (c.samples, c.class)).shuffle(7).drop_last();
    /// for batch in loader.epoch(0) {
    ///     let (samples, classes) = batch?;
    ///     assert_eq!((samples.dim(), classes.len()), ((4, 2), 4));
    /// }
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "DataLoader")]
    pub fn batches<F: Selection>(
        &self,
        size: usize,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Batches<F::Batch> {
        Batches::of(size, Inputs::of([(self, fields)]))
    }
}

impl<B: Send + 'static> Batches<B> {
    /// A loader over several datasets, which draws from each in proportion to its weight.
    ///
    /// An epoch has as many rows as all the datasets together, unless [`draws`](Self::draws) says
    /// otherwise. Within a dataset, no row is drawn twice until all have been drawn.
    pub fn mix<'a, S: Schema, F: Selection<Batch = B>>(
        size: usize,
        datasets: impl IntoIterator<Item = (&'a Dataset<S>, f64)>,
        fields: impl Fn(Cols<S>) -> F + SelfContained,
    ) -> Self {
        Sampler::mix(datasets).batches_with(size, &fields)
    }

    pub(crate) fn of(size: usize, bound: Result<(Inputs, Make<B>)>) -> Self {
        let (inputs, make, fault) = match bound {
            Ok((inputs, make)) => (inputs, make, None),
            Err(fault) => {
                let failure = fault.clone();
                let make = move |_: &[Draw], _: &mut Worker| Err(failure.clone());
                (Inputs::default(), Arc::new(make) as Make<B>, Some(fault))
            }
        };
        let loader = Self { setup: Setup { fault, ..Setup::new(inputs, size) }, make };
        loader.set(|_| at_least_one(size, "the batch size").map(drop))
    }

    /// Changes a setting, unless an earlier one has failed.
    pub(crate) fn set(mut self, change: impl FnOnce(&mut Setup) -> Result) -> Self {
        if self.setup.fault.is_none() {
            self.setup.fault = change(&mut self.setup).err();
        }
        self
    }

    /// Reads on this many threads. The default is one for each core, up to 16.
    #[doc(alias = "num_workers")]
    pub fn workers(self, threads: usize) -> Self {
        self.set(|setup| at_least_one(threads, "the number of workers").map(|n| setup.workers = n))
    }

    /// Has at most this many batches ready or being read. The default is two for each worker, or
    /// 32 while batches are so small that each takes under 50 µs.
    pub fn prefetch(self, batches: usize) -> Self {
        self.set(|setup| at_least_one(batches, "`prefetch`").map(|n| setup.prefetch = Some(n)))
    }

    /// Keeps decoded chunks in `cache`, which other loaders may share.
    ///
    /// By default a loader has a cache of its own: 512 MiB, or an eighth more than the budget of
    /// [`shuffle_by_chunk`](Self::shuffle_by_chunk).
    pub fn cache(mut self, cache: &ChunkCache) -> Self {
        self.setup.cache = Some(cache.clone());
        self
    }

    /// Leaves a row that cannot be read out of its batch, and lists it in [`skipped`](Self::skipped).
    ///
    /// Nothing takes its place, so a batch may be short or empty. Without this, the row fails its
    /// batch, and the epoch can go on with the next.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Day { rain: Option<f64> }
    ///
    /// let days = Dataset::from_rows([Some(2.0), None, Some(2.0)].map(|rain| Day { rain }))?;
    /// let loader = days.batches(8, |c| c.rain.required()).skip_bad_rows();
    /// assert_eq!(loader.epoch(0).next().unwrap()?.len(), 2);
    /// assert_eq!(loader.skipped()?.len(), 1);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn skip_bad_rows(mut self) -> Self {
        self.setup.skip = true;
        self
    }

    /// Whether to show a bar for each epoch on standard error, if that is a terminal.
    pub fn progress(mut self, shown: bool) -> Self {
        self.setup.progress = shown;
        self
    }

    /// Gives each batch together with which rows it holds.
    pub fn with_draws(self) -> Batches<(B, Vec<Draw>)> {
        let Self { setup, make } = self;
        let make =
            move |draws: &[Draw], worker: &mut Worker| Ok((make(draws, worker)?, draws.to_vec()));
        Batches { setup, make: Arc::new(make) }
    }

    /// Runs your code on each whole batch, on the workers.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Row { n: i32 }
    ///
    /// let rows = Dataset::from_rows((0..6).map(|n| Row { n }))?;
    /// let sums = rows.batches(4, |c| c.n).map(|batch| Ok(batch.sum()));
    /// assert_eq!(sums.epoch(0).collect::<Result<Vec<_>>>()?, [6, 9]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn map<U>(self, change: impl Fn(B) -> Result<U> + Send + Sync + 'static) -> Batches<U> {
        let Self { setup, make } = self;
        let make = move |draws: &[Draw], worker: &mut Worker| change(make(draws, worker)?);
        Batches { setup, make: Arc::new(make) }
    }

    /// The number of batches in every epoch, on every rank.
    ///
    /// # Errors
    /// If a setting makes no sense.
    pub fn batch_count(&self) -> Result<usize> {
        self.setup.check().map(|()| self.setup.order.steps().count)
    }

    /// One pass over the rows. The workers start at once.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Item { number: u32 }
    ///
    /// let items = Dataset::from_rows((0..6).map(|number| Item { number }))?;
    /// let batches: Vec<_> = items.batches(4, |c| c.number).epoch(0).collect::<Result<_>>()?;
    /// assert_eq!((batches[0].to_vec(), batches[1].to_vec()), (vec![0, 1, 2, 3], vec![4, 5]));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn epoch(&self, number: u64) -> Epoch<B> {
        Epoch::start(self, number, 0)
    }

    /// The rest of the epoch in which `checkpoint` was taken. Earlier batches are not read.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Item { number: u32 }
    ///
    /// let items = Dataset::from_rows((0..6).map(|number| Item { number }))?;
    /// let loader = items.batches(4, |c| c.number);
    /// let mut epoch = loader.epoch(0);
    /// epoch.next();
    /// assert_eq!(loader.resume(&epoch.checkpoint())?.next().unwrap()?.to_vec(), [4, 5]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the checkpoint is that of other rows, files or windows, or of another seed, batch size,
    /// number of ranks or kind of order. The number of workers may differ, and the files may have
    /// moved.
    pub fn resume(&self, checkpoint: &Checkpoint) -> Result<Epoch<B>> {
        Ok(Epoch::start(&self.in_order_of(checkpoint)?, checkpoint.epoch(), checkpoint.batches()))
    }

    /// This loader, as it goes on with the epoch of `checkpoint`.
    pub(crate) fn in_order_of(&self, checkpoint: &Checkpoint) -> Result<Self> {
        self.setup.check()?;
        Ok(self.in_order(checkpoint.order(&self.setup)?))
    }

    /// This loader, with its cache and counters, and the same rows dealt out in another way.
    pub(crate) fn in_order(&self, order: Order) -> Self {
        Self { setup: Setup { order, ..self.setup.clone() }, make: Arc::clone(&self.make) }
    }

    /// Hands back an array or a tuple from a batch, so that a later batch reuses its memory.
    ///
    /// A batch that is dropped before the next is asked for is usually reused without this. It pays
    /// for arrays of over 32 MiB, which glibc gives back to the system as soon as they are freed.
    pub fn recycle(&self, used: impl Unstack) {
        let fields = self.setup.inputs.array_fields();
        used.recycle(&self.setup.buffers, self.setup.spare_batches().saturating_mul(fields));
    }

    /// Counters over all epochs so far.
    pub fn counters(&self) -> Counters {
        self.setup.history.lock().counters
    }

    /// The rows left out by [`skip_bad_rows`](Self::skip_bad_rows) so far, in row order.
    ///
    /// # Errors
    /// If the system has no random numbers for the new dataset's identity.
    pub fn skipped(&self) -> Result<Dataset<Skipped>> {
        Dataset::from_rows(self.setup.history.lock().skipped.values().cloned())
    }
}

fn at_least_one(count: usize, what: &str) -> Result<usize> {
    ensure!(count > 0, InvalidArgument, "{what} must be at least 1");
    Ok(count)
}

// Nothing implements this, so the impl below only words the error of `for batch in loader`.
#[diagnostic::on_unimplemented(
    message = "a loader is not an iterator; iterate over `.epoch(number)`",
    note = "the number sets the order of the rows and each random draw"
)]
pub trait WithNoEpoch {}

#[doc(hidden)]
impl<B: WithNoEpoch> Iterator for Batches<B> {
    type Item = Result<B>;

    fn next(&mut self) -> Option<Result<B>> {
        None
    }
}

impl<B> fmt::Debug for Batches<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Setup { order, workers, .. } = &self.setup;
        f.debug_struct("Batches")
            .field("rows", &order.rows)
            .field("size", &order.batch_size)
            .field("workers", workers)
            .finish_non_exhaustive()
    }
}
