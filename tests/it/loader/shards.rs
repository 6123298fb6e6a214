//! Ranks keep in step.

use super::orders::{in_order, length, rows_of};
use super::probe::{hooked, items};
use super::{counting, lists, sorted};
use patchframe::Error;
use proptest::prelude::*;
use proptest::sample::select;

fn shards(settings: &str, rows: usize, size: usize, ranks: usize) -> Vec<Vec<Vec<i32>>> {
    let shard = |rank| {
        let loader = in_order(settings, rows, size).shard(rank, ranks);
        let batches = rows_of(loader.epoch(1));
        assert_eq!(loader.batch_count().unwrap(), batches.len());
        batches
    };
    (0..ranks).map(shard).collect()
}

fn sizes(settings: &str, rows: usize, size: usize, ranks: usize) -> Vec<Vec<usize>> {
    let sizes = |batches: Vec<Vec<_>>| batches.iter().map(Vec::len).collect();
    shards(settings, rows, size, ranks).into_iter().map(sizes).collect()
}

#[test]
fn ranks_take_equal_steps_by_splitting_their_last_batch() {
    assert_eq!(sizes("", 129, 32, 4), [[32, 1], [31, 1], [31, 1], [31, 1]]);
    assert_eq!(sizes("drop_last", 255, 32, 4), [[32]; 4]);
}

#[test]
fn a_rank_with_no_batch_to_split_ends_with_an_empty_one() {
    assert_eq!(sizes("", 2, 8, 3), [[1], [1], [0]]);
    assert_eq!(sizes("", 3, 1, 2), [[1, 1], [1, 0]]);
    assert_eq!(sizes("repeat", 3, 1, 2), [[1, 1]; 2]);
}

#[test]
fn bad_rows_cost_no_rank_a_step() {
    let source =
        hooked(1, None, |item| if item % 2 == 1 { Err(Error::other("bad")) } else { Ok(()) });
    let shard = |rank| {
        let loader = items(&source, 0..5).batches(2, |c| (c.n, c.image)).skip_bad_rows();
        lists(loader.shard(rank, 2).epoch(0).map(|batch| Ok(batch?.0)))
    };
    assert_eq!([shard(0), shard(1)], [[vec![0, 2], vec![4]], [vec![], vec![]]]);
}

/// The padded size of the largest batch at each step, over the mean of all ranks'.
fn slowest_over_mean(shards: &[Vec<Vec<i32>>]) -> f64 {
    let load =
        |batch: &Vec<i32>| batch.iter().map(|&row| length(row)).max().unwrap() * batch.len() as i32;
    let slowest = |step: usize| shards.iter().map(|own| load(&own[step])).max().unwrap();
    let all: i32 = shards.iter().flatten().map(load).sum();
    f64::from((0..shards[0].len()).map(slowest).sum::<i32>()) * shards.len() as f64 / f64::from(all)
}

#[test]
fn ranks_draw_from_one_bucket_at_each_step() {
    let shard = |rank| counting(5003, 4).shuffle(1).bucket_by((0..5003).map(length)).shard(rank, 8);
    let all: Vec<_> = (0..8).map(|rank| lists(shard(rank).epoch(0))).collect();
    assert_eq!(sorted(all.concat().concat()), (0..5003).collect::<Vec<_>>());
    assert!(slowest_over_mean(&all) < 1.03, "{}", slowest_over_mean(&all));
    for step in 0..all[0].len() {
        let lengths =
            sorted(all.iter().flat_map(|own| &own[step]).map(|&row| length(row)).collect());
        assert!(lengths[lengths.len() - 1] - lengths[0] <= 3, "step {step}: {lengths:?}");
    }
    let by_chunk = slowest_over_mean(&shards("chunks bucket", 1024, 4, 4));
    assert!(by_chunk < 1.15, "{by_chunk}");
}

proptest! {
    #![proptest_config(crate::support::seeded(128))]

    #[test]
    fn every_order_gives_equal_steps_and_each_row_once(
        sampling in select(&["", "", "draws", "weighted"][..]),
        order in select(&["", "shuffle", "chunks"][..]),
        bucket in select(&["", "bucket"][..]),
        uneven in select(&["", "", "drop", "repeat"][..]),
        drop_last in select(&["", "", "drop_last"][..]),
        (rows, size, ranks) in (1_usize..40, 1_usize..6, 1_usize..6),
    ) {
        let all = sorted(shards(&[sampling, order].join(" "), rows, size, 1).concat().concat());
        let found = shards(&[sampling, order, bucket, uneven, drop_last].join(" "), rows, size, ranks);
        let total = match uneven {
            "drop" => all.len() / ranks * ranks,
            "repeat" => all.len().next_multiple_of(ranks),
            _ => all.len(),
        };
        let (steps, kept) = match drop_last {
            "" => (total.div_ceil(size * ranks), total),
            _ => (total / (size * ranks), total / (size * ranks) * size * ranks),
        };
        prop_assert!(found.iter().all(|own| own.len() == steps));
        let fewest = usize::from(size > 1 && total >= ranks);
        prop_assert!(found.iter().flatten().all(|batch| (fewest..=size).contains(&batch.len())));

        let found = sorted(found.concat().concat());
        prop_assert_eq!(found.len(), kept);
        let is_among = |some: &[i32], all: &[i32]| {
            let mut all = all.iter();
            some.iter().all(|row| all.any(|other| other == row))
        };
        prop_assert!(uneven == "repeat" || is_among(&found, &all));
        prop_assert!(kept < total || uneven == "drop" || is_among(&all, &found));
    }
}
