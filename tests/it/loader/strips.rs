//! Narrow windows of uncompressed files, which the cache serves from whole strips where that pays.

use super::probe::{probe, take_reads, windows};
use crate::support::{fails, seeded};
use patchframe::ErrorKind;
use patchframe::formats::Npy;
use patchframe::loader::ChunkCache;
use patchframe::ndarray::{Array2, s};
use patchframe::prelude::*;
use proptest::prelude::*;
use std::path::Path;

const HEIGHT: i64 = 1500;
const WIDTH: i64 = 300;
const SIDE: i64 = 40;

#[derive(Schema)]
struct Patch {
    window: Slice<(Y, X)>,
    #[patchframe(slice_by = window)]
    image: Lazy<i32, (Y, X)>,
}

fn write(path: &Path) -> Result<Array2<i32>> {
    let shape = (HEIGHT as usize, WIDTH as usize);
    let values = Array2::from_shape_fn(shape, |(y, x)| (y * 1000 + x) as i32);
    std::fs::write(path, crate::array_files::npy_bytes(values.clone()))?;
    Ok(values)
}

fn patches(path: &Path, corners: &[(i64, i64)], height: i64) -> Result<Dataset<Patch>> {
    let image = Npy::<i32, (Y, X)>::open(path)?;
    let patch = |&(y, x): &(i64, i64)| {
        let window = Slice::new((Y(y)..Y(y + height), X(x)..X(x + SIDE)))?;
        Ok(Patch { window, image: image.clone() })
    };
    Dataset::from_rows(corners.iter().map(patch).collect::<Result<Vec<_>>>()?)
}

fn row_of_windows() -> Vec<(i64, i64)> {
    (0..WIDTH - SIDE).map(|x| (100, x)).collect()
}

#[test]
fn windows_are_the_same_whatever_is_kept() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.npy");
    let values = write(&path)?;
    let corners = prop::collection::vec((0..HEIGHT - 700, 0..WIDTH - SIDE), 1..40);
    proptest!(seeded(24), |(corners in corners, height in 30..700_i64, kib in 0..2500_usize)| {
        let cache = ChunkCache::new(kib << 10);
        let loader = patches(&path, &corners, height)?.batches(3, |c| c.image).workers(3).cache(&cache);
        for (batch, corners) in loader.epoch(0).zip(corners.chunks(3)) {
            for (window, &(y, x)) in batch?.outer_iter().zip(corners) {
                let (y, x) = (y as usize, x as usize);
                prop_assert_eq!(window, values.slice(s![y..y + height as usize, x..x + SIDE as usize]));
            }
        }
        prop_assert!(cache.held() <= cache.capacity());
    });
    Ok(())
}

#[test]
fn a_strip_is_kept_only_if_it_is_read_again_and_a_change_is_still_seen() -> Result {
    let folder = tempfile::tempdir()?;
    let (path, cache) = (folder.path().join("a.npy"), ChunkCache::new(8 << 20));
    write(&path)?;
    let apart = patches(&path, &[(0, 0), (500, 7), (1000, 9)], SIDE)?;
    apart.batches(1, |c| c.image).cache(&cache).epoch(0).try_for_each(|batch| batch.map(drop))?;
    assert_eq!(cache.held(), 0);

    let loader =
        patches(&path, &row_of_windows(), SIDE)?.batches(8, |c| c.image).workers(1).cache(&cache);
    loader.epoch(0).try_for_each(|batch| batch.map(drop))?;
    assert_eq!(loader.counters().cache_hits, loader.counters().rows - 1);
    std::fs::write(&path, "gone")?;
    fails(loader.epoch(1).next().unwrap(), ErrorKind::Changed, &["a.npy"]);
    Ok(())
}

#[test]
fn strips_do_not_change_an_order_or_displace_chunks() -> Result {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("a.npy");
    write(&path)?;
    let plain = patches(&path, &row_of_windows(), SIDE)?;
    let order = |by_chunk: bool| {
        let loader = plain.batches(300, |c| c.image);
        if by_chunk { loader.shuffle_by_chunk(5, 8 << 20) } else { loader.shuffle(5) }
            .epoch(0)
            .next()
            .unwrap()
    };
    assert_eq!(order(true)?, order(false)?);

    // Six chunks in rotation leave no room for a strip.
    let (source, cache) = (probe(256, Some(256)), ChunkCache::new(6 * 263_000));
    let rotation: Vec<_> = (0..120).map(|row| (row % 6, 0, 0)).collect();
    let coded = windows(&source, &rotation, 2).batches(1, |c| c.image).workers(1).cache(&cache);
    let plain = plain.batches(2, |c| c.image).workers(1).cache(&cache);
    for (coded, plain) in coded.epoch(0).zip(plain.epoch(0)) {
        coded.and(plain)?;
    }
    assert_eq!(take_reads(&source).len(), 6);
    Ok(())
}
