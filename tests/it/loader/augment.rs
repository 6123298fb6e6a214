use super::prepare::{audio, of_cells};
use super::probe::{corner, expected, items, probe, take_reads, windows};
use super::{first, numbers};
use crate::support::fails;
use patchframe::Dataset;
use patchframe::ErrorKind::{InvalidArgument, SchemaMismatch, Shape};
use patchframe::loader::Batches;
use patchframe::ndarray::{Array1, Array2, Array3, Axis, s};
use patchframe::prelude::*;
use std::collections::{BTreeMap, HashSet};

#[derive(Schema)]
struct Pair {
    image: Lazy<u8, (Band, Y, X)>,
    mask: Lazy<i32, (Y, X)>,
    extra: Option<Lazy<i32, (Y, X)>>,
}

fn pairs(rows: usize, mask_side: usize) -> Dataset<Pair> {
    let image = Lazy::from_array(Array3::from_shape_fn((2, 6, 6), |(band, y, x)| {
        (band * 100 + y * 10 + x) as u8
    }));
    let mask = probe(mask_side, Some(4)).item(0_u32);
    let pair = |_| Pair { image: image.clone(), mask: mask.clone(), extra: Some(mask.clone()) };
    Dataset::from_rows((0..rows).map(pair)).unwrap()
}

/// The eight ways to lay a square down.
fn symmetries(square: Array2<i32>) -> Vec<Array2<i32>> {
    let flips = |square: &Array2<i32>| {
        [s![.., ..], s![..;-1, ..], s![.., ..;-1], s![..;-1, ..;-1]]
            .map(|flip| square.slice(flip).to_owned())
    };
    [flips(&square), flips(&square.t().to_owned())].concat()
}

#[test]
fn crops_flips_and_turns_stay_aligned_and_reach_every_outcome() -> Result {
    let loader =
        pairs(600, 6).batches(50, |c| (c.image.normalize(Band, [0, 100], [1, 1]), c.mask, c.extra));
    let (mut outcomes, loader) =
        (HashSet::new(), loader.random_crop((Y(4), X(4))).random_flip(X).random_turn(Y, X));
    for batch in loader.epoch(0) {
        let (images, masks, extras) = batch?;
        for ((image, mask), extra) in images.outer_iter().zip(masks.outer_iter()).zip(extras) {
            let from_mask = mask.mapv(|value| (corner(value).1 * 10 + corner(value).2) as f32);
            assert!(image.outer_iter().all(|band| band == from_mask) && extra.unwrap() == mask);
            assert!(
                symmetries(expected(corner(*mask.iter().min().unwrap()), 4))
                    .contains(&mask.to_owned())
            );
            outcomes.insert(mask.to_owned());
        }
    }
    assert_eq!(outcomes.len(), 3 * 3 * 8);
    Ok(())
}

#[test]
fn each_value_keeps_its_own_mean_wherever_it_is_moved() -> Result {
    let stored = Lazy::<u8, (Y, X)>::from_array(Array2::from_shape_fn((3, 3), |(_, x)| x as u8));
    let loader = of_cells(vec![stored; 40]).batches(40, |c| c.data.normalize(X, [0, 1, 2], [1; 3]));
    assert_eq!(first(loader.random_flip(X).random_turn(Y, X))?, Array3::<f32>::zeros((40, 3, 3)));
    Ok(())
}

#[test]
fn turns_never_mirror() -> Result {
    let batch = first(items(&probe(2, None), 0..40).batches(40, |c| c.image).random_turn(Y, X))?;
    let seen: HashSet<Vec<_>> =
        batch.outer_iter().map(|a| a.iter().map(|v| v % 1_000_000).collect()).collect();
    let turns = [[0, 1, 1000, 1001], [1, 1001, 0, 1000], [1001, 1000, 1, 0], [1000, 0, 1001, 1]];
    assert_eq!(seen, turns.map(Vec::from).into());
    Ok(())
}

