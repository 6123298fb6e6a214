//! `map_field` and `offload_with`: the same rows however they are cut up, and wherever they run.

#[cfg(feature = "cluster")]
pub mod cluster;
#[cfg(all(feature = "cluster", unix))]
mod secret;

use crate::support::{fails, seeded};
use patchframe::formats::{Npy, write_npy};
use patchframe::ndarray::Array1;
use patchframe::prelude::*;
use patchframe::store::NpyStore;
use patchframe::{Error, ErrorKind, Function, Job};
use proptest::prelude::*;
use std::fs;
use std::path::Path;
use std::sync::Mutex;

type Trace = Lazy<i32, Time>;

const SAMPLES: i32 = 1000;

#[derive(Schema)]
struct Clip {
    #[patchframe(index)]
    name: String,
    span: Slice<Time>,
    #[patchframe(slice_by = span)]
    samples: Trace,
}

#[derive(Schema)]
struct Sum {
    sum: i32,
}

#[derive(Schema)]
struct Features {
    ends: Vec<i32>,
    before: Option<String>,
}

const SUM: Function<Trace, i32> = Function::new("test.sum", |samples: Array1<i32>| samples.sum());
const ENDS: Function<Trace, Vec<i32>> =
    Function::new("test.ends", |it: Array1<i32>| vec![it[0], it[3]]);
const PICKY: Function<Trace, i32> =
    Function::fallible("test.picky", |it: Array1<i32>| match it[0] {
        30 | 70 => Err(Error::new(ErrorKind::Shape, "too quiet")),
        first => Ok(first),
    });

/// A clip of four samples at each start, in three files that count from 0 to 2999 between them.
fn clips(folder: &Path, starts: impl IntoIterator<Item = i32>) -> Result<Dataset<Clip>> {
    let file = |first: i32| {
        let path = folder.join(format!("{first}.npy"));
        if !path.exists() {
            write_npy(
                fs::File::create(&path)?,
                &Array1::from_iter(first..first + SAMPLES + 3).into(),
            )?;
        }
        Npy::open(path)
    };
    let files = [file(0)?, file(SAMPLES)?, file(2 * SAMPLES)?];
    let clip = |(row, start): (usize, i32)| {
        let (samples, at) =
            (Trace::clone(&files[(start / SAMPLES) as usize]), i64::from(start % SAMPLES));
        Ok(Clip { name: format!("c{row}"), span: Slice::new(Time(at)..Time(at + 4))?, samples })
    };
    Dataset::from_rows(starts.into_iter().enumerate().map(clip).collect::<Result<Vec<_>>>()?)
}

fn sums(clips: &Dataset<Clip>, function: Function<Trace, i32>, job: &Job) -> Result<Vec<i32>> {
    let summed = clips.map_field(|c| Cols::<Sum> { sum: c.samples.call(function) }, job)?;
    Ok(summed.column(|c| c.sum)?.to_vec())
}

