//! What readers keep of where the parts of their files lie.

#![cfg(target_os = "linux")]

use crate::array_files::Folder;
use crate::rasters::tiff_writer::{PACKBITS, Page, Writer};
use crate::support::{alone, resident_kib};
use patchframe::Result;
use patchframe::dims::AnySlice;
use patchframe::formats::Formats;
use patchframe::ndarray::{ArrayD, Axis, Slice};
use patchframe::source::{AnyLazy, ChunkCache, set_index_limit};
use std::path::{Path, PathBuf};

/// Two elements from `at` along the longest dimension.
fn window(cell: &AnyLazy, at: usize) -> Result<(Axis, AnyLazy)> {
    let info = cell.info()?;
    let (axis, dim) = info.dims().enumerate().max_by_key(|(axis, _)| info.shape()[*axis]).unwrap();
    let slice = AnySlice::new().samples(dim, Some(at as i64), Some(at as i64 + 2))?;
    Ok((Axis(axis), cell.slice(&slice)?))
}

/// Opens `path` many times over, as if it were so many files, and reads a little of each. The
/// indexes must then take far less than the tens of megabytes that they would in full.
fn assert_indexes_are_bounded(path: &Path, copies: usize) -> Result {
    set_index_limit(1 << 20);
    let open = |_| {
        let cell = Formats::new().open(path)?;
        window(&cell, 0)?.1.load()?;
        ChunkCache::global().clear();
        Ok(cell)
    };
    let (_first, before) = (open(0)?, resident_kib()?);
    let _cells = (0..copies).map(open).collect::<Result<Vec<_>>>()?;
    let grown = resident_kib()?.saturating_sub(before);
    assert!(grown < 3000, "{grown} KiB");
    Ok(())
}

/// Reads windows of more copies of `path` in turn than there is room for the indexes of.
pub fn assert_reads_with_no_room<T>(path: &Path, expected: &ArrayD<T>) -> Result
where
    T: patchframe::array::Element + PartialEq,
{
    set_index_limit(0);
    let cells = (0..6).map(|_| Formats::new().open(path)).collect::<Result<Vec<_>>>()?;
    let len = *expected.shape().iter().max().unwrap();
    for (turn, cell) in cells.iter().cycle().take(13).enumerate() {
        let at = (len - 2) * turn / 12;
        let (axis, part) = window(cell, at)?;
        assert!(
            part.load()?.to_array::<T>()? == expected.slice_axis(axis, Slice::from(at..at + 2))
        );
    }
    Ok(())
}

fn ramp(shape: &[usize]) -> ArrayD<u64> {
    let values = (0..shape.iter().product::<usize>() as u64).map(|value| value % 251);
    ArrayD::from_shape_vec(shape, values.collect()).unwrap()
}

fn check(path: PathBuf, copies: usize, values: &ArrayD<u64>) -> Result {
    assert_indexes_are_bounded(&path, copies)?;
    assert_reads_with_no_room(&path, &values.mapv(|value| value as u8))
}

#[test]
fn the_strips_of_many_tiffs_are_listed_within_the_budget() -> Result {
    alone("-c 0", || {
        let page =
            Page { compression: PACKBITS, block_rows: 1, tile_columns: None, ..Page::default() };
        let (folder, values) = (Folder::new(), ramp(&[1, 3000, 2]));
        check(folder.write("a.tif", Writer::default().write(&[(&page, &values)])), 200, &values)
    })
}

#[cfg(feature = "hdf5")]
#[test]
fn the_chunks_of_many_hdf5_files_are_listed_within_the_budget() -> Result {
    use rust_hdf5::LibverBound::{Earliest, V114};
    alone("-c 0", || {
        let (folder, values) = (Folder::new(), ramp(&[2, 1300]));
        let bytes: Vec<_> = values.iter().map(|&value| value as u8).collect();
        // Each of these has another kind of index.
        let limits = [[Some(2), Some(1400)], [Some(3), None], [None, Some(1300)], [None, None]];
        for (version, limits) in
            limits.map(|it| (V114, it)).into_iter().chain([(Earliest, limits[0])])
        {
            let path = crate::hdf5::write(&folder, version, |file| {
                let builder = file.new_dataset::<u8>().shape([2, 1300]).chunk(&[1, 1]);
                builder.max_shape(&limits).create("data").unwrap().write_raw(&bytes).unwrap();
            });
            let whole = Formats::new().open(&path)?.load()?;
            assert_eq!(whole.bytes(), bytes);
            check(path, 60, &values)?;
        }
        Ok(())
    })
}

#[cfg(feature = "zarr")]
#[test]
fn the_chunks_of_many_zarr_shards_are_listed_within_the_budget() -> Result {
    use crate::rasters::zarr_writer::Store;
    alone("-c 0", || {
        let (folder, values) = (tempfile::tempdir()?, ramp(&[8000]));
        let store = Store { size: 1, shard: Some((4000, "end")), ..Store::new(&[1], &[]) };
        store.write(folder.path(), &values);
        check(folder.path().to_owned(), 150, &values)
    })
}

#[cfg(all(feature = "mp3", feature = "vorbis"))]
#[test]
fn the_frames_of_many_mp3s_are_listed_within_the_budget() -> Result {
    alone("-c 0", || {
        let (folder, file) =
            (Folder::new(), std::fs::read(crate::array_files::fixture("mono.mp3"))?);
        // Without its summary, the file is only frames, and can be repeated.
        let path = folder.write("a.mp3", file[288..].repeat(200));
        set_index_limit(1 << 20);
        let before = (Formats::new().open(&path)?, resident_kib()?).1;
        let _cells = (0..30).map(|_| Formats::new().open(&path)).collect::<Result<Vec<_>>>()?;
        assert!(resident_kib()?.saturating_sub(before) < 3000);
        Ok(())
    })
}

#[cfg(all(feature = "mp3", feature = "vorbis"))]
#[test]
fn sound_is_the_same_when_its_index_has_to_be_read_again() -> Result {
    alone("-c 0", || {
        ["mono.mp3", "stereo.ogg"].map(crate::array_files::fixture).iter().try_for_each(|path| {
            assert_reads_with_no_room(path, &Formats::new().open(path)?.load()?.to_array::<f32>()?)
        })
    })
}
