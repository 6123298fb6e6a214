//! Any chain of views and a reduction, against the same chain on an `ndarray`.

use super::*;
use patchframe::ErrorKind;
use patchframe::dims::AnySlice;
use patchframe::ndarray::{self, ArrayD, Dimension as _, IxDyn, array, concatenate};
use patchframe::source::InMemory;
use patchframe::tiles::Reduction;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const GAP: i32 = -1;

/// A tile array, and what it must hold.
#[derive(Clone)]
struct Pair(TileArray, ArrayD<i32>);

/// Tiles of these lengths along the middle dimension, each after a gap if they are `timed`.
fn tiled(tiles: &[(usize, usize)], first_value: i32, timed: bool) -> Result<Pair> {
    let (mut files, mut parts, mut at) =
        (InMemory::<i32, (Channel, Time, Distance)>::new(), Vec::new(), 0);
    let mut values = first_value..;
    for (number, &(gap, len)) in tiles.iter().enumerate() {
        let gap = if number > 0 && timed { gap } else { 0 };
        let tile = ndarray::Array3::from_shape_fn([2, len, 3], |_| values.next().unwrap());
        let start = at_millis((at + gap) as i64 * 10);
        let info = ItemInfo::new(tile.dim());
        let info = if timed { info.rate(100, Seconds)?.origin(start)? } else { info };
        files = files.with_info(tile.clone(), info)?;
        parts.extend([ndarray::Array3::from_elem([2, gap, 3], GAP), tile]);
        at += gap + len;
    }
    let scanned = Scan::along("time").items(&Handle::new(files)?, 0..tiles.len() as u64)?;
    let parts: Vec<_> = parts.iter().map(|part| part.view()).collect();
    Ok(Pair(scanned.array().fill(GAP), concatenate(Axis(1), &parts)?.into_dyn()))
}

/// Applies view number `which`, with arguments drawn from `picks`.
fn apply(
    Pair(tiles, plain): &Pair,
    which: u8,
    picks: [usize; 4],
    fresh: &str,
    timed: bool,
) -> Result<Pair> {
    let (rank, names) = (plain.ndim(), Vec::from_iter(tiles.dims()));
    if which == 0 || rank == 0 {
        let at = picks[0] % (rank + 1);
        return Ok(Pair(tiles.new_axis(fresh, at)?, plain.clone().insert_axis(Axis(at))));
    }
    let (axis, dim) = (Axis(picks[0] % rank), names[picks[0] % rank]);
    let len = plain.len_of(axis);
    let [a, b] = [picks[1], picks[2]].map(|pick| pick % (len + 1));
    let (low, high, step) = (a.min(b), a.max(b), picks[3] % 3 + 1);
    let taking =
        |indexes: &mut dyn Iterator<Item = usize>| plain.select(axis, &Vec::from_iter(indexes));
    // Another array of the same shape, tiled differently where the shape allows.
    let other = || -> Result<Pair> {
        let turned = names[picks[3] % rank];
        let mut plain = plain.clone();
        plain.invert_axis(Axis(picks[3] % rank));
        // Tiles of different times may not lie side by side, so those are only joined end to end.
        let is_end_to_end = dim == "time" && which != 13;
        if picks[2].is_multiple_of(3) || (timed && turned == "time" && !is_end_to_end) {
            return Ok(Pair(TileArray::from_array(&plain * 2)?, plain * 2));
        }
        let mut tiles = tiles.flip(turned)?;
        if !timed && rank > 1 && plain.shape()[0] == plain.shape()[1] {
            let mut swapped = names.clone();
            swapped.swap(0, 1);
            tiles = tiles.transpose(swapped)?.with_dims(&names)?;
            plain.swap_axes(0, 1);
        }
        Ok(Pair(tiles, plain))
    };
    Ok(match which {
        1 | 2 => {
            let slice = AnySlice::new().samples(
                dim,
                Some(low as i64 / 2),
                Some(high.max(len / 2) as i64),
            )?;
            let taken = taking(&mut (low / 2..high.max(len / 2)).step_by(step));
            Pair(tiles.slice(&slice.step(dim, step as i64)?)?, taken)
        }
        3 if low < len => Pair(tiles.index(dim, low)?, plain.index_axis(axis, low).to_owned()),
        4 if len == 1 => Pair(tiles.squeeze(dim)?, plain.index_axis(axis, 0).to_owned()),
        5 => {
            let mut order = Vec::from_iter(0..rank);
            order.rotate_left(picks[1] % rank);
            order.swap(0, picks[2] % rank);
            let moved = tiles.transpose(order.iter().map(|&dim| names[dim]))?;
            Pair(moved, plain.clone().permuted_axes(order))
        }
        6 => {
            let (bounds, which) = ([0, low, high, len], picks[3] % 3);
            let taken = taking(&mut (bounds[which]..bounds[which + 1]));
            Pair(tiles.split(dim, [low, high])?.swap_remove(which), taken)
        }
        7 => {
            let shift = picks[1] as isize - 20;
            let from = |to: usize| (to as isize - shift).rem_euclid(len as isize) as usize;
            Pair(tiles.roll(dim, shift)?, taking(&mut (0..len).map(from)))
        }
        8 => Pair(tiles.repeat(dim, step)?, taking(&mut (0..len * step).map(|at| at % len))),
        9 => Pair(tiles.delete(dim, low..high)?, taking(&mut (0..low).chain(high..len))),
        10 if len > 0 => {
            let indexes = picks.map(|pick| pick % len);
            Pair(tiles.take(dim, indexes)?, taking(&mut indexes.into_iter()))
        }
        11 => {
            let Pair(more, added) = other()?;
            Pair(tiles.append(dim, &more)?, concatenate(axis, &[plain.view(), added.view()])?)
        }
        12 => {
            let (Pair(more, added), (before, after)) = (other()?, plain.view().split_at(axis, low));
            Pair(tiles.insert(dim, low, &more)?, concatenate(axis, &[before, added.view(), after])?)
        }
        13 => {
            let Pair(more, added) = other()?;
            let stacked = TileArray::stack(fresh, axis.0, [&more.with_dims(&names)?, tiles])?;
            Pair(stacked, ndarray::stack(axis, &[added.view(), plain.view()])?)
        }
        _ => Pair(tiles.flip(dim)?, taking(&mut (0..len).rev())),
    })
}

