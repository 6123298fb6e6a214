use super::probe::{
    Corner, Patch, corner, expected, grid, hooked, items, probe, take_reads, windows,
};
use super::{counting, flat, sorted};
use patchframe::loader::{Batches, ChunkCache, Uneven};
use patchframe::ndarray::Array3;
use patchframe::prelude::{Dataset, Result, Slice, X, Y};
use proptest::prelude::*;
use std::collections::HashSet;
use std::time::Duration;

/// The corners of each batch's windows, once every element has been checked.
fn corners(loader: &Batches<Array3<i32>>, epoch: u64) -> Vec<Vec<Corner>> {
    let checked = |batch: patchframe::Result<Array3<i32>>| {
        let batch = batch.unwrap();
        let corners: Vec<_> = batch.outer_iter().map(|window| corner(window[[0, 0]])).collect();
        for (window, &corner) in batch.outer_iter().zip(&corners) {
            assert_eq!(window, expected(corner, window.nrows()));
        }
        loader.recycle(batch);
        corners
    };
    loader.epoch(epoch).map(checked).collect()
}

#[test]
fn no_two_workers_decode_one_chunk() {
    let source = hooked(16, Some(8), |_| {
        std::thread::sleep(Duration::from_millis(10));
        Ok(())
    });
    let loader =
        windows(&source, &grid(1, 0..13, 1), 4).batches(2, |c| c.image).shuffle(1).workers(8);
    corners(&loader, 0);
    assert_eq!(sorted(take_reads(&source)), grid(1, 0..16, 8));
    // Along each axis, 3 of the 13 windows touch two chunks.
    let counters = loader.counters();
    assert_eq!(
        (counters.chunks_decoded, counters.cache_hits, counters.bytes_read),
        (4, 16 * 16 - 4, 1024)
    );
    assert_eq!((counters.rows, counters.batches), (169, 85));
    assert!(counters.working >= Duration::from_millis(40) && counters.waiting > Duration::ZERO);
}

#[test]
fn chunks_are_evicted_by_when_they_are_next_needed() {
    // Twelve chunks in rotation, with room for ten: least-recently-used would never hit.
    let (source, cache) = (probe(32, Some(32)), ChunkCache::new(10 * 4500));
    let rotation: Vec<_> = (0..240).map(|row| (row % 12, 0, 0)).collect();
    let loader = windows(&source, &rotation, 2).batches(1, |c| c.image).workers(1).cache(&cache);
    assert_eq!(corners(&loader, 0).concat(), rotation);
    let decoded = take_reads(&source).len();
    assert!(decoded <= 12 + 228 * 2 / 11 + 2, "{decoded}");
    assert!((1..=cache.capacity()).contains(&cache.held()));
    cache.clear();
    assert_eq!(cache.held(), 0);
}

#[test]
fn a_paused_epoch_does_not_starve_another_of_the_cache() {
    let (cache, rotation) =
        (ChunkCache::new(4 * 4500), |n: u32| (0..400).map(move |row| (row % n, 0, 0)));
    let loader = |source, n| {
        let patches = windows(source, &rotation(n).collect::<Vec<_>>(), 2);
        patches.batches(1, |c| c.image).workers(1).cache(&cache)
    };
    let (training, validation) = (probe(32, Some(32)), probe(32, Some(32)));
    let mut paused = loader(&training, 4).epoch(0);
    assert!(paused.nth(20).is_some());
    corners(&loader(&validation, 3), 0);
    assert!(take_reads(&validation).len() < 20);
}

#[test]
fn a_chunk_read_whole_and_once_is_not_kept() {
    let (source, cache) = (probe(8, Some(4)), ChunkCache::new(1 << 20));
    corners(&items(&source, 0..20).batches(3, |c| c.image).cache(&cache), 0);
    assert_eq!((take_reads(&source).len(), cache.held()), (80, 0));
}

#[test]
fn rows_read_one_at_a_time_share_their_chunks() {
    let (source, all) = (probe(16, Some(4)), grid(1, 0..9, 2));
    let loaded = windows(&source, &all, 8).values(|c| c.image).unwrap().map(Result::unwrap);
    assert!(loaded.eq(all.iter().map(|&corner| expected(corner, 8))));
    assert_eq!(sorted(take_reads(&source)), grid(1, 0..16, 4));
}

