use super::probe::{hooked, items};
use super::{counting, first, flat, lists, sorted};
use crate::support::fails;
use patchframe::ErrorKind::InvalidArgument;
use patchframe::loader::Uneven;
use proptest::prelude::*;
use std::time::Duration;

#[test]
fn the_last_batch_is_short_unless_dropped_and_the_count_is_exact() {
    let loader = counting(10, 4);
    assert_eq!(lists(loader.epoch(0)), [&[0, 1, 2, 3][..], &[4, 5, 6, 7], &[8, 9]]);
    let mut epoch = loader.epoch(1);
    assert_eq!((epoch.len(), epoch.next().is_some(), epoch.len()), (3, true, 2));
    let loader = loader.drop_last();
    assert_eq!((loader.batch_count().unwrap(), flat(&loader, 0).len()), (2, 8));
    assert_eq!(counting(0, 4).shuffle(1).epoch(0).count(), 0);
    assert_eq!(flat(&counting(3, usize::MAX), 0), [0, 1, 2]);
}

#[test]
fn settings_that_make_no_sense_are_errors() {
    fails(counting(10, 0).batch_count(), InvalidArgument, &["batch size"]);
    assert_eq!(counting(10, 0).epoch(0).map(|batch| batch.is_err()).collect::<Vec<_>>(), [true]);
    fails(first(counting(0, 4).workers(0)), InvalidArgument, &["workers"]);
    fails(first(counting(10, 4).prefetch(0)), InvalidArgument, &["prefetch"]);
    fails(first(counting(10, 4).shard(3, 3)), InvalidArgument, &["rank 3"]);
    fails(first(counting(10, 4).shard(0, 0)), InvalidArgument, &["rank 0"]);
    fails(first(counting(10, 4).shuffle_by_chunk(0, 64)), InvalidArgument, &["bytes"]);
}

#[test]
fn a_shuffle_is_the_same_in_every_release() {
    assert_eq!(flat(&counting(12, 5).shuffle(1), 0), [5, 7, 11, 9, 10, 8, 6, 4, 3, 1, 2, 0]);
    assert_eq!(flat(&counting(12, 5).shuffle(1), 1), [8, 9, 5, 7, 10, 0, 3, 11, 4, 2, 1, 6]);
    assert_eq!(flat(&counting(12, 5).shuffle(0), 1), [2, 7, 10, 4, 8, 6, 1, 11, 5, 0, 3, 9]);
}

#[test]
fn a_shuffle_favours_no_place() {
    let (loader, mut counts) = (counting(4, 4).shuffle(9).workers(1), [[0; 4]; 4]);
    for epoch in 0..800 {
        (0..).zip(flat(&loader, epoch)).for_each(|(place, row)| counts[place][row as usize] += 1);
    }
    assert!(counts.as_flattened().iter().all(|count| (155..245).contains(count)), "{counts:?}");
}

#[test]
fn workers_never_change_the_order_even_if_the_first_row_is_slow() {
    let slow = hooked(2, None, |item| {
        std::thread::sleep(Duration::from_millis(if item == 0 { 200 } else { 0 }));
        Ok(())
    });
    let rows = items(&slow, 0..23);
    let order = |workers, seed: Option<u64>| {
        let loader = rows.batches(5, |c| (c.n, c.image)).workers(workers);
        let loader = seed.into_iter().fold(loader, |loader, seed| loader.shuffle(seed));
        lists(loader.epoch(0).map(|batch| Ok(batch?.0)))
    };
    let in_order: Vec<_> = (0..23).collect();
    for workers in [1, 3, 7] {
        assert_eq!(order(workers, None), in_order.chunks(5).collect::<Vec<_>>());
        assert_eq!(order(workers, Some(4)), lists(counting(23, 5).shuffle(4).epoch(0)));
    }
}

fn shards(rows: i32, ranks: usize, uneven: Uneven) -> Vec<Vec<i32>> {
    (0..ranks).map(|rank| flat(&counting(rows, 2).shard(rank, ranks).uneven(uneven), 0)).collect()
}

#[test]
fn ranks_take_turns_and_get_equally_many_rows_only_on_request() {
    assert_eq!(shards(7, 3, Uneven::Keep), [&[0, 3, 6][..], &[1, 4], &[2, 5]]);
    assert_eq!(shards(7, 3, Uneven::Drop), [[0, 3], [1, 4], [2, 5]]);
    assert_eq!(shards(7, 3, Uneven::Repeat), [[0, 3, 6], [1, 4, 0], [2, 5, 1]]);
    assert_eq!(shards(2, 5, Uneven::Repeat), [[0], [1], [0], [1], [0]]);
    let plain = shards(13, 4, Uneven::default());
    assert_eq!(plain, [&[0, 4, 8, 12][..], &[1, 5, 9], &[2, 6, 10], &[3, 7, 11]]);
}

#[test]
fn repeats_are_flagged() {
    let mut flagged = Vec::new();
    for rank in 0..4 {
        let loader = counting(13, 3).shard(rank, 4).uneven(Uneven::Repeat).with_draws();
        for (values, draws) in loader.epoch(0).map(Result::unwrap) {
            assert!(
                values.iter().map(|&n| n as usize).eq(draws.iter().map(|draw| draw.position()))
            );
            flagged.extend(draws.iter().map(|draw| (draw.is_repeat(), draw.position())));
        }
    }
    let expected = (0..13).map(|row| (false, row)).chain((0..3).map(|row| (true, row)));
    assert_eq!(sorted(flagged), expected.collect::<Vec<_>>());
}

proptest! {
    #![proptest_config(crate::support::seeded(32))]

    #[test]
    fn shards_deal_out_one_permutation(rows in 0..60, size in 1_usize..9, ranks in 1_usize..6, seed: u64) {
        let whole = flat(&counting(rows, size).shuffle(seed), 3);
        prop_assert_eq!(sorted(whole.clone()), (0..rows).collect::<Vec<_>>());
        for rank in 0..ranks {
            let loader = counting(rows, size).shuffle(seed).shard(rank, ranks);
            let dealt: Vec<_> = whole.iter().copied().skip(rank).step_by(ranks).collect();
            prop_assert_eq!(loader.batch_count().unwrap(), whole.len().div_ceil(ranks).div_ceil(size));
            prop_assert_eq!(flat(&loader, 3), dealt);
        }
    }
}