#[test]
fn a_rows_randomness_depends_only_on_seed_epoch_and_label() {
    type Loader = Batches<(Array1<i32>, Array1<i32>, Array1<u64>)>;
    let loader = |labels: Vec<u32>, size, seed| -> Loader {
        let crops = items(&probe(500, None), labels)
            .batches(size, |c| (c.n, c.image))
            .random_crop((Y(1), X(1)));
        crops.seed(seed).transform(|(n, image), rng| Ok((n, image[[0, 0]], rng.bits())))
    };
    let by_label = |loader: Loader, epoch| -> BTreeMap<_, _> {
        let rows = |(n, crops, bits): (Array1<_>, Array1<_>, Array1<_>)| {
            n.into_iter().zip(crops.into_iter().zip(bits))
        };
        loader.epoch(epoch).map(Result::unwrap).flat_map(rows).collect()
    };
    let all = by_label(loader((0..12).collect(), 5, 1), 2);
    let some = by_label(loader((3..12).rev().collect(), 2, 1).shuffle(1).shard(1, 2).workers(3), 2);
    assert!(some.len() == 4 && some.iter().all(|(label, random)| all[label] == *random));
    assert_eq!(all[&0], (21_283, 14_708_502_614_957_624_232), "the same in every release");
    for other in
        [by_label(loader((0..12).collect(), 5, 1), 3), by_label(loader((0..12).collect(), 5, 2), 2)]
    {
        assert!(
            other
                .iter()
                .all(|(label, (crop, bits))| all[label].0 != *crop && all[label].1 != *bits)
        );
    }
}

#[test]
fn only_the_crop_is_read() -> Result {
    let source = probe(900, Some(10));
    first(items(&source, 0..3).batches(3, |c| c.image).random_crop((Y(5), X(5))))?;
    assert!(take_reads(&source).len() <= 3 * 4);
    Ok(())
}

#[test]
fn a_crop_of_a_padded_stepped_view_is_a_part_of_that_view() -> Result {
    let ramp = Lazy::<i32, Time>::from_array((1..=9).collect());
    let view = ramp
        .slice(Slice::new(Time(-6)..Time(16))?.step(Time(2))?)?
        .out_of_bounds(OutOfBounds::Pad)
        .fill(-1);
    let batch =
        first(of_cells(vec![view.clone(); 200]).batches(200, |c| c.data).random_crop(Time(2)))?;
    assert_eq!(
        batch.outer_iter().collect::<HashSet<_>>(),
        view.load()?.windows(2).into_iter().collect()
    );
    Ok(())
}

#[test]
fn a_crop_in_seconds_follows_the_rate_and_leaves_short_clips_to_padding() -> Result {
    let clips = of_cells([400, 30].map(|len| audio(Array2::ones((1, len)), 100)));
    let batch = first(clips.batches(2, |c| c.data.padded(Time)).random_crop(Seconds(0.5)))?;
    assert_eq!((batch.lengths.to_vec(), batch.values.len_of(Axis(2))), (vec![50, 30], 50));
    fails(
        first(clips.batches(2, |c| c.data).random_crop(Seconds(0.5))),
        Shape,
        &["row 1", "50", "30"],
    );
    Ok(())
}

#[test]
fn moves_that_cannot_be_aligned_or_applied_are_errors() {
    let unequal = pairs(1, 7).batches(1, |c| (c.image, c.mask)).random_crop(X(2));
    fails(first(unequal), Shape, &["row 0", "6", "7", "`x`"]);
    let square = || windows(&probe(4, None), &[(0, 0, 0)], 4).batches(1, |c| c.image);
    fails(first(square().random_crop(X(2)).random_turn(Y, X)), Shape, &["quarter turn"]);
    fails(first(square().random_flip(Time)), SchemaMismatch, &["`time`"]);
    fails(first(square().random_crop(X(0))), InvalidArgument, &["positive"]);
    fails(first(square().transform(|a, _| Ok(a)).random_flip(X)), InvalidArgument, &["before"]);
    fails(first(numbers(0..1).batches(1, |c| c.n).random_flip(X)), SchemaMismatch, &["`x`"]);
}
