use super::orders::{in_order, rows_of};
use super::probe::{grid, items, probe, take_reads, windows};
use super::{counting, lists, numbers, sorted};
use crate::support::fails;
use patchframe::ErrorKind::Conflict;
use patchframe::loader::{Batches, Checkpoint};
use serde::Deserialize;

pub fn after<B: Send + 'static>(loader: &Batches<B>, epoch: u64, batches: usize) -> Checkpoint {
    let mut epoch = loader.epoch(epoch);
    epoch.by_ref().take(batches).for_each(|batch| assert!(batch.is_ok()));
    let saved = serde_json::to_string(&epoch.checkpoint()).unwrap();
    assert!(saved.len() < 200, "{saved}");
    serde_json::from_str(&saved).unwrap()
}

#[test]
fn a_checkpoint_counts_delivered_batches_and_earlier_rows_are_not_read_again() {
    let source = probe(1, None);
    let loader = items(&source, 0..10).batches(4, |c| (c.n, c.image)).prefetch(8);
    let checkpoint = after(&loader, 0, 1);
    take_reads(&source);
    let rest = loader.resume(&checkpoint).unwrap().map(|batch| Ok(batch?.0));
    assert_eq!(lists(rest), [&[4, 5, 6, 7][..], &[8, 9]]);
    assert_eq!(sorted(take_reads(&source)), (4..10).map(|item| (item, 0, 0)).collect::<Vec<_>>());
    assert_eq!(loader.resume(&after(&loader, 0, 3)).unwrap().len(), 0);
}

#[test]
fn the_epoch_after_a_resumed_one_is_whole() {
    let unbroken = counting(37, 4).shuffle(5).workers(3);
    let (checkpoint, resumed) = (after(&unbroken, 1, 7), counting(37, 4).shuffle(5).workers(2));
    assert_eq!((checkpoint.epoch(), checkpoint.batches()), (1, 7));
    let rest = lists(resumed.resume(&checkpoint).unwrap());
    assert_eq!(rest.iter().map(Vec::len).collect::<Vec<_>>(), [4, 4, 1]);
    assert_eq!(rest, lists(unbroken.epoch(1))[7..]);
    assert_eq!(lists(resumed.epoch(2)), lists(unbroken.epoch(2)));
    assert_eq!(sorted(lists(resumed.epoch(2)).concat()), (0..37).collect::<Vec<_>>());
}

#[test]
fn a_checkpoint_of_other_rows_or_settings_is_refused() {
    let checkpoint = after(&counting(10, 4).shuffle(1), 0, 1);
    let refused = |loader: Batches<_>, words| fails(loader.resume(&checkpoint), Conflict, words);
    refused(counting(10, 4).shuffle(2), &["seed is 1", "2"]);
    refused(counting(10, 5).shuffle(1), &["batch size is 4", "5"]);
    refused(counting(10, 4).shuffle(1).shard(0, 2), &["ranks"]);
    refused(counting(11, 4).shuffle(1), &["index values"]);
    refused(numbers((0..10).rev()).batches(4, |c| c.n).shuffle(1), &["index values"]);
    refused(counting(10, 4).seed(1), &["another order"]);
    refused(counting(10, 4).shuffle(1).weighted(1..11), &["another order"]);
    refused(counting(10, 4).shuffle(1).bucket_by(0..10), &["another order"]);
}

#[test]
fn one_ranks_checkpoint_resumes_the_others() {
    let rank = |rank| counting(20, 2).shuffle(1).shard(rank, 2);
    let rest = lists(rank(1).resume(&after(&rank(0), 4, 3)).unwrap());
    assert_eq!(rest, lists(rank(1).epoch(4))[3..]);
}

#[test]
fn a_shuffle_by_chunk_resumes_only_over_the_same_chunks() {
    let loader = |chunk| {
        let patches = windows(&probe(32, Some(chunk)), &grid(3, 0..29, 2), 4);
        patches.batches(8, |c| c.image).shuffle_by_chunk(1, 4096)
    };
    let checkpoint = after(&loader(4), 2, 9);
    let rest = loader(4).resume(&checkpoint).unwrap().map(Result::unwrap);
    assert!(rest.eq(loader(4).epoch(2).skip(9).map(Result::unwrap)));
    fails(loader(8).resume(&checkpoint), Conflict, &["chunks"]);
}

/// A checkpoint that the first release wrote, and the rows that it then gave each rank.
#[derive(Deserialize)]
struct Released {
    settings: String,
    rows: usize,
    checkpoint: Checkpoint,
    left: Vec<Vec<i32>>,
}

#[test]
fn checkpoints_of_the_first_release_give_the_rows_that_were_left() {
    for line in include_str!("../../fixtures/checkpoints-v1/orders.jsonl").lines() {
        let Released { settings, rows, checkpoint, left } = serde_json::from_str(line).unwrap();
        for (rank, due) in left.iter().enumerate() {
            let loader = |rows| in_order(&settings, rows, 4).shard(rank, left.len());
            assert_eq!(rows_of(loader(rows).resume(&checkpoint).unwrap()).concat(), *due, "{line}");
            fails(loader(rows + 1).resume(&checkpoint), Conflict, &["index values"]);

            // So does a checkpoint that is taken later in that epoch.
            let mut epoch = loader(rows).resume(&checkpoint).unwrap();
            let next = epoch.next().map_or(0, |batch| batch.unwrap().0.len());
            let rest = rows_of(loader(rows).resume(&epoch.checkpoint()).unwrap());
            assert_eq!(rest.concat(), due[next..], "{line}");
        }
        if settings == "shuffle" && checkpoint.batches() == 1 {
            let rest = |rank| in_order(&settings, rows, 4).shard(rank, 3).resume(&checkpoint);
            assert_eq!([0, 1, 2].map(|rank| rest(rank).unwrap().len()), [3; 3]);
        }
    }
}