#[test]
fn a_shuffle_by_chunk_mixes_well_and_decodes_each_chunk_about_once() {
    let (source, all) = (probe(40, Some(2)), grid(4, 0..39, 1));
    let (chunks, budget) = (4 * 400, 640 * 16);
    let cache = ChunkCache::new(700 * (16 + 256));
    let loader = windows(&source, &all, 2).batches(16, |c| c.image).cache(&cache).workers(2);
    let loader = loader.shuffle_by_chunk(3, budget);
    let batches = corners(&loader, 0);
    assert_eq!(sorted(batches.concat()), all);
    let decoded = take_reads(&source).len();
    assert!(decoded < chunks * 11 / 10, "{decoded}");

    let scenes = |batch: &Vec<Corner>| batch.iter().map(|at| at.0).collect::<HashSet<_>>().len();
    assert!(batches.iter().map(scenes).sum::<usize>() * 10 > batches.len() * 38);
    let overlap = |a: &Corner, b: &Corner| {
        a != b && a.0 == b.0 && a.1.abs_diff(b.1) < 2 && a.2.abs_diff(b.2) < 2
    };
    let overlapping =
        |batch: &Vec<Corner>| batch.iter().filter(|a| batch.iter().any(|b| overlap(a, b))).count();
    assert!(batches.iter().map(overlapping).sum::<usize>() < all.len() / 10);
}

#[test]
fn a_shuffle_by_chunk_is_the_same_in_every_release_and_differs_by_seed_and_epoch() {
    let order = |seed, epoch, workers| {
        let patches = windows(&probe(32, Some(8)), &grid(2, 0..17, 8), 8);
        let loader =
            patches.batches(4, |c| (c.n, c.image)).shuffle_by_chunk(seed, 1536).workers(workers);
        loader.epoch(epoch).flat_map(|batch| batch.unwrap().0).collect::<Vec<_>>()
    };
    assert_eq!(order(1, 0, 1), [14, 12, 9, 13, 10, 11, 3, 17, 16, 15, 0, 6, 7, 5, 8, 4, 2, 1]);
    assert_eq!(order(1, 0, 1), order(1, 0, 5));
    assert!(order(1, 0, 1) != order(1, 1, 1) && order(1, 0, 1) != order(2, 0, 1));
}

#[test]
fn sliding_windows_are_placed_together_as_they_would_be_one_by_one() -> Result {
    let source = probe(30, Some(8));
    let plain = windows(&source, &grid(2, 0..26, 1), 5);
    // A step anywhere in a column has each of its rows placed by itself.
    let stepped = Slice::new((Y(0)..Y(4), X(0)..X(4)))?.step(Y(2))?.step(X(2))?;
    let stepped = Patch { n: -1, image: source.item(0_u32).slice(stepped)? };
    let rows = plain.rows()?.chain([Ok(stepped)]).collect::<Result<Vec<_>>>()?;
    let one_by_one = Dataset::from_rows(rows)?.filter(|c| c.n.gt(-1))?;
    let order = |rows: &Dataset<Patch>| {
        corners(&rows.batches(64, |c| c.image).shuffle_by_chunk(1, 2048), 0)
    };
    assert_eq!(order(&plain), order(&one_by_one));
    Ok(())
}

#[test]
fn without_chunks_a_shuffle_by_chunk_is_a_full_shuffle() {
    assert_eq!(
        flat(&counting(30, 4).shuffle_by_chunk(1, 4096), 2),
        flat(&counting(30, 4).shuffle(1), 2)
    );
}

#[test]
fn ranks_of_a_shuffle_by_chunk_take_neighbours_in_the_usual_counts() {
    let all = &grid(6, 0..13, 2)[1..];
    for (uneven, sizes) in
        [(Uneven::Keep, [98, 98, 97]), (Uneven::Drop, [97; 3]), (Uneven::Repeat, [98; 3])]
    {
        let (source, mut seen) = (probe(16, Some(4)), HashSet::new());
        for (rank, size) in sizes.into_iter().enumerate() {
            let loader =
                windows(&source, all, 4).batches(8, |c| c.image).shuffle_by_chunk(1, 1 << 16);
            let rows = corners(&loader.shard(rank, 3).uneven(uneven), 0).concat();
            assert_eq!(rows.len(), size);
            seen.extend(rows);
        }
        assert_eq!(seen.len(), if uneven == Uneven::Drop { 291 } else { 293 });
        assert!(take_reads(&source).len() < 6 * 16 * 5 / 4);
    }
}

proptest! {
    #![proptest_config(crate::support::seeded(48))]

    #[test]
    fn any_cache_and_order_gives_the_right_windows(
        all in prop::collection::vec((0_u32..3, 0_usize..14, 0_usize..14), 0..60),
        (size, chunk, workers) in (1_usize..8, 1_usize..24, 1_usize..5),
        (capacity, budget) in (0_usize..6000, 1024_usize..4000),
    ) {
        let cache = ChunkCache::new(capacity);
        let loader = windows(&probe(20, Some(chunk)), &all, size).batches(4, |c| c.image);
        let loader = loader.cache(&cache).workers(workers);
        prop_assert_eq!(&corners(&loader, 0).concat(), &all);
        prop_assert_eq!(sorted(corners(&loader.shuffle_by_chunk(1, budget), 1).concat()), sorted(all));
        prop_assert!(cache.held() <= capacity);
    }
}
