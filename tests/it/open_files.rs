//! Live handles: their bound, and files that change under them.

use crate::array_files::{ACCESSES, Folder, npy_bytes};
use crate::support::alone;
use patchframe::ErrorKind;
use patchframe::formats::{Npy, OpenOptions};
use patchframe::ndarray::{Array1, array};
use patchframe::prelude::*;
use patchframe::source::{FileAccess, Handle, OpenFiles, open_file_count, set_open_file_limit};
use patchframe::tiles::Scan;
use std::fs::{self, File};
use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, SystemTime};

fn files(access: FileAccess) -> Result<Handle<Npy<u32, X>>> {
    Handle::new(Npy::with(OpenOptions::new().access(access)))
}

fn on_threads(count: usize, work: impl Fn(usize) -> Result + Sync) -> Result {
    std::thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..count).map(|at| scope.spawn(move || work(at))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn far_more_files_are_read_than_the_process_may_open_or_map() -> Result {
    alone("-n 128", || {
        let folder = Folder::new();
        let path = folder.write("many.npy", npy_bytes(array![7_u32]));
        let mapped = patchframe::limits::MAPPED_FILES;
        for (access, count) in [(FileAccess::Positioned, 500), (FileAccess::Mapped, mapped + 200)] {
            // Each cell has a handle of its own.
            let files = files(access)?;
            let cells: Vec<_> = (0..count).map(|_| files.item(&path)).collect();
            for cell in cells.iter().chain(&cells[..200]) {
                assert_eq!(cell.load()?, array![7]);
            }
            let mappings = || fs::read_to_string("/proc/self/maps").unwrap_or_default();
            assert!(mappings().matches("many.npy").count() <= mapped);
            drop(cells);
            assert_eq!((open_file_count(), mappings().matches("many.npy").count()), (0, 0));
        }
        Ok(())
    })
}

#[test]
fn more_threads_than_the_limit_take_turns() -> Result {
    static OPEN: AtomicUsize = AtomicUsize::new(0);
    static MOST: AtomicUsize = AtomicUsize::new(0);
    struct Counted;
    impl Drop for Counted {
        fn drop(&mut self) {
            OPEN.fetch_sub(1, SeqCst);
        }
    }
    let body = || {
        set_open_file_limit(16)?;
        let (folder, source) = (Folder::new(), files(FileAccess::Positioned)?);
        let write = |at: u32| folder.write(&format!("{at}.npy"), npy_bytes(array![at]));
        let paths: Vec<_> = (0..60).map(write).collect();
        let cells: Vec<_> = paths.iter().map(|path| source.item(path)).collect();
        let own = OpenFiles::new();
        let open = |_: &Path| {
            MOST.fetch_max(OPEN.fetch_add(1, SeqCst) + 1, SeqCst);
            Ok(Counted)
        };
        on_threads(48, |thread| {
            (0..60).map(|turn| (thread * 7 + turn) % 60).try_for_each(|at| {
                assert_eq!(cells[at].load()?, array![at as u32]);
                own.with(&paths[at], open, |_| {
                    std::thread::sleep(Duration::from_micros(200));
                    assert!(open_file_count() <= 16);
                    Ok(())
                })
            })
        })?;
        assert!((2..=16).contains(&MOST.load(SeqCst)));
        set_open_file_limit(2)?;
        assert!(open_file_count() <= 2 && set_open_file_limit(0).is_err());
        Ok(())
    };
    alone("-n 128", body)
}

#[test]
fn a_loader_keeps_to_the_limit() -> Result {
    #[derive(Schema)]
    struct Row {
        data: Lazy<u32, X>,
    }
    alone("-n 128", || {
        set_open_file_limit(16)?;
        let (folder, source) = (Folder::new(), files(FileAccess::Positioned)?);
        let write = |at: u32| folder.write(&format!("{at}.npy"), npy_bytes(array![at]));
        let rows = Dataset::from_rows((0..500).map(|at| Row { data: source.item(write(at)) }))?;
        let loader = rows.batches(4, |c| c.data).workers(8);
        let loader = loader.transform(|data, _| Ok((data[0], open_file_count() as u64)));
        let mut read = Vec::new();
        for batch in loader.epoch(0) {
            let (values, open) = batch?;
            assert!(open.iter().all(|&open| open <= 16), "{open}");
            read.extend(values);
        }
        assert_eq!(read, Vec::from_iter(0..500));
        Ok(())
    })
}

#[test]
fn a_read_that_needs_two_files_does_not_wait_for_ever() -> Result {
    alone("-n 128", || {
        set_open_file_limit(1)?;
        let (folder, own) = (Folder::new(), OpenFiles::new());
        let path = folder.write("a.npy", npy_bytes(array![3_u32]));
        let inner = files(FileAccess::Positioned)?.item(&path);
        on_threads(4, |_| {
            assert_eq!(own.with(&path, |path| Ok(File::open(path)?), |_| inner.load())?, array![3]);
            Ok(())
        })
    })
}

#[test]
fn a_change_of_directory_is_harmless() -> Result {
    alone("-n 128", || {
        let folder = Folder::new();
        let path = folder.write("a.npy", npy_bytes(array![3_u32]));
        std::env::set_current_dir(path.parent().unwrap())?;
        let cell = files(FileAccess::Mapped)?.item("a.npy");
        let archive = Scan::along("dim_0").files(["a.npy"])?.into_array();
        std::env::set_current_dir(std::env::temp_dir())?;
        assert_eq!(cell.load()?, array![3]);
        assert_eq!(archive.load()?, array![3_u32].into());
        Ok(())
    })
}

#[test]
#[cfg_attr(windows, ignore = "Windows refuses to change a mapped file")]
fn a_file_that_is_gone_cut_or_rewritten_is_an_error() -> Result {
    type Change = fn(&Path) -> std::io::Result<()>;
    let changes: [(Change, _); 3] = [
        (|path| fs::remove_file(path), ErrorKind::Io),
        (|path| File::options().write(true).open(path)?.set_len(20), ErrorKind::Changed),
        (
            |path| {
                fs::write(path, npy_bytes(Array1::<u32>::zeros(5000)))?;
                File::options().write(true).open(path)?.set_modified(SystemTime::UNIX_EPOCH)
            },
            ErrorKind::Changed,
        ),
    ];
    let folder = Folder::new();
    for (access, (change, kind)) in ACCESSES.iter().flat_map(|&it| changes.map(|c| (it, c))) {
        let path = folder.write("a.npy", npy_bytes(Array1::from_iter(0..5000_u32)));
        let (cell, own) = (files(access)?.item(&path), OpenFiles::new());
        let read_own = || own.with(&path, |path| Ok(File::open(path)?), |_| Ok(()));
        assert_eq!(cell.load()?[4999], 4999);
        read_own()?;
        change(&path)?;
        for error in [cell.load().unwrap_err(), read_own().unwrap_err()] {
            assert_eq!((error.kind(), error.file()), (kind, Some(&*path)));
        }
    }
    Ok(())
}
