//! Slices of one cell, in samples and in seconds.

use patchframe::dims::{AnySlice, Bounds, Rate, Within};
use patchframe::ndarray::{Array1, Array2};
use patchframe::prelude::*;
use patchframe::source::{Handle, InMemory, ItemInfo};
use patchframe::{ErrorKind, Timestamp, Utc};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::ops::Range;

type Ramp = Lazy<i64, Time>;

/// Each element is its own position.
fn ramp(len: i64) -> Ramp {
    Lazy::from_array(Array1::from_iter(0..len))
}

fn timed(len: i64, rate: impl TryInto<Rate, Error: Into<patchframe::Error>>) -> Ramp {
    described(ItemInfo::new(len as usize).rate(rate, Seconds).unwrap())
}

fn described(info: ItemInfo<Time>) -> Ramp {
    let values = Array1::from_iter(0..info.shape()[0] as i64);
    Handle::new(InMemory::new().with_info(values, info).unwrap()).unwrap().item(0_u64)
}

fn values(cell: &Ramp) -> Result<Vec<i64>> {
    Ok(cell.load()?.to_vec())
}

fn stepped(range: Range<i64>, step: i64) -> Result<Slice<Time>> {
    Slice::new(Time(range.start)..Time(range.end))?.step(Time(step))
}

fn samples(cell: &Ramp, bounds: impl Bounds<Axes: Within<Time>>) -> Result<Range<i64>> {
    let extent = cell.slice(bounds)?.extent()?;
    Ok(extent.start().0..extent.end().0)
}

#[test]
fn an_erased_cell_takes_typed_bounds_too() -> Result {
    let typed = ramp(10).erase().slice(Time(2)..Time(6))?.slice_relative(Time(1)..)?;
    assert_eq!(values(&typed.narrow()?)?, [3, 4, 5]);
    assert_eq!(typed.slice(Y(0)..Y(1))?.load().unwrap_err().kind(), ErrorKind::SchemaMismatch);
    Ok(())
}

#[test]
fn slices_are_half_open_and_name_their_dimensions() -> Result {
    assert_eq!(values(&ramp(10).slice(Time(2)..Time(5))?)?, [2, 3, 4]);
    let grid = Lazy::<u8, (Y, X)>::from_array(Array2::zeros((3, 10)));
    assert_eq!(grid.slice(X(2)..X(5))?.load()?.dim(), (3, 3));
    let unknown = grid.erase().slice(&AnySlice::new().samples("z", None, None)?)?;
    assert!(unknown.load().unwrap_err().message().contains("no dimension `z`"));
    Ok(())
}

#[test]
fn slices_compose_by_intersection() -> Result {
    let first = ramp(10).slice(Time(2)..Time(8))?;
    assert_eq!(samples(&first, Time(5)..Time(10))?, 5..8);
    assert_eq!(samples(&first, Time(2)..Time(8))?, 2..8);
    assert!(samples(&ramp(10).slice(Time(0)..Time(3))?, Time(5)..Time(8))?.is_empty());
    let seconds = timed(10, 10).slice(Seconds(0.25)..Seconds(0.75))?;
    assert_eq!(samples(&seconds, Time(4)..)?, 4..7);
    Ok(())
}

#[test]
fn a_relative_slice_counts_from_the_view_and_stays_inside_it() -> Result {
    let view = ramp(10).slice(Time(2)..Time(8))?;
    assert_eq!(values(&view.slice_relative(Time(1)..Time(3))?)?, [3, 4]);
    assert_eq!(view.slice_relative(Time(4)..Time(7)).unwrap_err().kind(), ErrorKind::OutOfBounds);
    let late = timed(100, 10).slice(Seconds(2.0)..)?;
    assert_eq!(values(&late.slice_relative(Seconds(0.1)..Seconds(0.3))?)?, [21, 22]);
    Ok(())
}

#[test]
fn leaving_the_item_is_an_error_unless_clipped() -> Result {
    for (range, clipped) in [(8..12, [8, 9]), (-2..2, [0, 1])] {
        let cell = ramp(10).slice(Time(range.start)..Time(range.end))?;
        let error = cell.load().unwrap_err();
        let message = error.message();
        assert!(message.contains(&format!("{range:?}")) && message.contains("0..10"), "{error}");
        assert_eq!(values(&cell.out_of_bounds(OutOfBounds::Clip))?, clipped);
    }
    Ok(())
}

#[test]
fn padding_keeps_the_shape_and_must_fit_the_type() -> Result {
    let padded = ramp(10).slice(Time(-2)..Time(2))?.out_of_bounds(OutOfBounds::Pad);
    assert_eq!(values(&padded)?, [0, 0, 0, 1]);
    assert_eq!(values(&padded.fill(7))?, [7, 7, 0, 1]);
    assert_eq!(padded.real_part()?[0], 2..4);
    let bytes = Lazy::<u8, X>::from_array(Array1::zeros(2)).erase();
    assert_eq!(bytes.fill(-1).load().unwrap_err().kind(), ErrorKind::Overflow);
    Ok(())
}

