//! Each draw of a row has random numbers of its own.

use super::orders::{Drawn, in_order};
use super::probe::{items, probe};
use super::resume::after;
use super::sorted;
use patchframe::loader::Epoch;
use patchframe::prelude::*;
use proptest::prelude::*;
use proptest::sample::select;
use std::collections::{BTreeMap, HashSet};

fn drawn(epoch: Epoch<Drawn>) -> Vec<(i32, u64)> {
    epoch.map(Result::unwrap).flat_map(|(rows, bits)| rows.into_iter().zip(bits)).collect()
}

/// The value that each key has where it first comes.
fn firsts<V>(pairs: impl DoubleEndedIterator<Item = (i32, V)>) -> BTreeMap<i32, V> {
    let mut firsts = BTreeMap::new();
    firsts.extend(pairs.rev());
    firsts
}

#[test]
fn each_draw_of_a_row_has_its_own_crop_and_the_first_is_the_same_in_every_release() {
    let scenes = items(&probe(500, None), 0..4);
    let loader = scenes.batches(100, |c| c.image).random_crop((Y(1), X(1))).draws(1000).seed(7);
    let crops: Vec<_> = loader.epoch(0).flat_map(Result::unwrap).collect();
    assert!(crops.iter().collect::<HashSet<_>>().len() > 995);
    let first = firsts(crops.into_iter().map(|crop| (crop / 1_000_000, crop)));
    assert!(first.into_values().eq([136_110, 1_400_062, 2_428_477, 3_475_293]));
}

#[test]
fn mixed_rows_of_one_label_share_no_random_numbers() {
    let all = drawn(in_order("mix", 2, 4).draws(64).epoch(0));
    assert_eq!(all.iter().map(|draw| draw.1).collect::<HashSet<_>>().len(), 64);
    let released = [
        (0, 9_768_182_585_833_892_031),
        (0, 10_012_635_518_798_651_753),
        (1, 4_512_547_185_290_091_437),
        (1, 15_463_654_302_129_533_949),
    ];
    assert!(released.iter().all(|first| all.contains(first)));
}

#[test]
fn a_row_that_evens_out_the_ranks_is_a_new_draw() {
    let rank = |rank| drawn(in_order("repeat", 2, 1).shard(rank, 7).epoch(0));
    assert_eq!((0..7).flat_map(rank).collect::<HashSet<_>>().len(), 7);
}

proptest! {
    #![proptest_config(crate::support::seeded(40))]

    #[test]
    fn draws_differ_whatever_the_order_the_ranks_and_the_resuming(
        sampling in select(&["draws", "weighted", "balanced draws", "mix"][..]),
        order in select(&["shuffle", "chunks"][..]),
        bucket in select(&["", "bucket"][..]),
        (rows, size, ranks) in (1_usize..25, 1_usize..6, 2_usize..5),
    ) {
        let settings = [sampling, order, if sampling == "mix" { "" } else { bucket }].join(" ");
        let loader = || in_order(&settings, rows, size);
        let all = drawn(loader().epoch(1));
        prop_assert_eq!(all.iter().map(|draw| draw.1).collect::<HashSet<_>>().len(), all.len());
        if sampling != "mix" {
            let once = firsts(drawn(in_order("shuffle", rows, size).epoch(1)).into_iter());
            prop_assert!(firsts(all.iter().copied()).iter().all(|(row, bits)| once[row] == *bits));
        }

        let shard = |rank| loader().shard(rank, ranks).workers(2);
        let shared: Vec<_> = (0..ranks).flat_map(|rank| drawn(shard(rank).epoch(1))).collect();
        prop_assert_eq!(sorted(shared), sorted(all));
        let rest = shard(1).resume(&after(&shard(0), 1, 1)).unwrap().map(Result::unwrap);
        prop_assert!(rest.eq(shard(1).epoch(1).skip(1).map(Result::unwrap)));

        let evened = |rank| in_order(&format!("{settings} repeat"), rows, size).shard(rank, ranks);
        let evened: Vec<_> = (0..ranks).flat_map(|rank| drawn(evened(rank).epoch(1))).collect();
        prop_assert_eq!(evened.iter().collect::<HashSet<_>>().len(), evened.len());
    }
}
