//! The library in a forked child, and beside the program's own threads.

#![cfg(target_os = "linux")]

use crate::array_files::{Folder, npy_bytes};
use crate::limits::numbers;
use crate::support::{alone, fails};
use patchframe::formats::Npy;
use patchframe::ndarray::{Array1, Array2, array};
use patchframe::prelude::*;
use patchframe::source::{Handle, ItemInfo, OpenFiles, Runtime};
use patchframe::tiles::Scan;
use std::fs::File;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[allow(unsafe_code)]
mod system {
    // SAFETY: these are POSIX's signatures, and none of the calls can break memory.
    unsafe extern "C" {
        pub safe fn fork() -> i32;
        pub safe fn alarm(seconds: u32) -> u32;
        pub safe fn waitpid(child: i32, status: &mut i32, options: i32) -> i32;
        pub safe fn _exit(code: i32) -> !;
    }
}

/// Runs `work` in a child, which ends itself if it hangs.
#[track_caller]
fn in_a_child(work: impl FnOnce() -> Result) {
    let (child, mut status) = (system::fork(), -1);
    if child == 0 {
        system::alarm(60);
        system::_exit(catch_unwind(AssertUnwindSafe(|| work().unwrap())).is_err().into());
    }
    assert_eq!((system::waitpid(child, &mut status, 0), status), (child, 0));
}

#[derive(Schema)]
struct Row {
    data: Lazy<u32, (Y, X)>,
}

/// Eight files, each full of its number.
fn files() -> (Folder, std::path::PathBuf) {
    let folder = Folder::new();
    let write =
        |at: u32| folder.write(&format!("{at}.npy"), npy_bytes(Array2::from_elem((2, 2), at)));
    let last = (0..8).map(write).max().unwrap();
    (folder, last.with_file_name("*.npy"))
}

/// Some of every kind of work that runs on several threads.
fn work_in_parallel(pattern: &Path) -> Result {
    let rows = Npy::<u32, (Y, X)>::discover(pattern)?.select::<Row>()?;
    assert_eq!(rows.statistics(|c| c.data, Y)?.means(), [3.5, 3.5]);
    assert_eq!(rows.filter(|c| c.data.nodata_share_with(0_u32).lt(0.5))?.len(), 7);
    let loader = rows.batches(2, |c| c.data).workers(2);
    assert_eq!(loader.epoch(0).map(|batch| Ok(batch?.sum())).sum::<Result<u32>>()?, 112);
    let archive = Scan::along("dim_0").files([pattern])?.into_array();
    assert!(archive.shape() == [16, 2] && archive.verify()?.is_empty());
    let many = numbers(5000);
    assert_eq!(many.sort_by(|c| c.n.desc())?.row(0)?.n, 4999);
    assert_eq!(many.join(&many, |a, b| a.n.eq(b.n))?.len(), 5000);
    let table = pattern.with_file_name("numbers.csv");
    many.write_csv(&table)?;
    let scan = crate::limits::Number::scan_csv(&table)?;
    assert_eq!(scan.scalar(|c| c.n.sum())?, 4999 * 2500);
    Ok(())
}

#[test]
fn a_child_and_its_own_child_work_in_parallel_after_their_parents_have() -> Result {
    alone("-c 0", || {
        let (_folder, pattern) = files();
        work_in_parallel(&pattern)?;
        in_a_child(|| {
            work_in_parallel(&pattern)?;
            in_a_child(|| work_in_parallel(&pattern));
            Ok(())
        });
        work_in_parallel(&pattern)
    })
}

#[test]
fn the_global_pool_is_left_to_the_program() -> Result {
    alone("-c 0", || {
        work_in_parallel(&files().1)?;
        assert!(rayon::ThreadPoolBuilder::new().build_global().is_ok());
        Ok(())
    })
}

#[test]
fn the_library_reaches_rayon_only_through_its_own_pool() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../patchframe/src");
    for file in crate::layers::files(&root).iter().filter(|it| !it.ends_with("parallel.rs")) {
        let code = crate::layers::code(file);
        for call in
            ["rayon::prelude", "rayon::iter", "rayon::join", "rayon::spawn", "rayon::current"]
        {
            assert!(!code.contains(call), "{file:?}");
        }
    }
}