#[test]
fn an_empty_slice_keeps_its_other_axes_and_a_reversed_one_is_an_error() -> Result {
    let grid = Lazy::<u8, (Y, X)>::from_array(Array2::zeros((3, 10)));
    assert_eq!(grid.slice(X(10)..X(10))?.load()?.dim(), (3, 0));
    assert_eq!(grid.slice(X(5)..X(2)).unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

#[test]
fn steps_count_from_the_start_and_multiply_when_relative() -> Result {
    let view = ramp(10).slice(stepped(1..8, 3)?)?;
    assert_eq!(values(&view)?, [1, 4, 7]);
    assert_eq!(values(&view.slice(Time(2)..Time(10))?)?, [4, 7]);
    assert_eq!(values(&view.slice_relative(stepped(0..3, 2)?)?)?, [1, 7]);
    assert!(stepped(1..8, 0).is_err() && stepped(1..8, -1).is_err());
    Ok(())
}

#[test]
fn seconds_are_rounded_once_to_nanoseconds() -> Result {
    assert_eq!(Slice::new(..Seconds(0.1 + 0.2))?, Slice::new(..Seconds(0.3))?);
    for bad in [f64::NAN, f64::INFINITY, 1e10] {
        assert!(Slice::new(Seconds(0.0)..Seconds(bad)).is_err());
    }
    let nanoseconds = timed(1, 1_000_000_000).out_of_bounds(OutOfBounds::Pad);
    for (seconds, nanos) in [(0.1 + 0.2, 300_000_000), (0.3, 300_000_000), (1.6e-9, 2), (1.4e-9, 1)]
    {
        assert_eq!(samples(&nanoseconds, Seconds(0.0)..Seconds(seconds))?, 0..nanos);
    }
    Ok(())
}

#[test]
fn the_start_and_the_length_are_rounded_and_never_the_stop() -> Result {
    assert_eq!(samples(&timed(200, 100), Seconds(0.29)..Seconds(0.57))?, 29..57);
    assert_eq!(samples(&timed(10, 10), Seconds(0.05)..Seconds(1.0))?, 0..10);
    assert!(samples(&timed(200, 100), Seconds(1.0)..Seconds(1.004))?.is_empty());
    for (start, expected) in [(0.0, 0..221), (0.01, 220..441), (0.02, 441..662)] {
        assert_eq!(samples(&timed(700, 22_050), Seconds(start)..Seconds(start + 0.01))?, expected);
    }
    Ok(())
}

#[test]
fn slices_in_seconds_intersect_before_they_are_rounded() -> Result {
    // Alone these are the samples 0..5 and 2..10, which share only three.
    let first = timed(10, 10).slice(Seconds(0.04)..Seconds(0.58))?;
    assert_eq!(samples(&first, Seconds(0.21)..Seconds(1.0))?, 2..6);

    let stepped = Slice::new(Seconds(0.0)..Seconds(0.5))?.step(Time(2))?;
    let cell = timed(10, 10).slice(stepped)?;
    assert_eq!(values(&cell.slice(stepped)?)?, [0, 2, 4]);
    assert_eq!(cell.slice(Seconds(0.1)..).unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn the_rate_is_each_items_own_fraction() -> Result {
    let half = || Seconds(1.0)..Seconds(1.5);
    assert_eq!(samples(&timed(70_000, 8000), half())?, 8000..12_000);
    assert_eq!(samples(&timed(70_000, 44_100), half())?, 44_100..66_150);
    let video = timed(60_000, Rate::new(30_000, 1001)?);
    assert_eq!(samples(&video, Seconds(1001.0)..Seconds(2002.0))?, 30_000..60_000);
    assert!(ramp(10).slice(half())?.load().unwrap_err().message().contains("no rate"));
    Ok(())
}

#[test]
fn an_items_duration_reads_all_of_it() -> Result {
    let item = timed(1000, 44_100);
    assert_eq!(item.extent_in(Seconds)?.end(), Seconds(0.022_675_737));
    assert_eq!(samples(&item, item.extent_in(Seconds)?)?, 0..1000);
    Ok(())
}

#[test]
fn instants_are_exact_and_need_a_zone() -> Result {
    let at = |text: &str| text.parse().map(Utc);
    let info = ItemInfo::new(10).rate(500, Seconds)?.origin(at("2024-03-01T00:00:00Z")?)?;
    let slice = at("2024-03-01T00:00:00.006Z")?..at("2024-03-01T01:00:00.010+01:00")?;
    assert_eq!(samples(&described(info), slice)?, 3..5);
    assert!("2024-03-01 01:00:00".parse::<Timestamp>().is_err());
    Ok(())
}

fn policy() -> impl Strategy<Value = OutOfBounds> {
    prop::sample::select(vec![OutOfBounds::Error, OutOfBounds::Clip, OutOfBounds::Pad])
}

/// A range and a step.
fn cut() -> impl Strategy<Value = (Range<i64>, i64)> {
    (-6..24_i64, 0..30_i64, 1..5_i64).prop_map(|(start, len, step)| (start..start + len, step))
}

fn positions((range, step): &(Range<i64>, i64)) -> Vec<i64> {
    range.clone().step_by(*step as usize).collect()
}

/// What a ramp of `len` gives at `positions`, with a fill of -99.
fn naive_read(mut positions: Vec<i64>, len: i64, outside: OutOfBounds) -> Vec<i64> {
    positions.retain(|at| outside != OutOfBounds::Clip || (0..len).contains(at));
    positions.into_iter().map(|at| if (0..len).contains(&at) { at } else { -99 }).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn composed_slices_keep_the_positions_that_all_select(
        len in 0..24_i64,
        cuts in prop::collection::vec(cut(), 1..4),
        outside in policy(),
    ) {
        let (mut cell, mut kept) = (ramp(len).out_of_bounds(outside).fill(-99), positions(&cuts[0]));
        for cut in &cuts {
            cell = cell.slice(stepped(cut.0.clone(), cut.1)?)?;
            kept.retain(|at| positions(cut).contains(at));
        }
        let expected = naive_read(kept, len, outside);
        let inside = cuts.iter().any(|cut| cut.0.start >= 0 && cut.0.end <= len);
        let Ok(found) = values(&cell) else {
            prop_assert!(outside == OutOfBounds::Error && !inside);
            return Ok(());
        };
        prop_assert!(outside == OutOfBounds::Pad || !found.contains(&-99));
        prop_assert_eq!(&found, &expected);
        let real = &cell.real_part()?[0];
        prop_assert!((0..found.len()).all(|at| real.contains(&at) == (found[at] != -99)));
        prop_assert_eq!(values(&cell.slice(cell.extent()?)?)?, expected);
    }

    #[test]
    fn a_relative_slice_is_a_slice_of_what_the_view_loads(
        len in 0..24_i64,
        view in cut(),
        (start, count, step) in (-1..6_i64, 0..8_i64, 1..4_i64),
        outside in policy(),
    ) {
        let cell = ramp(len).out_of_bounds(outside).fill(-99).slice(stepped(view.0, view.1)?)?;
        let relative = cell.slice_relative(stepped(start..start + count, step)?);
        let expected = values(&cell).ok().filter(|_| start >= 0).and_then(|loaded| {
            let part = loaded.get(start as usize..(start + count) as usize)?;
            Some(Vec::from_iter(part.iter().copied().step_by(step as usize)))
        });
        prop_assert_eq!(relative.and_then(|cell| values(&cell)).ok(), expected);
    }

    #[test]
    fn seconds_round_as_the_rules_say(
        (count, period) in (1..60_i64, 1..4_i64),
        (start, duration, step) in (-100..300_i64, 0..300_i64, 1..4_i64),
        outside in prop::sample::select(vec![OutOfBounds::Clip, OutOfBounds::Pad]),
    ) {
        // In hundredths of a second. Of equal distances, `min_by_key` keeps the first.
        let distance = |hundredths: i64| move |&at: &i64| (at * period * 100 - hundredths * count).abs();
        let first = (-200..200).min_by_key(distance(start)).unwrap();
        let length = (0..200).rev().min_by_key(distance(duration)).unwrap();
        let seconds = |hundredths: i64| Seconds(hundredths as f64 / 100.0);
        let slice = Slice::new(seconds(start)..seconds(start + duration))?.step(Time(step))?;
        let cell = timed(40, Rate::new(count as u64, period as u64)?).out_of_bounds(outside);
        let expected = naive_read(positions(&(first..first + length, step)), 40, outside);
        prop_assert_eq!(values(&cell.fill(-99).slice(slice)?)?, expected);
    }

    #[test]
    fn a_slice_in_seconds_inside_the_item_stays_inside(
        len in 1..500_i64,
        rate in prop::sample::select(vec![3, 7, 8000, 22_050, 44_100, 48_000]),
        halves in 0..1000_i64,
    ) {
        let item = timed(len, rate);
        let start = Seconds((halves % (2 * len)) as f64 / 2.0 / f64::from(rate));
        let tail = samples(&item, start..item.extent_in(Seconds)?.end())?;
        prop_assert!(tail.end >= len - 1 && (2 * tail.start - halves % (2 * len)).abs() <= 1);
    }

    #[test]
    fn extreme_bounds_and_steps_never_panic(
        cuts in prop::collection::vec(
            prop::array::uniform3(prop::sample::select(
                vec![i64::MIN, i64::MIN + 1, -3, 0, 1, 2, 11, i64::MAX / 2, i64::MAX - 1, i64::MAX],
            )),
            1..3,
        ),
        relative in any::<bool>(),
        outside in policy(),
    ) {
        let mut cell = timed(10, 3).out_of_bounds(outside).fill(-99);
        for (at, [a, b, step]) in cuts.into_iter().enumerate() {
            let slice = stepped(a.min(b)..a.max(b), step.max(1))?;
            let next = if relative && at > 0 { cell.slice_relative(slice) } else { cell.slice(slice) };
            cell = next.unwrap_or(cell);
        }
        _ = cell.extent_in(Seconds);
        if let Ok(found) = values(&cell) {
            prop_assert!(found.iter().filter(|&&value| value != -99).is_sorted_by(|a, b| a < b));
            prop_assert_eq!(found.len(), cell.shape()?[0]);
        }
    }
}
