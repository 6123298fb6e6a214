//! Files with no starts, of which one is unreadable or cut.

use super::*;
use crate::array_files::{WavKind, npy_bytes};
use crate::support::fails;
use patchframe::ErrorKind::OutOfBounds;
use patchframe::ndarray::Array1;
use patchframe::tiles::Reduction;
use std::fs;

fn put(folder: &Folder, number: i32) -> PathBuf {
    let path = folder.path(&format!("{number}.npy"));
    fs::write(&path, npy_bytes(Array1::from_iter(4 * number..4 * number + 4))).unwrap();
    path
}

/// Counts from 0 to 11, but for the file with 4 to 7.
fn broken() -> Result<(Folder, TileArray)> {
    let folder = Folder::of([]);
    fs::write(&[0, 1, 2].map(|number| put(&folder, number))[1], "cut short")?;
    let archive = Scan::along("dim_0").files([folder.path("")])?.into_array();
    Ok((folder, archive))
}

#[test]
fn a_read_across_an_unreadable_file_is_an_error_by_every_route() -> Result {
    let (folder, archive) = broken()?;
    archive.save(folder.path("saved"))?;
    let archive = TileArray::open(folder.path("saved"))?.with_dims(["time"])?;
    let cell = archive.lazy::<i32, Time>()?;
    for (start, stop) in (0..8).flat_map(|start| (start + 1..=8).map(move |stop| (start, stop))) {
        let bounds = || Time(start)..Time(stop);
        let flipped = archive.slice(bounds())?.flip("time")?.lazy::<i32, Time>()?.load();
        let read = cell.slice(bounds())?.fill(0).load();
        if start < 4 && stop > 4 {
            fails(read, OutOfBounds, &["time=4", "1.npy"]);
            fails(flipped, OutOfBounds, &["1.npy"]);
        } else {
            let expected = (start..stop).map(|at| (if at < 4 { at } else { at + 4 }) as i32);
            assert_eq!(read?, Array1::from_iter(expected.clone()));
            assert_eq!(flipped?, Array1::from_iter(expected.rev()));
        }
    }
    fails(cell.slice(Slice::new(Time(1)..)?.step(Time(5))?)?.load(), OutOfBounds, &["1.npy"]);
    fails(archive.reduce(Reduction::Sum), OutOfBounds, &["1.npy"]);
    Ok(())
}

#[test]
fn adding_files_keeps_the_break_until_the_file_is_mended() -> Result {
    let (folder, archive) = broken()?;
    let add = |archive: &TileArray, number| {
        Scan::along("dim_0").adding_to(archive).files([put(&folder, number)])
    };
    let longer = add(&archive, 3)?.into_array();
    fails(longer.load(), OutOfBounds, &["1.npy"]);
    let mended = add(&longer, 1)?.into_array();
    assert_eq!(mended.load()?, Array1::from_iter(0..16).into());
    assert!(mended.info()?.warnings().is_empty());
    Ok(())
}

#[test]
fn a_file_that_lost_its_end_breaks_the_archive_too() -> Result {
    let (folder, whole) = (Folder::of([]), WavKind::mono(8000, 2).file([1, 2, 3, 4]));
    fs::write(folder.path("0.wav"), &whole[..whole.len() - 4])?;
    fs::write(folder.path("1.wav"), &whole)?;
    let scan = || Scan::along("time").files([folder.path("")]).map(|it| it.into_array());
    fails(scan()?.load(), OutOfBounds, &["time=2", "0.wav"]);

    // One that was written to a pipe never knew its length.
    fs::write(folder.path("0.wav"), [&whole[..40], &[0xff; 4], &whole[44..]].concat())?;
    assert_eq!(scan()?.load()?.shape(), [1, 8]);
    Ok(())
}

#[test]
fn a_jump_of_the_clock_loses_nothing_and_is_read_across() -> Result {
    let late = Recording { start_millis: 25, ..Recording::new(0, [2, 3]) };
    let folder = Folder::of([Recording::new(0, [0, 1]), late]);
    assert_eq!(
        (gaps(&folder.scan()), first_channel(&folder.scan())?),
        (vec![(2, 2)], vec![0, 1, 2, 3])
    );
    Ok(())
}

#[cfg(unix)]
#[test]
fn a_link_to_a_folder_that_is_gone_breaks_the_archive() -> Result {
    let folder = Folder::of([]);
    _ = [0, 2].map(|number| put(&folder, number));
    std::os::unix::fs::symlink(folder.path("unmounted"), folder.path("1"))?;
    let scanned = Scan::along("dim_0").files([folder.path("")])?;
    assert_eq!(scanned.unreadable()[0].file(), Some(&*folder.path("1")));
    fails(scanned.array().load(), OutOfBounds, &["dim_0=4"]);
    Ok(())
}
