//! One pass of a loader, as its caller sees it.

use super::pool::Pool;
use super::prefetcher::EndsPrefetcher;
use super::setup::Setup;
use super::worker::{Delivery, EpochState, Worker};
use super::{Batches, Checkpoint, Counters};
use crate::batch::Footprint;
use crate::error::{Error, Result, error};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

/// One pass of a loader: an iterator of batches. Dropping it stops the workers.
///
/// An item is an error if a row of that batch cannot be read, and the epoch can go on after it.
///
/// # Panics
/// A panic in your source or transform goes on in the caller, when its batch is due.
#[must_use]
pub struct Epoch<B> {
    run: Arc<EpochState>,
    /// The batches not yet delivered. An epoch that could not start has one: its error.
    left: Range<usize>,
    pool: Result<Pool<Made<B>>>,
    /// Of the batch that was delivered last.
    delivered: Footprint,
    bar: Option<ProgressBar>,
    asked_at: Option<Instant>,
}

type Made<B> = (Delivery<B>, Footprint);

impl<B: Send + 'static> Epoch<B> {
    pub(crate) fn start(loader: &Batches<B>, number: u64, first: usize) -> Self {
        let (setup, count) = (&loader.setup, loader.batch_count());
        let jobs = count.as_ref().map_or(0..0, |&count| first..count.max(first));
        let run = Arc::new(EpochState::new(setup.clone(), number, jobs.end));
        let worker = |_| {
            let (mut worker, make) = (Worker::new(Arc::clone(&run)), Arc::clone(&loader.make));
            let ends = EndsPrefetcher(Arc::clone(&run));
            move |batch| {
                let _held = &ends;
                Footprint::of(|| worker.deliver(batch, &make))
            }
        };
        let workers = (0..setup.workers).map(worker);
        let pool =
            count.and_then(|_| Pool::start(jobs.clone(), setup.ahead(), run.stop(), workers));
        let bar = setup.progress.then(|| bar(number, &jobs));
        Self {
            run,
            left: if pool.is_ok() { jobs } else { first..first + 1 },
            pool,
            delivered: Footprint::default(),
            bar,
            asked_at: None,
        }
    }

    /// Where this epoch stands. It counts the batches delivered, not those read ahead.
    ///
    /// A loader's first checkpoint reads the table, and a little of up to 32 arrays of each field,
    /// to recognise the rows by.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint::new(&self.run.setup, self.run.epoch, self.position())
    }

    /// How many batches have been delivered.
    pub(crate) fn position(&self) -> usize {
        if self.pool.is_ok() { self.left.start } else { self.left.end - 1 }
    }

    /// Like [`next`](Iterator::next), but awaits the batch, on any runtime.
    ///
    /// No batch is lost if the future is dropped.
    pub async fn next_async(&mut self) -> Option<Result<B>> {
        std::future::poll_fn(|context| self.poll_next(context)).await
    }

    /// The next batch, if it is ready. `futures::stream::poll_fn` makes a `Stream` of this.
    ///
    /// Once an epoch has been polled, dropping it does not wait for the workers to stop.
    pub fn poll_next(&mut self, context: &mut Context<'_>) -> Poll<Option<Result<B>>> {
        self.advance(|pool| pool.poll(context))
    }

    fn advance(
        &mut self,
        take: impl FnOnce(&mut Pool<Made<B>>) -> Poll<std::thread::Result<Made<B>>>,
    ) -> Poll<Option<Result<B>>> {
        // Also after the last batch, so that the next epoch begins with this one's memory.
        let setup = &self.run.setup;
        setup.buffers.renew(std::mem::take(&mut self.delivered), setup.spare_batches());
        if self.left.is_empty() {
            return Poll::Ready(None);
        }
        if self.pool.as_ref().is_ok_and(Pool::is_inherited) {
            let advice = "start an epoch in this one, or `resume` this epoch's checkpoint";
            self.pool = Err(error!(Unsupported, "the workers are in the parent process; {advice}"));
            self.left.end = self.left.start + 1;
        }
        let asked_at = *self.asked_at.get_or_insert_with(Instant::now);
        let outcome = match &mut self.pool {
            Ok(pool) => std::task::ready!(take(pool)),
            Err(fault) => Ok((Delivery::failed(Error::clone(fault)), Footprint::default())),
        };
        (self.left.start, self.asked_at) = (self.left.start + 1, None);
        let (delivery, footprint) =
            outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        self.delivered = footprint;
        Poll::Ready(Some(self.record(delivery, asked_at.elapsed())))
    }

    fn record(&self, delivery: Delivery<B>, waiting: Duration) -> Result<B> {
        let Setup { history, .. } = &self.run.setup;
        let mut history = history.lock();
        history.counters.add(Counters { waiting, ..delivery.counters });
        history.skipped.extend(delivery.skipped.into_iter().map(|row| (row.position as u32, row)));
        drop(history);
        self.bar.iter().for_each(|bar| bar.inc(1));
        delivery.batch
    }
}

fn bar(epoch: u64, batches: &Range<usize>) -> ProgressBar {
    let template = "epoch {prefix} {wide_bar} {pos}/{len} batches, {per_sec}, {eta} left";
    ProgressBar::new(batches.end as u64)
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_prefix(epoch.to_string())
        .with_position(batches.start as u64)
        .with_finish(ProgressFinish::AndClear)
}

impl<B: Send + 'static> Iterator for Epoch<B> {
    type Item = Result<B>;

    fn next(&mut self) -> Option<Result<B>> {
        match self.advance(|pool| Poll::Ready(pool.take())) {
            Poll::Ready(batch) => batch,
            Poll::Pending => unreachable!("`take` waits"),
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl<B: Send + 'static> ExactSizeIterator for Epoch<B> {}
impl<B: Send + 'static> std::iter::FusedIterator for Epoch<B> {}

impl<B> fmt::Debug for Epoch<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Epoch({}, batches {:?} to come)", self.run.epoch, self.left)
    }
}
