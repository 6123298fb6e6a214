//! What one thread does to make a batch.

use super::order::Schedule;
use super::prefetcher::Prefetcher;
use super::setup::Setup;
use super::{Counters, Draw, Rng, Skipped};
use crate::error::{Error, Result};
use crate::io::place;
use crate::io::remote::Wanted;
use crate::schema::Column;
use crate::schema::internal::Stacker;
use crate::source::{AnyLazy, ChunkUse, Item, ReadPlan, Resolved};
use crate::util::parallel;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

/// How many batches a worker foresees before each that it reads, until the cache knows enough.
const FORESEEN_AT_ONCE: usize = 16;

/// Makes the batch of some rows. Its errors name their row.
pub type Make<B> = Arc<dyn Fn(&[Draw], &mut Worker) -> Result<B> + Send + Sync>;

/// What the workers of one epoch share.
pub struct EpochState {
    pub setup: Setup,
    pub epoch: u64,
    pub batches: usize,
    plan: ReadPlan,
    /// Made by the first worker, so that starting an epoch never blocks.
    schedule: OnceLock<Result<Schedule>>,
    stop: Arc<AtomicBool>,
    /// Started once anything is read from a URL.
    pub prefetcher: OnceLock<Prefetcher>,
}

impl EpochState {
    pub fn new(setup: Setup, epoch: u64, batches: usize) -> Self {
        let (plan, schedule) = (setup.cache().plan(), OnceLock::new());
        Self {
            setup,
            epoch,
            batches,
            plan,
            schedule,
            stop: Arc::default(),
            prefetcher: OnceLock::new(),
        }
    }

    /// The order of the epoch, once a worker has made it.
    pub fn schedule(&self) -> Option<&Schedule> {
        self.schedule.get()?.as_ref().ok()
    }

    pub fn stop(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.stop)
    }
}

pub struct Delivery<B> {
    pub batch: Result<B>,
    pub skipped: Vec<Skipped>,
    pub counters: Counters,
}

impl<B> Delivery<B> {
    pub fn failed(error: Error) -> Self {
        Self { batch: Err(error), skipped: Vec::new(), counters: Counters::default() }
    }
}

pub struct Worker {
    run: Arc<EpochState>,
    pub stacker: Stacker,
}

/// Tells the cache that a batch is over, however it ends.
struct Reading<'a>(&'a ReadPlan, usize);

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        self.0.finish(self.1);
    }
}

impl Worker {
    pub fn new(run: Arc<EpochState>) -> Self {
        let (cache, buffers) = (run.plan.cache().clone(), Arc::clone(&run.setup.buffers));
        let stacker = Stacker::new(cache, buffers, run.stop());
        Self { stacker, run }
    }

    pub fn deliver<B>(&mut self, number: usize, make: &Make<B>) -> Delivery<B> {
        let (run, began) = (Arc::clone(&self.run), Instant::now());
        let schedule = run.schedule.get_or_init(|| {
            let chunk_map = run.setup.chunk_map(&self.stacker)?;
            Ok(run.setup.order.schedule(run.epoch, chunk_map.as_deref()))
        });
        let schedule = match schedule {
            Ok(schedule) => schedule,
            Err(error) => return Delivery::failed(error.clone()),
        };
        let _reading = Reading(&run.plan, number);
        if Item::any_is_remote() {
            run.prefetcher.get_or_init(|| Prefetcher::start(&run, number)).note(number);
        }
        self.foresee(schedule, number);
        self.stacker.step = Some(run.plan.step(number));
        let (mut draws, mut skipped) = (schedule.batch(number), Vec::new());
        let mut batch = make(&draws, self);
        // A failure that no single row shares, such as unequal shapes, stays the batch's.
        while batch.is_err() && run.setup.skip && self.stacker.check_stop().is_ok() {
            let before = skipped.len();
            draws.retain(|&draw| {
                let Err(error) = make(&[draw], self) else { return true };
                // That is a slip in the pipeline, which would cost every row.
                if error.kind() == crate::ErrorKind::Coupling {
                    return true;
                }
                skipped.push(Skipped::new(
                    draw.row,
                    run.setup.inputs.label(draw.row),
                    run.epoch,
                    &error,
                ));
                false
            });
            batch = make(&draws, self);
            if skipped.len() == before {
                break;
            }
        }
        let rows = if batch.is_ok() { draws.len() } else { 0 };
        let counters =
            Counters::of_batch(rows, std::mem::take(&mut self.stacker.tally), began.elapsed());
        Delivery { batch, skipped, counters }
    }

