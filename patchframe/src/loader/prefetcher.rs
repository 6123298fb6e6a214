//! A thread that walks an epoch's plan ahead of the workers, and fetches what they will read.

use super::worker::{EpochState, Worker};
use crate::io::remote::Wanted;
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Weak};
use std::thread;

/// The most rows whose ranges are merged together. Two such stages are ahead of the workers at most.
const STAGE_ROWS: usize = 1024;
/// The share of what may be fetched ahead that ends a stage sooner.
const STAGE_SHARE: f64 = 0.5;

/// Ends with its run.
pub struct Prefetcher {
    begun: Sender<usize>,
    thread: Mutex<Option<thread::JoinHandle<Option<()>>>>,
}

impl Prefetcher {
    pub fn start(run: &Arc<EpochState>, first: usize) -> Self {
        let ((sender, begun), run) = (mpsc::channel(), Arc::downgrade(run));
        let thread = thread::Builder::new().name("patchframe-prefetcher".into());
        let thread = thread.spawn(move || walk(&run, first, &begun));
        let thread =
            thread.inspect_err(|cause| log::warn!("nothing will be fetched ahead: {cause}"));
        Self { begun: sender, thread: Mutex::new(thread.ok()) }
    }

    /// Tells it that a worker has begun this batch.
    pub fn note(&self, batch: usize) {
        _ = self.begun.send(batch);
    }
}

/// Held by each worker's thread, so that to wait for the workers is to wait for the prefetcher too.
/// It calls the user's sources, which must not go on once their epoch is dropped.
pub struct EndsPrefetcher(pub Arc<EpochState>);

impl Drop for EndsPrefetcher {
    fn drop(&mut self) {
        let Some(prefetcher) = self.0.prefetcher.get() else { return };
        prefetcher.note(usize::MAX);
        let thread = prefetcher.thread.lock().take();
        drop(thread.map(thread::JoinHandle::join));
    }
}

fn walk(run: &Weak<EpochState>, first: usize, begun: &Receiver<usize>) -> Option<()> {
    let (mut now, mut next) = (first, first);
    // The first stages are short, so that the first batch does not wait on later ones.
    let mut most_batches = 1_usize;
    loop {
        now = begun.try_iter().fold(now, usize::max);
        let (run, start) = (run.upgrade()?, next.max(now));
        let (stop, mut wanted, mut rows) = (run.stop(), Wanted::default(), 0);
        let (schedule, worker) = (run.schedule()?, Worker::new(Arc::clone(&run)));
        next = start;
        while next < run.batches.min(start.saturating_add(most_batches))
            && rows < STAGE_ROWS
            && wanted.share() < STAGE_SHARE
            && !stop.load(Relaxed)
        {
            let draws = schedule.batch(next);
            // An error or a panic is met again, and reported, when that batch is read.
            let found = catch_unwind(AssertUnwindSafe(|| worker.wanted(&draws)));
            wanted.append(found.ok().and_then(Result::ok).unwrap_or_default());
            (next, rows) = (next + 1, rows + draws.len());
        }
        drop((worker, run));
        if next == start {
            return None;
        }
        wanted.fetch(&|| stop.load(Relaxed));
        most_batches = most_batches.saturating_mul(2);
        while now < start {
            now = now.max(begun.recv().ok()?);
        }
    }
}
