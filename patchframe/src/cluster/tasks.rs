//! The partitions of a job as Ballista's tasks.

use super::Cluster;
use super::plan::Requests;
use super::request::{Report, Request};
use crate::deferred::Registry;
use crate::deferred::stored::message::unpack;
use crate::error::{Error, Result, ensure};
use crate::query::fusion::source::Shape;
use crate::task::{Done, Task};
use arrow_array::cast::AsArray;
use arrow_schema::{DataType, Field, Schema};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Ballista gives a job's results only at its end, so small ones are sent, many at a time.
const WAVES_AT_ONCE: usize = 32;

impl Cluster {
    /// Calls `send` on the parts of `0..tasks`, in order, with two tasks out for each core.
    pub(crate) fn in_waves(&self, tasks: usize, send: impl Fn(Range<usize>) + Sync) {
        let out = self.cores.saturating_mul(2).min(tasks).max(1);
        let (size, next) = (out.div_ceil(WAVES_AT_ONCE), AtomicUsize::new(0));
        let sender = || {
            let starts = std::iter::repeat_with(|| next.fetch_add(size, Relaxed));
            starts.take_while(|&at| at < tasks).for_each(|at| send(at..tasks.min(at + size)));
        };
        std::thread::scope(|scope| (0..out.div_ceil(size)).for_each(|_| _ = scope.spawn(sender)));
    }

    /// The outcome of each task. `registry` has the sources that they may name.
    pub(crate) fn perform(&self, tasks: &[&Task], registry: &Registry) -> Vec<Result<Done>> {
        if tasks.is_empty() {
            return Vec::new();
        }
        match self.reports(tasks, registry) {
            Ok(reports) => reports.into_iter().map(|report| self.counted(report)).collect(),
            Err(error) => tasks.iter().map(|_| Err(error.clone())).collect(),
        }
    }

    fn reports(&self, tasks: &[&Task], registry: &Registry) -> Result<Vec<Report>> {
        let requests = tasks.iter().enumerate().map(|(number, task)| Request::Task(number, task));
        let schema = Schema::new(vec![Field::new("report", DataType::LargeBinary, true)]);
        let shape = Shape { schema: schema.into(), has_places: false, rows: None };
        let batches = self.collect(&Requests::plan(&Vec::from_iter(requests), shape)?)?;
        let reports = batches.iter().flat_map(|batch| batch.column(0).as_binary::<i64>()).flatten();
        let mut reports =
            reports.map(|report| unpack(report, registry)).collect::<Result<Vec<Report>>>()?;
        reports.sort_by_key(|report| report.number);
        ensure!(
            reports.iter().map(|report| report.number).eq(0..tasks.len()),
            Io,
            "the cluster did not give each of {} tasks one result",
            tasks.len()
        );
        Ok(reports)
    }

    fn counted(&self, Report { executor, outcome, .. }: Report) -> Result<Done> {
        outcome
            .map_err(Error::from)
            .inspect(|_| *self.tasks.lock().entry(executor).or_default() += 1)
    }
}