#[test]
fn a_child_of_a_running_epoch_is_told_to_resume_it_and_can() -> Result {
    alone("-c 0", || {
        let (_folder, pattern) = files();
        let loader = Npy::<u32, (Y, X)>::discover(pattern)?.batches(1, |c| c.data).workers(3);
        let mut epoch = loader.epoch(0);
        assert_eq!(epoch.next().unwrap()?.sum(), 0);
        let rest = |epoch: &mut dyn Iterator<Item = Result<patchframe::ndarray::Array3<u32>>>| {
            epoch.map(|batch| Ok(batch?[[0, 0, 0]])).collect::<Result<Vec<_>>>()
        };
        in_a_child(|| {
            fails(rest(&mut epoch), patchframe::ErrorKind::Unsupported, &["parent", "`resume`"]);
            assert_eq!(rest(&mut loader.resume(&epoch.checkpoint())?)?, Vec::from_iter(1..8));
            Ok(())
        });
        assert_eq!(rest(&mut epoch)?, Vec::from_iter(1..8));
        Ok(())
    })
}

/// Its first read waits twice at the barrier.
struct Slow(Barrier, AtomicBool);

impl Source for Slow {
    const NAME: &str = "test.slow";
    type Capability = Runtime;
    type Item = u32;
    type Element = u8;
    type Dims = X;

    fn info(&self, _: &u32) -> Result<ItemInfo<X>> {
        Ok(ItemInfo::new(2))
    }

    fn read_full(&self, _: &u32) -> Result<Array1<u8>> {
        if !self.1.swap(true, Relaxed) {
            self.0.wait();
            self.0.wait();
        }
        Ok(array![4, 5])
    }
}

#[test]
fn a_child_does_not_wait_for_a_chunk_that_its_parent_is_decoding() -> Result {
    alone("-c 0", || {
        let slow = Handle::new(Slow(Barrier::new(2), false.into()))?;
        let part = slow.item(0_u32).slice(X(1)..)?;
        let load = || part.load().map(|found| assert_eq!(found, array![5]));
        let decoding = std::thread::spawn({
            let part = part.clone();
            move || part.load()
        });
        slow.source().0.wait();
        in_a_child(load);
        slow.source().0.wait();
        assert_eq!(decoding.join().unwrap()?, array![5]);
        Ok(())
    })
}

#[test]
fn a_child_does_not_move_its_parents_place_in_a_file() -> Result {
    alone("-c 0", || {
        let (folder, files) = (Folder::new(), OpenFiles::new());
        let path = folder.write("a.raw", [1, 2, 3]);
        let next = || {
            let mut byte = [0];
            files.with(&path, |path| Ok(File::open(path)?), |it| Ok(it.read_exact(&mut byte)?))?;
            Result::Ok(byte[0])
        };
        assert_eq!(next()?, 1);
        in_a_child(|| next().map(drop));
        assert_eq!(next()?, 2);
        Ok(())
    })
}

#[cfg(feature = "cloud")]
#[test]
fn a_child_reads_objects_and_leaves_its_parents_cache_alone() -> Result {
    alone("-c 0", || {
        let folder = Folder::new();
        let grid = |value: u32| Array2::from_elem((40, 1024), value);
        let server = crate::cloud::Server::start();
        let open = |value: u32| {
            let key = format!("{value}.npy");
            std::fs::copy(folder.write(&key, npy_bytes(grid(value))), server.path(&key))?;
            Npy::<u32, (Y, X)>::open(server.url(&key))
        };
        let (first, second) = (open(1)?, open(2)?);
        assert_eq!(first.load()?, grid(1));
        in_a_child(|| {
            assert_eq!((open(3)?.load()?, second.load()?), (grid(3), grid(2)));
            Ok(())
        });
        assert_eq!((first.load()?, second.load()?), (grid(1), grid(2)));
        Ok(())
    })
}