fn agrees_with_counting(starts: &[i32], job: &Job) -> Result {
    let folder = tempfile::tempdir()?;
    let clips = clips(folder.path(), starts.iter().copied())?;
    let mapped = clips.map_field(
        |c| Cols::<Features> { ends: c.samples.call(ENDS), before: c.name.lag(1) },
        job,
    )?;
    assert_eq!((mapped.identity(), mapped.labels()?), (clips.identity(), clips.labels()?));
    let stored =
        clips.offload_with(|c| c.samples, &NpyStore::new(folder.path().join("out")), job)?;
    assert!(stored.couplings().is_empty());

    // Nothing is left to read.
    (0..3)
        .try_for_each(|at| fs::remove_file(folder.path().join(format!("{}.npy", at * SAMPLES))))?;
    let features = mapped.select::<Features>()?;
    assert_eq!((features.len(), stored.len()), (starts.len(), starts.len()));
    for (row, &start) in starts.iter().enumerate() {
        let Features { ends, before } = features.row(row)?;
        assert_eq!(
            (ends, before),
            (vec![start, start + 3], row.checked_sub(1).map(|it| format!("c{it}")))
        );
        assert_eq!(stored.row(row)?.samples.load()?, Array1::from_iter(start..start + 4));
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn partitions_and_places_do_not_show_in_the_result(
        starts in proptest::collection::vec(0..3 * SAMPLES, 0..40),
        rows in 1..20_usize,
        by_chunk: bool,
    ) {
        let job = if by_chunk { Job::new().by_chunk() } else { Job::new() }.rows(rows);
        agrees_with_counting(&starts, &job).unwrap();
        #[cfg(feature = "cluster")]
        agrees_with_counting(&starts, &job.on(cluster::shared())).unwrap();
    }
}

fn names_the_first_bad_row(job: Job) -> Result {
    let (folder, job) = (tempfile::tempdir()?, job.rows(7));
    let error =
        fails(sums(&clips(folder.path(), 0..99)?, PICKY, &job), ErrorKind::Shape, &["too quiet"]);
    assert_eq!((error.row(), error.field()), (Some("\"c30\""), Some("sum")));

    let (lost, out) = (clips(folder.path(), 980..1020)?, tempfile::tempdir()?);
    fs::remove_file(folder.path().join("1000.npy"))?;
    fails(
        lost.offload_with(|c| c.samples, &NpyStore::new(out.path()), &job),
        ErrorKind::Io,
        &["1000.npy"],
    );
    assert_eq!(out.path().read_dir()?.count(), 0);
    Ok(())
}

#[test]
fn a_failure_names_the_first_bad_row_and_leaves_no_file() -> Result {
    names_the_first_bad_row(Job::new())
}

#[test]
fn a_restart_does_only_what_is_unfinished_damaged_or_changed() -> Result {
    /// The first sample of each clip that was read, and one to fail on.
    static SEEN: Mutex<(Vec<i32>, i32)> = Mutex::new((Vec::new(), 2005));
    const WATCHED: Function<Trace, i32> = Function::fallible("test.watched", |it: Array1<i32>| {
        let (seen, bad) = &mut *SEEN.lock().unwrap();
        seen.push(it[0]);
        if it[0] == *bad { Err(Error::other("the power failed")) } else { Ok(it.sum()) }
    });
    let (folder, progress) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let starts = || (0..20).chain(1000..1010).chain(2000..2010);
    let job = Job::new().rows(10).resume_in(progress.path());
    fails(sums(&clips(folder.path(), starts())?, WATCHED, &job), ErrorKind::Other, &["power"]);

    let redone = || {
        *SEEN.lock().unwrap() = (Vec::new(), -1);
        let found = sums(&clips(folder.path(), starts())?, WATCHED, &job)?;
        assert_eq!(found, Vec::from_iter(starts().map(|start| 4 * start + 6)));
        let mut seen = SEEN.lock().unwrap().0.clone();
        seen.sort_unstable();
        Result::<_>::Ok(seen)
    };
    assert_eq!(redone()?, Vec::from_iter(2000..2010));
    assert!(redone()?.is_empty());

    let part = progress.path().read_dir()?.next().unwrap()?.path();
    fs::write(
        &part,
        fs::read(&part)?.iter().map(|&it| if it == b'0' { b'1' } else { it }).collect::<Vec<_>>(),
    )?;
    assert_eq!(redone()?.len(), 10);

    let changed = fs::File::options().write(true).open(folder.path().join("1000.npy"))?;
    changed.set_modified(std::time::UNIX_EPOCH)?;
    assert_eq!(redone()?, Vec::from_iter(1000..1010));
    Ok(())
}

#[cfg(feature = "zarr")]
#[test]
fn rows_of_one_chunk_share_a_partition() -> Result {
    #[derive(Schema)]
    struct Whole {
        samples: Trace,
    }
    // Two chunks of 4 MiB.
    let (folder, progress, len) = (tempfile::tempdir()?, tempfile::tempdir()?, 1 << 21);
    let whole =
        Dataset::from_rows([Whole { samples: Lazy::from_array(Array1::from_iter(0..len)) }])?;
    let store = patchframe::store::ZarrStore::new(folder.path());
    let samples = whole.offload(|c| c.samples, &store)?.row(0)?.samples;
    let starts = Vec::from_iter((0..12).map(|row| row + row % 2 * len / 2));
    let clip = |&at: &i32| Clip {
        name: at.to_string(),
        span: Slice::new(Time(at.into())..Time((at + 1).into())).unwrap(),
        samples: samples.clone(),
    };
    let job = Job::new().rows(2).by_chunk().resume_in(progress.path());
    assert_eq!(sums(&Dataset::from_rows(starts.iter().map(clip))?, SUM, &job)?, starts);
    assert_eq!(progress.path().read_dir()?.count(), 2);
    Ok(())
}

fn refuses_what_cannot_be_written_down(job: &Job) -> Result {
    #[derive(Schema)]
    struct Copied {
        copy: Trace,
    }
    let folder = tempfile::tempdir()?;
    let clips = clips(folder.path(), 0..40)?;
    let closure = |_: Array1<i32>| -> i32 { panic!("work has started") };
    let unnamed = clips.map_field(|c| Cols::<Sum> { sum: c.samples.apply(closure) }, job);
    fails(unnamed, ErrorKind::Unsaveable, &["closure", "Function"]);
    let arrays = clips.map_field(|c| Cols::<Copied> { copy: c.samples }, job);
    fails(arrays, ErrorKind::Unsaveable, &["`copy`", "offload_with"]);

    let last =
        Clip { name: "last".into(), samples: Lazy::from_array(Array1::zeros(9)), ..clips.row(0)? };
    let mixed = Dataset::from_rows(clips.rows()?.chain([Ok(last)]).collect::<Result<Vec<_>>>()?)?;
    fails(sums(&mixed, SUM, job), ErrorKind::Unsaveable, &["Portable", "last"]);
    Ok(())
}

#[test]
fn a_job_that_resumes_refuses_closures_and_arrays_in_memory_before_any_work() -> Result {
    let progress = tempfile::tempdir()?;
    refuses_what_cannot_be_written_down(&Job::new().resume_in(progress.path()))?;
    assert_eq!(progress.path().read_dir()?.count(), 0);
    fails(
        sums(&clips(progress.path(), 0..3)?, SUM, &Job::new().rows(0)),
        ErrorKind::InvalidArgument,
        &["one row"],
    );
    Ok(())
}
