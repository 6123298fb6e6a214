//! Files that another program changes while they are being read.

#![cfg(target_os = "linux")]

use crate::array_files::{Folder, WavKind, npy_bytes};
use crate::rasters::tiff_writer::{DEFLATE, Page, Writer};
use crate::support::{alone, fails};
use patchframe::ErrorKind::Changed;
use patchframe::formats::{Formats, Npy, Wav};
use patchframe::ndarray::{Array1, Array2, ArrayD, array, s};
use patchframe::prelude::*;
use patchframe::source::{Handle, ItemInfo, OpenFiles, Runtime};
use patchframe::tiles::{Scan, TileArray};
use std::fs::{self, File, Permissions};
use std::io::{Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Gives `path` the modification time of `like`.
fn date_like(path: &Path, like: &Path) -> Result {
    Ok(File::options().write(true).open(path)?.set_modified(like.metadata()?.modified()?)?)
}

/// Rewrites a file as `cp -p` would from one of the same age.
fn rewrite_keeping_time(path: &Path, bytes: &[u8]) -> Result {
    let time = path.metadata()?.modified()?;
    // Some kernels' clocks tick only every few milliseconds.
    std::thread::sleep(std::time::Duration::from_millis(20));
    fs::write(path, bytes)?;
    Ok(File::options().write(true).open(path)?.set_modified(time)?)
}

/// Rows of 4 KiB, in which no element is zero and no two are equal.
fn grid(first: u32, rows: usize) -> Array2<u32> {
    Array2::from_shape_fn((rows, 1024), |(y, x)| first + (y * 1024 + x) as u32)
}

#[derive(Schema)]
struct Patch {
    image: Lazy<u32, (Y, X)>,
}

#[test]
fn a_hundred_copies_over_a_file_that_is_being_loaded_give_its_data_or_an_error() -> Result {
    let (folder, old) = (Folder::new(), grid(1, 256));
    let (old_bytes, path) = (npy_bytes(old.clone()), folder.write("a.npy", []));
    let same_size = folder.write("same.npy", npy_bytes(grid(1 << 30, 256)));
    let shorter = folder.write("short.npy", npy_bytes(grid(1 << 30, 100)));
    for run in 0..100 {
        fs::write(&path, &old_bytes)?;
        let new = if run % 4 == 0 { &shorter } else { &same_size };
        date_like(&path, new)?;
        std::thread::sleep(std::time::Duration::from_millis(10));
        // Whole rows are one range of the file, and narrow windows are many.
        let (scene, width) = (Npy::<u32, (Y, X)>::open(&path)?, [1024, 8, 500][run % 3]);
        let patch = |_| Patch { image: scene.slice((Y(128)..Y(256), X(0)..X(width))).unwrap() };
        let loader = Dataset::from_rows((0..64).map(patch))?.batches(2, |c| c.image).workers(2);
        let right = old.slice(s![128.., ..width as usize]).to_owned();
        let mut batches = (0..).flat_map(|epoch| loader.epoch(epoch));
        let mut read_one = || -> Result {
            let batch = batches.next().unwrap()?;
            assert!(batch.outer_iter().all(|it| it.as_slice() == right.as_slice()), "run {run}");
            Ok(())
        };
        (0..3).try_for_each(|_| read_one())?;
        let keeps_time = (run % 2 == 1).then_some("-p");
        let mut copy = Command::new("cp").args(keeps_time).arg(new).arg(&path).spawn()?;
        while copy.try_wait()?.is_none() && read_one().is_ok() {}
        assert!(copy.wait()?.success());
        let error = fails((0..100).try_for_each(|_| read_one()), Changed, &[]);
        assert_eq!(error.file(), Some(&*path));
    }
    Ok(())
}

#[test]
fn windows_of_a_file_that_is_read_again_and_again_are_right_in_any_order_and_step() -> Result {
    let folder = Folder::new();
    let all = ArrayD::from_shape_fn(vec![3, 70, 900], |at| (at[0] * 70 + at[1]) * 900 + at[2]);
    let all = all.mapv(|value| value as u32);
    let cell = Npy::<u32, (Band, Y, X)>::open(folder.write("a.npy", npy_bytes(all.clone())))?;
    for (turn, width) in [1, 3, 100, 700, 800, 900].into_iter().cycle().take(36).enumerate() {
        let (y, x, down, across) = (turn, (turn * 37) % (901 - width), 1 + turn / 12, 1 + turn % 5);
        let window = Slice::new((Y(y as i64)..Y(70), X(x as i64)..X((x + width) as i64)))?;
        let found = cell.slice(window.step(Y(down as i64))?.step(X(across as i64))?)?.load()?;
        assert_eq!(found, all.slice(s![.., y..;down, x..x + width;across]), "turn {turn}");
    }
    Ok(())
}

#[test]
fn a_file_that_is_rewritten_with_its_size_and_time_is_an_error_even_from_the_cache() -> Result {
    let folder = Folder::new();
    let tiff = |value| {
        let page = Page { compression: DEFLATE, ..Page::default() };
        Writer::default().write(&[(&page, &ArrayD::from_elem(vec![1, 32, 32], value))])
    };
    let wav = |value| WavKind::mono(8000, 2).file([value; 99]);
    let npy = |value: u8| npy_bytes(Array1::from_elem(99, value));
    for (name, old, new) in
        [("a.tif", tiff(1), tiff(2)), ("a.wav", wav(1), wav(2)), ("a.npy", npy(1), npy(2))]
    {
        let path = folder.write(name, old);
        let cell = Formats::new().open(&path)?;
        let last = cell.info()?.dims().last().unwrap().to_owned();
        let part =
            cell.slice(&patchframe::dims::AnySlice::new().samples(&last, None, Some(4))?)?;
        assert_eq!(part.load()?, part.load()?);
        rewrite_keeping_time(&path, &new)?;
        fails(part.load(), Changed, &[name]);
        assert!(Formats::new().open(&path)?.load().is_ok());
    }
    Ok(())
}

/// Reads whole files of bytes, which are therefore cached.
struct Bytes;

impl Source for Bytes {
    const NAME: &str = "test.bytes";
    type Capability = Runtime;
    type Item = PathBuf;
    type Element = u8;
    type Dims = X;

    fn info(&self, path: &PathBuf) -> Result<ItemInfo<X>> {
        Ok(ItemInfo::new(path.metadata()?.len() as usize))
    }

    fn read_full(&self, path: &PathBuf) -> Result<Array1<u8>> {
        Ok(fs::read(path)?.into())
    }
}

#[test]
fn the_file_of_a_users_source_is_watched_too() -> Result {
    let folder = Folder::new();
    let path = folder.write("a.raw", [1, 2, 3]);
    let part = Handle::new(Bytes)?.item(&path).slice(X(1)..)?;
    assert_eq!(part.load()?, array![2, 3]);
    let change = |_: &mut File| rewrite_keeping_time(&path, &[4, 5, 6]);
    fails(OpenFiles::new().with(&path, |path| Ok(File::open(path)?), change), Changed, &["a.raw"]);
    fails(part.load(), Changed, &["a.raw"]);
    Ok(())
}

#[test]
fn new_permissions_and_links_are_no_change_unless_the_bytes_differ() -> Result {
    let folder = Folder::new();
    let wav = |value| WavKind::mono(8000, 2).file([value; 2]);
    let path = folder.write("a.wav", wav(8192));
    let cell = Wav::open(&path)?;
    fs::set_permissions(&path, Permissions::from_mode(0o600))?;
    assert_eq!(cell.load()?, array![[0.25, 0.25]]);
    fs::hard_link(&path, path.with_extension("backup"))?;
    assert_eq!(cell.load()?, array![[0.25, 0.25]]);
    rewrite_keeping_time(&path, &wav(1))?;
    fs::set_permissions(&path, Permissions::from_mode(0o640))?;
    fails(cell.load(), Changed, &["a.wav"]);
    Ok(())
}

#[test]
fn an_open_archive_outlasts_its_manifest() -> Result {
    alone("-c 0", || {
        let folder = Folder::new();
        let part = |len: u32| npy_bytes(Array1::from_elem(1 + (len * len % 7) as usize, len));
        let files: Vec<_> =
            (0..50).map(|at| folder.write(&format!("{at}.npy"), part(at))).collect();
        let (scanned, path) =
            (Scan::along("dim_0").files(files)?.into_array(), folder.write("m", []));
        scanned.save(&path)?;
        let opened = TileArray::open(&path)?;
        fs::write(&path, [])?;
        assert_eq!(opened.load()?, scanned.load()?);
        assert!(opened.verify()?.is_empty());
        Ok(())
    })
}

#[test]
fn files_larger_together_than_the_address_space_are_read() -> Result {
    alone("-v 4000000", || {
        const SIDE: usize = 4096;
        let (folder, mut patches) = (Folder::new(), Vec::new());
        let text = format!("{{'descr': '<u4', 'fortran_order': False, 'shape': ({SIDE}, {SIDE})}}");
        let header = [b"\x93NUMPY\x01\0\x76\0", format!("{text:117}\n").as_bytes()].concat();
        for number in 0..100_u32 {
            // All but the last element is a hole, which takes no room on the disk.
            let path = folder.write(&format!("{number}.npy"), &header);
            let mut file = File::options().write(true).open(&path)?;
            file.seek(SeekFrom::End(4 * (SIDE * SIDE - 1) as i64))?;
            file.write_all(&number.to_le_bytes())?;
            let corner = Npy::open(path)?.slice((Y(SIDE as i64 - 16).., X(SIDE as i64 - 2)..))?;
            patches.push(Patch { image: corner });
        }
        let loader = Dataset::from_rows(patches)?.batches(10, |c| c.image).workers(2);
        for epoch in 0..4 {
            assert_eq!(
                loader.epoch(epoch).map(|batch| Ok(batch?.sum())).sum::<Result<u32>>()?,
                4950
            );
        }
        assert!(Vec::<u8>::new().try_reserve_exact(1 << 30).is_ok());
        assert!(!fs::read_to_string("/proc/self/maps")?.contains(".npy"));
        Ok(())
    })
}
