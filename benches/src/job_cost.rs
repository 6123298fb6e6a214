//! `job_cost`: what `map_field` costs for each partition and each row, here and on a cluster.
//!
//! The rows are windows of 16 samples, so that almost all of the time is the library's own.

#[path = "../../examples/shared/local_cluster.rs"]
mod local_cluster;

use local_cluster::LocalCluster;
use patchframe::formats::{Npy, write_npy};
use patchframe::ndarray::Array1;
use patchframe::prelude::*;
use patchframe::{Error, Function, Job, Registry};
use std::time::Instant;

const WINDOW: usize = 16;
/// Partitions and the rows in each: the first pair shows a partition's cost, the second a row's.
const SHAPES: [(usize, usize); 2] = [(4000, 1), (128, 32_768)];

const TOTAL: Function<Lazy<u8, Time>, u32> = Function::new("bench.total", |samples: Array1<u8>| {
    samples.iter().map(|&it| u32::from(it)).sum()
});

#[derive(Schema)]
struct Trace {
    samples: Lazy<u8, Time>,
}

#[derive(Schema)]
struct Window {
    window: Slice<Time>,
    #[patchframe(slice_by = window)]
    samples: Lazy<u8, Time>,
}

#[derive(Schema)]
struct Total {
    total: u32,
}

/// The seconds of CPU that a process has used, on Linux.
fn busy(process: u32) -> Result<f64> {
    const TICKS: f64 = 100.0;
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat"))?;
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    let times = after_name.split_whitespace().skip(11).take(2).map(str::parse::<f64>);
    Ok(times.sum::<Result<f64, _>>().map_err(Error::other)? / TICKS)
}

/// The seconds that pass, and then those that each process is busy.
fn measure(job: Job, (partitions, size): (usize, usize), processes: &[u32]) -> Result<Vec<f64>> {
    let (file, rows) = (tempfile::Builder::new().suffix(".npy").tempfile()?, partitions * size);
    write_npy(file.as_file(), &Array1::<u8>::ones(rows * WINDOW).into())?;
    let traces = Dataset::from_rows([Trace { samples: Npy::open(file.path())? }])?;
    let plan = traces.windows(|c| c.samples, Grid::new(Time(WINDOW as i64)))?;
    let windows = traces.explode(&plan)?.select::<Window>()?;

    let clocks = || processes.iter().map(|&id| busy(id)).collect::<Result<Vec<_>>>();
    let (before, start, job) = (clocks()?, Instant::now(), job.rows(size));
    let totals = windows.map_field(|c| Cols::<Total> { total: c.samples.call(TOTAL) }, &job)?;
    let (seconds, after) = (start.elapsed().as_secs_f64(), clocks()?);
    if totals.scalar(|c| c.total.sum())? != (rows * WINDOW) as u64 {
        return Err(Error::other("the totals are wrong"));
    }
    Ok([seconds].into_iter().chain(after.iter().zip(before).map(|(a, b)| a - b)).collect())
}

fn main() -> Result {
    let local = LocalCluster::start(2, Registry::new().function(TOTAL))?;
    let others = local.processes.iter().map(|process| process.0.id());
    let processes: Vec<_> = [std::process::id()].into_iter().chain(others).collect();
    println!("microseconds: elapsed, and CPU of the caller, the scheduler and each executor");
    for (place, job) in [("threads", Job::new()), ("cluster", Job::new().on(&local.cluster))] {
        for (unit, shape) in ["partition", "row"].into_iter().zip(SHAPES) {
            let seconds = measure(job.clone(), shape, &processes)?;
            let each =
                seconds.iter().map(|it| format!("{:10.3}", it * 1e6 / (shape.0 * shape.1) as f64));
            println!("{place}, a {unit:9}{}", each.collect::<String>());
        }
    }
    Ok(())
}
