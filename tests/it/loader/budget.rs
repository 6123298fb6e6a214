//! Batches that fill a budget of padded length.

use super::orders::{in_order, length, rows_of};
use super::{counting, flat, lists, sorted};
use crate::support::fails;
use patchframe::ErrorKind::{Conflict, InvalidArgument};
use patchframe::loader::Uneven;
use patchframe::prelude::*;
use proptest::prelude::*;
use proptest::sample::select;
use std::collections::HashSet;

fn padded(batch: &[i32]) -> usize {
    batch.len() * batch.iter().map(|&row| length(row) as usize).max().unwrap_or(0)
}

#[test]
fn batches_are_nearly_full_and_differ_from_epoch_to_epoch() {
    let loader = counting(5000, 1000).bucket_by((0..5000).map(length)).budget(300.0).shuffle(1);
    let [first, second] = [0, 1].map(|epoch| lists(loader.epoch(epoch)));
    let data: i32 = (0..5000).map(length).sum();
    assert!(f64::from(data) > 0.9 * 300.0 * first.len() as f64, "{} batches", first.len());
    let sets: HashSet<_> = first.iter().cloned().map(sorted).collect();
    assert!(second.into_iter().all(|batch| !sets.contains(&sorted(batch))));
    assert!(!first.iter().map(Vec::len).is_sorted());
}

#[test]
fn what_is_left_over_shares_with_the_batch_before() {
    let loader = counting(9, 100).bucket_by([1; 9]).budget(4.0).drop_last();
    assert_eq!(lists(loader.epoch(0)), [vec![0, 1, 2, 3], vec![4, 5], vec![6, 7, 8]]);
}

#[test]
fn classes_stay_balanced_although_one_has_the_longer_rows() {
    let rare = |row: i32| row < 100;
    let loader = counting(2000, 64)
        .balanced((0..2000).map(rare))
        .bucket_by((0..2000).map(|row| if rare(row) { 20 + row % 9 } else { length(row) }))
        .budget(200.0);
    let rows: Vec<_> = (0..5).flat_map(|epoch| flat(&loader, epoch)).collect();
    let share = rows.iter().filter(|&&row| rare(row)).count() as f64 / rows.len() as f64;
    assert!((0.48..0.52).contains(&share), "{share}");
}

#[test]
fn a_repeat_is_marked() -> Result {
    let marks = |rank| {
        let loader = counting(3, 8).bucket_by([1; 3]).budget(1.0).uneven(Uneven::Repeat);
        let batches = loader.shard(rank, 2).with_draws().epoch(0);
        batches.map(|batch| Ok(batch?.1[0].is_repeat())).collect::<Result<Vec<_>>>()
    };
    assert_eq!([marks(0)?, marks(1)?], [[false, false], [false, true]]);
    Ok(())
}

#[test]
fn a_senseless_budget_and_the_checkpoint_of_another_are_refused() {
    let loader = || counting(3, 8).bucket_by([1, 9, 2]);
    fails(counting(3, 8).budget(5.0).batch_count(), InvalidArgument, &["`bucket_by`"]);
    fails(loader().budget(f64::NAN).batch_count(), InvalidArgument, &["NaN"]);
    fails(loader().budget(5.0).batch_count(), InvalidArgument, &["position 1", "length 9"]);
    fails(loader().budget(9.0).bucket_by([1, 1, -1]).batch_count(), InvalidArgument, &["-1"]);
    let checkpoint = loader().budget(9.0).epoch(0).checkpoint();
    fails(loader().budget(10.0).resume(&checkpoint), Conflict, &["`budget`"]);
    fails(loader().resume(&checkpoint), Conflict, &["`budget`"]);
    assert_eq!(counting(0, 8).bucket_by([0; 0]).budget(1.0).epoch(0).count(), 0);
}

proptest! {
    #![proptest_config(crate::support::seeded(128))]

    #[test]
    fn every_order_keeps_the_budget_in_step_and_resumes(
        sampling in select(&["", "", "draws", "weighted", "balanced"][..]),
        order in select(&["", "shuffle", "chunks"][..]),
        uneven in select(&["", "", "drop", "repeat", "drop_last"][..]),
        (rows, size, ranks, budget) in (1_usize..60, 1_usize..12, 1_usize..5, 30_usize..150),
        (epoch, stop) in (0_u64..3, 0_usize..5),
    ) {
        let settings = [sampling, order, uneven, "bucket"].join(" ");
        let shard = |rank| in_order(&settings, rows, size).budget(budget as f64).shard(rank, ranks);
        let (mut all, mut bits) = (Vec::new(), HashSet::new());
        let mut first = shard(0).epoch(epoch);
        let (steps, stop) = (first.len(), first.by_ref().take(stop).count());
        for loader in (0..ranks).map(shard) {
            let batches = rows_of(loader.epoch(epoch));
            prop_assert_eq!((batches.len(), loader.batch_count().unwrap()), (steps, steps));
            prop_assert!(batches.iter().all(|batch| batch.len() <= size && padded(batch) <= budget));
            let may_be_empty = usize::from(uneven.is_empty());
            prop_assert!(batches.iter().rev().skip(may_be_empty).all(|batch| !batch.is_empty()));
            prop_assert_eq!(&rows_of(loader.resume(&first.checkpoint()).unwrap()), &batches[stop..]);
            bits.extend(loader.epoch(epoch).flat_map(|batch| batch.unwrap().1));
            all.extend(batches.concat());
        }
        // Each draw of a row has random numbers of its own.
        prop_assert_eq!(bits.len(), all.len());
        if sampling.is_empty() {
            let different = all.iter().collect::<HashSet<_>>().len();
            prop_assert!(different == rows || (uneven.starts_with("drop") && different + ranks > rows));
            prop_assert!(all.len() == different || (uneven == "repeat" && all.len() < rows + ranks));
        }
    }
}
