//! Tests that run this binary again, to be killed or to live under a limit of open files.

#![cfg(target_os = "linux")]

use super::probe::{grid, probe, windows};
use crate::support::resident_kib;
use patchframe::Dataset;
use patchframe::formats::{GeoTiff, Raster};
use patchframe::loader::Batches;
use patchframe::ndarray::Array3;
use patchframe::prelude::*;
use patchframe::source::{FileAccess, Handle};
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Set in the second process, to the folder that it works in.
const FOLDER: &str = "PATCHFRAME_TEST_FOLDER";

/// The running test, in a process that may open 128 files.
fn this_test_again(folder: &Path) -> Result<Command> {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -n 128 && exec "$@""#, "sh"]).arg(std::env::current_exe()?);
    command.args([
        "--exact",
        "--nocapture",
        std::thread::current().name().expect("a test's thread is named"),
    ]);
    command.env(FOLDER, folder).stdin(Stdio::piped()).stdout(Stdio::piped());
    Ok(command)
}

fn training(workers: usize) -> Batches<Array3<i32>> {
    let loader = windows(&probe(24, Some(4)), &grid(3, 0..17, 4), 8).batches(4, |c| c.image);
    loader.shuffle_by_chunk(5, 2048).random_crop((Y(5), X(5))).random_turn(Y, X).workers(workers)
}

/// Appends three epochs' batches to a file. The first process waits to be killed in the second.
fn train(folder: &Path) -> Result {
    let saved = fs::read(folder.join("checkpoint")).ok();
    let saved: Option<patchframe::loader::Checkpoint> =
        saved.map(|json| serde_json::from_slice(&json).unwrap());
    let loader = training(if saved.is_some() { 2 } else { 3 });
    let mut out = File::options().create(true).append(true).open(folder.join("batches"))?;
    for number in saved.as_ref().map_or(0, |saved| saved.epoch())..3 {
        let mut epoch = match &saved {
            Some(saved) if saved.epoch() == number => loader.resume(saved)?,
            _ => loader.epoch(number),
        };
        while let Some(batch) = epoch.next() {
            writeln!(out, "{:?}", batch?.as_slice())?;
            let checkpoint = epoch.checkpoint();
            fs::write(folder.join("checkpoint"), serde_json::to_vec(&checkpoint).unwrap())?;
            if (number, checkpoint.batches()) == (1, 7) {
                println!("halfway");
                std::io::stdin().read_line(&mut String::new())?;
            }
        }
    }
    Ok(())
}

#[test]
fn a_killed_run_resumes_with_the_same_bytes() -> Result {
    if let Some(folder) = std::env::var_os(FOLDER) {
        return train(folder.as_ref());
    }
    let folder = tempfile::tempdir()?;
    let mut killed = this_test_again(folder.path())?.spawn()?;
    let mut lines = BufReader::new(killed.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().ends_with("halfway")));
    killed.kill()?;
    assert!(!killed.wait()?.success());
    assert!(this_test_again(folder.path())?.output()?.status.success());

    let loader = training(1);
    let unbroken = (0..3).flat_map(|epoch| loader.epoch(epoch));
    let unbroken: String =
        unbroken.map(|batch| format!("{:?}\n", batch.unwrap().as_slice())).collect();
    assert_eq!(fs::read_to_string(folder.path().join("batches"))?, unbroken);
    Ok(())
}

#[derive(Schema)]
struct Tile {
    pixels: Raster<i32>,
}

/// 3000, unless `PATCHFRAME_TEST_FILES` asks for more.
fn mosaic(folder: &Path) -> impl Iterator<Item = (i32, PathBuf)> {
    let files = std::env::var("PATCHFRAME_TEST_FILES").map_or(3000, |count| count.parse().unwrap());
    (0..files).map(move |k| (k, folder.join(format!("{k}.tif"))))
}

/// A TIFF of 4×4 `i32`, in one strip.
fn tiff_of(value: i32) -> Vec<u8> {
    let tags: [(u32, u32); 7] =
        [(256, 4), (257, 4), (258, 32), (262, 1), (273, 8), (279, 64), (339, 2)];
    let entries = tags.into_iter().flat_map(|(tag, value)| [tag | 3 << 16, 1, value]);
    let entries: Vec<_> = entries.flat_map(u32::to_le_bytes).collect();
    [&b"II*\0\x48\0\0\0"[..], &value.to_le_bytes().repeat(16), &[7, 0], &entries, &[0; 4]].concat()
}

fn read_mosaic(folder: &Path, access: FileAccess) -> Result {
    let files = Handle::new(GeoTiff::with(patchframe::formats::OpenOptions::new().access(access)))?;
    let tiles =
        Dataset::from_rows(mosaic(folder).map(|(_, path)| Tile { pixels: files.item(path) }))?;
    let (loader, mut used) = (tiles.batches(32, |c| c.pixels).shuffle(1).workers(4), Vec::new());
    for epoch in 0..3 {
        let (mut rows, mut sum) = (0, 0);
        for batch in loader.epoch(epoch) {
            let batch = batch?;
            (rows, sum) = (rows + batch.dim().0, sum + batch.mapv(i64::from).sum() as usize);
        }
        assert_eq!((rows, sum), (tiles.len(), 8 * rows * (rows - 1)));
        used.push((fs::read_dir("/proc/self/fd")?.count(), resident_kib()?));
    }
    eprintln!("{access:?}: open files and KiB after each epoch: {used:?}");
    assert!(used[2].0 <= used[0].0 && used[2].1 <= used[0].1 + used[0].1 / 20 + 512);
    Ok(())
}

#[test]
fn a_mosaic_of_many_files_is_read_under_a_limit_of_open_files_in_steady_memory() -> Result {
    if let Some(folder) = std::env::var_os(FOLDER) {
        let accesses = [FileAccess::Mapped, FileAccess::Positioned];
        return accesses.into_iter().try_for_each(|access| read_mosaic(folder.as_ref(), access));
    }
    let folder = tempfile::tempdir()?;
    mosaic(folder.path()).try_for_each(|(k, path)| fs::write(path, tiff_of(k)))?;
    let done = this_test_again(folder.path())?.output()?;
    let report = String::from_utf8_lossy(&done.stderr);
    println!("{report}");
    assert!(done.status.success() && report.contains("Positioned"));
    Ok(())
}