fn check_reductions(Pair(tiles, plain): &Pair, pick: usize) -> Result {
    assert_eq!(tiles.reduce(Reduction::Sum)?, ndarray::arr0(i64::from(plain.sum())).into());
    let Some(dim) = tiles.dims().nth(pick % plain.ndim().max(1)) else { return Ok(()) };
    let axis = Axis(pick % plain.ndim());
    let along = |how| tiles.reduce_along(dim, how);
    assert_eq!(along(Reduction::Sum)?, plain.mapv(i64::from).sum_axis(axis).into());
    assert_eq!(along(Reduction::Any)?, plain.fold_axis(axis, false, |&a, &x| a || x != 0).into());
    assert_eq!(along(Reduction::All)?, plain.fold_axis(axis, true, |&a, &x| a && x != 0).into());
    match plain.mapv(f64::from).mean_axis(axis) {
        Some(mean) => {
            assert_eq!(along(Reduction::Mean)?, mean.into());
            assert_eq!(
                along(Reduction::Min)?,
                plain.fold_axis(axis, i32::MAX, |&a, &x| a.min(x)).into()
            );
            assert_eq!(
                along(Reduction::Max)?,
                plain.fold_axis(axis, i32::MIN, |&a, &x| a.max(x)).into()
            );
        }
        None => assert!(along(Reduction::Mean).is_err() && along(Reduction::Max).is_err()),
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_chain_of_views_and_reductions_equals_the_chain_on_an_ndarray(
        tilings in prop::array::uniform2(prop::collection::vec((0..2_usize, 1..5_usize), 1..4)),
        chain in prop::collection::vec((0..15_u8, prop::array::uniform4(0..40_usize)), 1..8),
        timed: bool,
    ) {
        let (a, b) = (tiled(&tilings[0], 0, timed)?, tiled(&tilings[1], 1000, timed)?);
        let plain = concatenate(Axis(1), &[a.1.view(), b.1.view()])?;
        let mut pair = Pair(TileArray::concat("time", [&a.0, &b.0])?, plain);
        for (number, &(which, picks)) in chain.iter().enumerate() {
            if pair.1.len() < 400 {
                pair = apply(&pair, which, picks, &format!("new{number}"), timed)?;
                prop_assert_eq!(pair.0.load()?.to_array::<i32>()?, &pair.1, "after view {}", number);
            }
        }
        let Pair(tiles, plain) = &pair;
        check_reductions(&pair, chain[0].1[0])?;

        let (mut slice, mut part) = (AnySlice::new(), plain.view());
        for (axis, dim) in tiles.dims().enumerate().filter(|&(axis, _)| plain.shape()[axis] > 1) {
            slice = slice.samples(dim, Some(1), None)?.step(dim, 2)?;
            part.slice_axis_inplace(Axis(axis), ndarray::Slice::new(1, None, 2));
        }
        prop_assert_eq!(tiles.erase().slice(&slice)?.load()?.to_array::<i32>()?, part);

        let mask = plain.mapv(|x| x % 3 == 0);
        let wanted = ndarray::Array1::from_iter(plain.iter().copied().filter(|x| x % 3 == 0));
        prop_assert_eq!(tiles.gather_where(&mask)?, wanted.into());

        let gaps = tiles.info()?.gaps();
        if tiles.dims().any(|dim| dim == "time") && chain.iter().all(|(which, _)| *which < 11) {
            for (index, &value) in plain.indexed_iter() {
                let listed = gaps.iter().any(|gap| gap.samples().contains(&index[gap.dim()]));
                prop_assert_eq!(listed, value == GAP, "at {:?}", index.slice());
            }
        }
    }
}

#[test]
fn views_read_nothing() {
    let archive = Folder::counting([0..4, 6..10]);
    let array = archive.scan();
    archive.source.source().take_opened();
    let mut pair = Pair(array, ArrayD::zeros(IxDyn(&[10, 1])));
    for which in [0, 1, 5, 7, 8, 10, 11, 12, 13, 14, 9, 3] {
        pair = apply(&pair, which, [1, 2, 4, 1], &format!("new{which}"), false).unwrap();
    }
    assert_eq!(pair.0.shape(), pair.1.shape());
    assert!(archive.source.source().take_opened().is_empty());
}

#[test]
fn gathering_reads_only_the_tiles_that_hold_a_point() {
    let archive = Folder::counting([0..4, 4..8, 10..14]);
    let array = archive.scan();
    std::fs::remove_file(&archive.paths[1]).unwrap();
    assert_eq!(array.gather([[13, 0], [1, 0], [13, 0]]).unwrap(), array![13, 1, 13].into());
    assert_eq!(array.gather([[14, 0]]).unwrap_err().kind(), ErrorKind::OutOfBounds);
}

#[test]
fn a_view_that_makes_no_sense_is_an_error() {
    let array =
        TileArray::from_array(array![[1, 2], [3, 4]]).unwrap().with_dims(["y", "x"]).unwrap();
    let other = |values: patchframe::array::AnyArray| TileArray::from_array(values).unwrap();
    let refused = [
        array.flip("z"),
        array.index("y", 2),
        array.squeeze("y"),
        array.new_axis("y", 0),
        array.new_axis("z", 3),
        array.transpose(["x"]),
        array.transpose(["x", "x"]),
        array.delete("y", 1..3),
        array.insert("y", 3, &array),
        array.slice(Y(1)..Y(3)),
        array.repeat("y", usize::MAX),
        array.append("y", &other(array![[1, 2, 3]].into())),
        array.append("y", &other(array![[1.0, 2.0]].into())),
        array.append("y", &array.transpose(["x", "y"]).unwrap()),
        array.fill(1).append("y", &array.fill(2)),
        array.split("y", [2, 1]).map(|mut parts| parts.remove(0)),
        TileArray::concat("y", []),
    ];
    for (number, view) in refused.into_iter().enumerate() {
        assert!(view.is_err(), "view {number}");
    }
}
