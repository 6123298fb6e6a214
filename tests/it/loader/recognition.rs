//! A checkpoint knows its data, wherever that lies.

use super::resume::after;
use crate::array_files::npy_bytes;
use crate::support::fails;
use patchframe::ErrorKind::Conflict;
use patchframe::formats::Npy;
use patchframe::loader::{Batches, Checkpoint};
use patchframe::ndarray::{Array1, Array2};
use patchframe::prelude::*;
use patchframe::store::NpyStore;
use patchframe::tiles::Scan;
use patchframe::{Dataset, store};
use std::fs;
use std::path::{Path, PathBuf};

type Trace = Lazy<i32, Time>;

#[derive(Schema)]
struct Clip {
    path: PathBuf,
    window: Slice<Time>,
    #[patchframe(slice_by = window)]
    data: Trace,
}

fn ramp(from: i32) -> Array1<i32> {
    (from..from + 12).collect()
}

fn write(folder: &Path, files: [(&str, i32); 2]) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    for (name, from) in files {
        fs::write(folder.join(format!("{name}.npy")), npy_bytes(ramp(from)))?;
    }
    Ok(folder.into())
}

fn clips_of(files: &Dataset<store::File<Trace>>, size: i64) -> Result<Dataset<Clip>> {
    let plan = files.windows(|c| c.data, Grid::new(Time(size)).stride(Time(4)))?;
    files.explode(&plan)?.select()
}

fn clips(folder: &Path) -> Result<Dataset<Clip>> {
    clips_of(&Npy::discover(folder)?, 4)
}

fn loader(clips: &Dataset<Clip>) -> Batches<Array2<i32>> {
    clips.batches(2, |c| c.data).shuffle(1)
}

#[track_caller]
fn assert_resumes(loader: &Batches<Array2<i32>>, checkpoint: &Checkpoint) {
    let rest: Vec<_> = loader.resume(checkpoint).unwrap().map(Result::unwrap).collect();
    assert_eq!(rest, loader.epoch(0).skip(1).map(Result::unwrap).collect::<Vec<_>>());
    assert_eq!(rest.len(), 2);
}

#[test]
fn a_checkpoint_is_refused_over_other_files_or_windows() -> Result {
    let root = tempfile::tempdir()?;
    let own = write(&root.path().join("own"), [("a", 0), ("b", 100)])?;
    let checkpoint = after(&loader(&clips(&own)?), 0, 1);

    let others = clips(&write(&root.path().join("others"), [("c", 0), ("d", 100)])?)?;
    fails(loader(&others).resume(&checkpoint), Conflict, &["files", "`epoch(0)`"]);
    fails(others.batches(2, |c| c.window).shuffle(1).resume(&checkpoint), Conflict, &["files"]);
    let namesakes = clips(&write(&root.path().join("namesakes"), [("a", 0), ("b", 200)])?)?;
    fails(loader(&namesakes).resume(&checkpoint), Conflict, &["same names"]);
    let shorter = clips_of(&Npy::discover(&own)?, 3)?;
    fails(loader(&shorter).resume(&checkpoint), Conflict, &["windows"]);
    Ok(())
}

#[test]
fn a_checkpoint_is_refused_over_other_values_that_the_loader_uses() -> Result {
    #[derive(Schema)]
    struct Row {
        class: String,
        marks: Vec<f32>,
        note: Option<u8>,
    }
    let loader = |class: &str, mark, note| {
        let row = |_| Row { class: class.into(), marks: vec![0.5, mark], note };
        Dataset::from_rows((0..6).map(row)).unwrap().batches(2, |c| (c.class, c.marks))
    };
    let checkpoint = after(&loader("owl", 1.0, None), 0, 1);
    fails(loader("wren", 1.0, None).resume(&checkpoint), Conflict, &["values"]);
    fails(loader("owl", 2.0, None).resume(&checkpoint), Conflict, &["values"]);
    assert_eq!(loader("owl", 1.0, Some(3)).resume(&checkpoint)?.len(), 2);
    Ok(())
}

