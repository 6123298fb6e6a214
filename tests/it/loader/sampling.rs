use super::probe::{items, probe};
use super::{counting, first, flat, lists, numbers, sorted};
use crate::support::fails;
use patchframe::ErrorKind::InvalidArgument;
use patchframe::loader::{Batches, Sampler};
use patchframe::prelude::*;

fn counts(rows: &[i32], len: usize) -> Vec<usize> {
    (0..len as i32).map(|n| rows.iter().filter(|&&row| row == n).count()).collect()
}

#[test]
fn weighted_rows_are_drawn_in_proportion() {
    let loader = counting(4, 7).weighted([1, 0, 3, 6]).draws(50).seed(2);
    assert_eq!(counts(&flat(&loader, 0), 4), [5, 0, 15, 30]);
    assert!(!flat(&loader, 0).is_sorted() && flat(&loader, 0) != flat(&loader, 1));
}

#[test]
fn a_share_of_less_than_one_draw_is_met_over_the_epochs() {
    let loader = counting(4, 4).weighted([0.1, 0.2, 0.3, 0.4]).draws(1).workers(1);
    let drawn: Vec<_> = (0..1000).flat_map(|epoch| flat(&loader, epoch)).collect();
    let found = counts(&drawn, 4);
    assert!((0..4).all(|row| found[row].abs_diff(100 * (row + 1)) < 45), "{found:?}");
}

#[test]
fn balanced_classes_are_equally_frequent_and_use_their_rows_evenly() {
    let class = |row: i32| if row < 4 { "rare" } else { "common" };
    let found = counts(&flat(&counting(40, 8).balanced((0..40).map(class)), 0), 40);
    assert_eq!(found[..4], [5; 4]);
    assert_eq!((found[4..].iter().sum::<usize>(), found[4..].iter().max()), (20, Some(&1)));
}

#[test]
fn draws_alone_set_the_length_of_an_epoch() {
    let loader = counting(10, 4).draws(25);
    assert_eq!(loader.batch_count().unwrap(), 7);
    assert_eq!(sorted(counts(&flat(&loader, 0), 10)), [2, 2, 2, 2, 2, 3, 3, 3, 3, 3]);
}

#[test]
fn unusable_weights_are_errors() {
    let weighted = |weights: &[f64]| first(counting(2, 2).weighted(weights.iter().copied()));
    fails(weighted(&[1.0]), InvalidArgument, &["1 weights", "2 rows"]);
    fails(weighted(&[1.0, -1.0]), InvalidArgument, &["position 1", "-1"]);
    fails(weighted(&[f64::NAN, 1.0]), InvalidArgument, &["position 0", "NaN"]);
    fails(weighted(&[0.0, 0.0]), InvalidArgument, &["sum to 0"]);
    fails(first(counting(2, 2).weighted([1, 1]).balanced([0, 1])), InvalidArgument, &["only one"]);
    fails(first(counting(0, 2).draws(1)), InvalidArgument, &["no rows"]);
    let empty = Batches::mix(2, [(&numbers(0..2), 1.0), (&numbers([]), 1.0)], |c| c.n);
    fails(first(empty), InvalidArgument, &["position 1", "no rows"]);
}

#[test]
fn datasets_are_mixed_by_weight_within_batches() {
    let (small, large) = (items(&probe(2, None), 0..5), items(&probe(2, Some(1)), 100..195));
    let loader = Batches::mix(10, [(&small, 1.0), (&large, 3.0)], |c| (c.n, c.image)).seed(1);
    let (mut drawn, mut mixed) = (Vec::new(), 0);
    for (n, images) in loader.epoch(0).map(Result::unwrap) {
        assert!(
            n.iter()
                .zip(images.outer_iter())
                .all(|(n, image)| image[[1, 1]] == n * 1_000_000 + 1001)
        );
        mixed += usize::from(n.iter().any(|&n| n < 5) && n.iter().any(|&n| n >= 100));
        drawn.extend(n);
    }
    let found = counts(&drawn, 195);
    assert_eq!((&found[..5], drawn.len(), found[100..].iter().max()), (&[5; 5][..], 100, Some(&1)));
    assert!(mixed >= 8, "{mixed}");
}

#[test]
fn buckets_hold_rows_of_like_length_and_lose_none() {
    let length = |row: i32| row * 37 % 1003;
    let bucketed = || counting(1003, 8).shuffle(3).bucket_by((0..1003).map(length));
    let batches = lists(bucketed().epoch(0));
    assert_eq!(sorted(batches.concat()), (0..1003).collect::<Vec<_>>());
    let longest = |batch: &Vec<i32>| batch.iter().map(|&row| length(row)).max().unwrap();
    let padded: i32 = batches.iter().map(|batch| longest(batch) * batch.len() as i32).sum();
    assert!(f64::from(padded) < 1.03 * f64::from((0..1003).sum::<i32>()), "{padded}");
    assert!(!batches[..64].iter().map(longest).is_sorted());
    // What `drop_last` leaves out is chosen by the shuffle, not by length.
    let kept = flat(&counting(1003, 8).shuffle(3).drop_last(), 0);
    assert_eq!(sorted(flat(&bucketed().drop_last(), 0)), sorted(kept));
}

#[test]
fn closures_take_classes_weights_and_lengths_from_the_rows_as_they_stand() -> Result {
    let rows = numbers(0..40).sort_by(|c| c.n.desc())?;
    let balanced = rows.balanced(|c| c.n.lt(4)).batches(8, |c| c.n);
    assert_eq!(counts(&flat(&balanced, 0), 4), [5; 4]);
    let by_position = rows.batches(8, |c| c.n).balanced(rows.column(|c| c.n.lt(4))?);
    assert_eq!(flat(&balanced, 1), flat(&by_position, 1));

    let weighted = rows.weighted(|c| c.n).batches(8, |c| c.n).draws(780);
    assert_eq!(counts(&flat(&weighted, 0), 40), (0..40).collect::<Vec<_>>());

    let is_bucket = |batch: &Vec<i32>| batch.iter().all(|n| n % 5 == batch[0] % 5);
    assert!(lists(rows.bucket_by(|c| c.n % 5).batches(8, |c| c.n).epoch(0)).iter().all(is_bucket));
    let mixed = Sampler::mix([(&rows, 1.0), (&numbers(41..81), 1.0)]).bucket_by(|c| c.n % 5);
    let mixed = lists(mixed.batches(8, |c| c.n).epoch(0));
    assert!(mixed.len() == 10 && mixed.iter().all(is_bucket));
    Ok(())
}

#[test]
fn a_missing_weight_is_an_error_that_names_its_row() {
    let known = numbers(7..10).weighted(|c| c.n.position_in([7, 9])).batches(2, |c| c.n);
    fails(known.batch_count(), patchframe::ErrorKind::Null, &["row 8"]);
}
