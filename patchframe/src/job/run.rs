//! Runs a job's partitions, and puts their results back in the order of the rows.

use super::journal::Entry;
use super::{Job, partitions};
use crate::dataset::{Bound, Frame};
use crate::deferred::Registry;
use crate::deferred::stored::session;
use crate::error::{Result, ensure};
use crate::schema::Column;
use crate::store::ArrayStore;
use crate::store::offload::Destination;
use crate::task::{Done, Task};
use crate::util::parallel;
use arrow_array::UInt32Array;
use indicatif::ProgressBar;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

impl Job {
    /// The columns of `bound` or, with a destination, cells that read their arrays from there.
    pub(crate) fn run(
        &self,
        frame: &Frame,
        bound: Bound,
        destination: Option<&Destination<'_>>,
    ) -> Result<Vec<Column>> {
        let size = self.rows.unwrap_or(frame.len().div_ceil(64).clamp(16, 4096));
        ensure!(size > 0, InvalidArgument, "a partition needs at least one row");
        let whole = Task::new(frame, bound, destination.map(|it| it.recipe.clone()))?;
        let store = destination.map(|it| it.store);
        if self.leaves_process() {
            session::trial(&whole).map_err(|error| frame.name_row(error, None))?;
        }
        if frame.len() == 0 {
            return Ok(whole.run(store, &|| false)?.columns);
        }
        self.folder.as_deref().map_or(Ok(()), crate::io::atomic::create_folder)?;
        let partitions = match self.by_chunk {
            true => partitions::by_chunk(&whole, size),
            false => partitions::blocks(frame.len(), size),
        };
        let run = Execution {
            job: self,
            store,
            registry: destination.map(|it| it.registry.clone()).unwrap_or_default(),
            outcomes: partitions.iter().map(|_| OnceLock::new()).collect(),
            first_failure: AtomicUsize::new(usize::MAX),
            bar: crate::util::progress::bar(frame.shows_progress, frame.len()),
            whole,
            partitions,
        };
        run.all(|task| task.run(store, &|| false));

        let columns = run.columns();
        // A job that can resume still needs what it wrote.
        if columns.is_err() && self.folder.is_none() {
            let done = run.outcomes.iter().filter_map(|outcome| outcome.get()?.as_ref().ok());
            done.for_each(|done| run.discard(done));
        }
        columns
    }
}

struct Execution<'a> {
    job: &'a Job,
    store: Option<&'a dyn ArrayStore>,
    /// What results may name.
    registry: Registry,
    whole: Task,
    partitions: Vec<UInt32Array>,
    outcomes: Vec<OnceLock<Result<Done>>>,
    /// Partitions before it still run, so the error is the same on any number of threads.
    first_failure: AtomicUsize,
    bar: ProgressBar,
}

/// A partition that has to be worked out.
struct Pending {
    at: usize,
    task: Task,
    entry: Option<Entry>,
}

impl Execution<'_> {
    fn all(&self, locally: impl Fn(&Task) -> Result<Done> + Sync) {
        #[cfg(feature = "cluster")]
        if let Some(cluster) = &self.job.cluster {
            return cluster.in_waves(self.partitions.len(), |wave| {
                let wave: Vec<_> = wave.filter_map(|at| self.pending(at)).collect();
                let tasks: Vec<_> = wave.iter().map(|pending| &pending.task).collect();
                for (pending, outcome) in wave.iter().zip(cluster.perform(&tasks, &self.registry)) {
                    self.finish(pending, outcome);
                }
            });
        }
        let _pass = crate::source::ChunkCache::global().pass();
        parallel::in_turn(self.partitions.len(), &|at| {
            self.pending(at).iter().for_each(|it| self.finish(it, locally(&it.task)));
        });
    }

    fn pending(&self, at: usize) -> Option<Pending> {
        if at > self.first_failure.load(Relaxed) {
            return None;
        }
        let prepare = || {
            let task = self.whole.take(&self.partitions[at])?;
            #[cfg(feature = "cluster")]
            if self.job.cluster.is_some() {
                // An executor is not told what a loaded dataset's files were like.
                let check = |item: &crate::source::Item| {
                    use crate::formats::references::{check_saved, may_link};
                    match may_link(item.descriptor()) {
                        true => item.reader().map(drop),
                        false => check_saved(&**item.source(), item.key()),
                    }
                };
                session::items_of(&task)?
                    .iter()
                    .filter(|it| it.opened().is_none())
                    .try_for_each(check)?;
            }
            let entry = |folder| Entry::of(&task, folder, self.job.code_version.as_deref());
            let entry = self.job.folder.as_deref().map(entry).transpose()?;
            let done = entry.as_ref().map_or(Ok(None), |entry| entry.read(&self.registry))?;
            Ok((Pending { at, task, entry }, done))
        };
        match prepare() {
            Ok((pending, None)) => return Some(pending),
            Ok((_, Some(done))) => self.record(at, Ok(done)),
            Err(error) => self.record(at, Err(error)),
        }
        None
    }

    fn finish(&self, Pending { at, entry, .. }: &Pending, outcome: Result<Done>) {
        let keep = |done: Done| {
            let kept = entry.iter().try_for_each(|it| it.write(&done));
            kept.inspect_err(|_| self.discard(&done)).map(|()| done)
        };
        self.record(*at, outcome.and_then(keep));
    }

    /// Removes the arrays of a partition that nothing will name.
    fn discard(&self, done: &Done) {
        if let Some(store) = self.store {
            done.written.iter().for_each(|name| _ = store.remove(name));
        }
    }

    fn record(&self, at: usize, outcome: Result<Done>) {
        if outcome.is_err() {
            self.first_failure.fetch_min(at, Relaxed);
        }
        self.bar.inc(self.partitions[at].len() as u64);
        _ = self.outcomes[at].set(outcome);
    }

    fn columns(&self) -> Result<Vec<Column>> {
        let outcomes = self.outcomes.iter().map(|outcome| {
            outcome.get().expect("all run until one fails").as_ref().map_err(Clone::clone)
        });
        let done = outcomes.collect::<Result<Vec<_>>>()?;
        let places = self.job.by_chunk.then(|| {
            let mut places = vec![0; self.whole.len()];
            let rows = self.partitions.iter().flat_map(|rows| rows.values());
            rows.zip(0_u32..).for_each(|(&row, place)| places[row as usize] = place);
            UInt32Array::from(places)
        });
        let column = |at: usize| {
            let column = Column::concat(&Vec::from_iter(done.iter().map(|it| &it.columns[at])))?;
            match &places {
                Some(places) => column.take(places),
                None => Ok(column),
            }
        };
        (0..self.whole.nodes.len()).map(column).collect()
    }
}