    /// The batch of `draws`, which `stack` makes of their columns.
    pub fn stack<B>(
        &mut self,
        draws: &[Draw],
        stack: impl FnOnce(&[Column], &mut Stacker) -> Result<B>,
    ) -> Result<B> {
        let EpochState { setup, epoch, .. } = &*self.run;
        let batch = setup.inputs.evaluate(&rows(draws)).and_then(|columns| {
            let augmented = setup.augmented(columns, *epoch, draws)?;
            self.stacker.shortfalls = augmented.shortfalls;
            stack(&augmented.columns, &mut self.stacker)
        });
        batch.map_err(|error| self.with_context(error, draws))
    }

    /// Names the row that `error` gives the position of.
    pub fn with_context(&self, error: Error, draws: &[Draw]) -> Error {
        match error.position().and_then(|at| draws.get(at)) {
            Some(draw) => error.at_row(self.run.setup.inputs.quoted(draw.row)),
            None => error,
        }
    }

    pub fn rng(&self, purpose: &str, draw: Draw) -> Rng {
        self.run.setup.rng(self.run.epoch, purpose, draw)
    }

    /// Tells the cache which chunks the coming batches need.
    fn foresee(&self, schedule: &Schedule, now: usize) {
        let EpochState { plan, batches, .. } = &*self.run;
        for number in std::iter::from_fn(|| plan.claim(now, *batches)).take(FORESEEN_AT_ONCE) {
            // An error or a panic is met again, and reported, when that batch is read.
            let uses = catch_unwind(AssertUnwindSafe(|| self.chunks(&schedule.batch(number))));
            plan.announce(number, uses.ok().and_then(Result::ok).unwrap_or_default());
        }
    }

    fn chunks(&self, draws: &[Draw]) -> Result<Vec<ChunkUse>> {
        let chunks = |cell: &AnyLazy, resolved: &Resolved, uses: &mut Vec<_>| {
            cell.chunks(resolved, &mut |chunk| uses.push(chunk))
        };
        self.gather(draws, |_| true, chunks, |uses, more| uses.extend(more))
    }

    /// The bytes of objects that a batch will read.
    pub fn wanted(&self, draws: &[Draw]) -> Result<Wanted> {
        // One bad row must not leave the others to be fetched one by one.
        let want = |cell: &AnyLazy, resolved: &Resolved, wanted: &mut Wanted| {
            _ = cell.item.want(&resolved.region, wanted);
            Ok(())
        };
        self.gather(draws, Item::may_be_remote, want, Wanted::append)
    }

    /// Has `note` describe the part that a batch will read of each array whose item `matters`.
    fn gather<T: Default + Send>(
        &self,
        draws: &[Draw],
        matters: fn(&Item) -> bool,
        note: impl Fn(&AnyLazy, &Resolved, &mut T) -> Result + Sync,
        join: fn(&mut T, T),
    ) -> Result<T> {
        let EpochState { setup, epoch, .. } = &*self.run;
        // A failure is met again, and reported, when the row is read.
        let visit = |cell: &AnyLazy, notes: &mut T| {
            cell.resolve().map_or(Ok(()), |view| note(cell, &view, notes))
        };
        let columns = setup.inputs.arrays(&rows(draws))?;
        let of_row = |row: usize, notes: &mut T| {
            self.stacker.check_stop()?;
            let cells =
                setup.augmented_arrays(&columns, row, *epoch, draws[row]).unwrap_or_default();
            cells
                .iter()
                .flatten()
                .filter(|cell| matters(&cell.item))
                .try_for_each(|cell| visit(cell, notes))
        };
        let (mut all, mut remote) = (T::default(), Vec::new());
        for row in 0..draws.len() {
            let is_remote =
                |column: &Column| column.cell(row).is_some_and(|it| it.item.may_be_remote());
            match Item::any_is_remote() && columns.iter().any(is_remote) {
                true => remote.push(row),
                false => of_row(row, &mut all)?,
            }
        }
        if remote.is_empty() {
            return Ok(all);
        }
        // Opening an object is mostly waiting, so many are opened at once.
        let apart = |row: &usize| {
            let mut notes = T::default();
            of_row(*row, &mut notes).map(|()| notes)
        };
        let each = || parallel::try_map(&remote, apart);
        place::on_io_threads(true, each)?.into_iter().for_each(|notes| join(&mut all, notes));
        Ok(all)
    }
}

fn rows(draws: &[Draw]) -> Vec<u32> {
    draws.iter().map(|draw| draw.row).collect()
}