#[test]
fn arrays_in_memory_and_archives_are_known_by_what_they_hold() -> Result {
    let root = tempfile::tempdir()?;
    let archive = |folder: &str, from| -> Result<Trace> {
        let folder = write(&root.path().join(folder), [("a", from), ("b", 100)])?;
        let files = patchframe::source::Handle::new(Npy::<i32, Time>::default())?;
        let paths = ["a.npy", "b.npy"].map(|name| folder.join(name));
        Scan::along("time").items(&files, paths)?.array().lazy()
    };
    let in_memory = |from| Lazy::from_array(ramp(from));
    for [own, copy, other] in [
        [in_memory(0), in_memory(0), in_memory(1)],
        [archive("own", 0)?, archive("copy", 0)?, archive("other", 1)?],
    ] {
        let loader = |data: Trace| super::prepare::of_cells(vec![data; 6]).batches(2, |c| c.data);
        let checkpoint = after(&loader(own), 0, 1);
        assert_resumes(&loader(copy), &checkpoint);
        fails(loader(other).resume(&checkpoint), Conflict, &["other data"]);
    }
    Ok(())
}

#[test]
fn a_checkpoint_resumes_over_its_data_wherever_that_has_gone() -> Result {
    let root = tempfile::tempdir()?;
    let (old, new) = (root.path().join("old"), root.path().join("new"));
    let before = clips(&write(&old.join("data"), [("a", 0), ("b", 100)])?)?;
    let checkpoint = after(&loader(&before), 0, 1);
    let with_paths = |clips: &Dataset<Clip>| clips.batches(2, |c| (c.path, c.data)).shuffle(1);
    let of_paths = after(&with_paths(&before), 0, 1);
    #[cfg(feature = "parquet")]
    before.save(old.join("set"))?;
    fs::rename(&old, &new)?;

    let moved = clips(&new.join("data"))?;
    assert_resumes(&loader(&moved), &checkpoint);
    assert_eq!(with_paths(&moved).resume(&of_paths)?.len(), 2);
    assert_eq!(with_paths(&moved).resume(&checkpoint)?.len(), 2);
    let erased = moved.erase()?.batches(2, |c| c.col::<Trace>("data")).shuffle(1);
    assert_resumes(&erased, &checkpoint);
    #[cfg(feature = "parquet")]
    assert_resumes(&loader(&Dataset::load(new.join("set"))?), &checkpoint);

    let offloaded = || moved.offload(|c| c.data, &NpyStore::new(root.path().join("store")));
    assert_resumes(&loader(&offloaded()?), &after(&loader(&offloaded()?), 0, 1));
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn references_and_nested_datasets_are_known_after_saving() -> Result {
    let root = tempfile::tempdir()?;
    let files =
        Npy::<i32, Time>::discover(write(&root.path().join("data"), [("a", 0), ("b", 9)])?)?;
    let plan = files.windows(|c| c.data, Grid::new(Time(4)))?.erase()?;
    let nested = Dataset::from_rows((0..3).map(|_| Nest { files: files.clone() }))?.erase()?;
    for (name, rows) in [("plan", plan), ("nested", nested)] {
        rows.save(root.path().join(name))?;
        let loaded = Dataset::<patchframe::schema::Erased>::load(root.path().join(name))?;
        let checkpoint = after(&rows.batches(2, |_| patchframe::expr::row_number()), 0, 1);
        assert_eq!(after(&loaded.batches(2, |_| patchframe::expr::row_number()), 0, 1), checkpoint);
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[derive(Schema)]
struct Nest {
    files: Dataset<store::File<Trace>>,
}

#[test]
fn a_file_that_is_mended_does_not_stop_a_run_from_resuming() -> Result {
    let root = tempfile::tempdir()?;
    let files = [("a", 0), ("b", 100)];
    let damaged = clips(&write(root.path(), files)?)?;
    fs::remove_file(root.path().join("b.npy"))?;
    let checkpoint = after(&loader(&damaged).skip_bad_rows(), 0, 1);
    assert_resumes(&loader(&clips(&write(root.path(), files)?)?), &checkpoint);
    Ok(())
}

#[test]
fn the_same_data_gives_the_same_checkpoint_in_every_release() -> Result {
    let root = tempfile::tempdir()?;
    let loader = loader(&clips(&write(root.path(), [("a", 0), ("b", 100)])?)?);
    let saved = serde_json::to_string(&after(&loader, 0, 1)).unwrap();
    assert_eq!(saved, include_str!("../../fixtures/checkpoints-v2/clips.json").trim());
    Ok(())
}
