//! `padded` tells data from every kind of padding.

use super::first;
use super::prepare::of_cells;
use patchframe::dims::{Axes, Dims, Within};
use patchframe::loader::PadLast;
use patchframe::ndarray::{Array1, array, s};
use patchframe::prelude::*;
use patchframe::source::OutOfBounds;
use patchframe::{Dataset, array::Element};
use proptest::prelude::*;
use std::collections::HashSet;

#[derive(Schema)]
struct Clip {
    window: Slice<Time>,
    #[patchframe(slice_by = window)]
    data: Lazy<f32, Time>,
}

/// 1 to 6, in windows of four.
fn clips() -> Result<Dataset<Clip>> {
    let whole = of_cells([Lazy::<f32, Time>::from_array(Array1::range(1.0, 7.0, 1.0))]);
    whole.explode(&whole.windows(|c| c.data, Grid::new(Time(4)).edge(Edge::Pad))?)?.select()
}

fn window<T: Element, D: Dims, A: Axes + Within<D>>(
    cell: &Lazy<T, D>,
    part: Slice<A>,
) -> Lazy<T, D> {
    cell.slice(part).unwrap().out_of_bounds(OutOfBounds::Pad)
}

#[test]
fn the_padding_of_a_last_window_is_not_counted_and_takes_the_fill() -> Result {
    let clips = clips()?;
    let plain = clips.column(|c| c.data.padded(Time))?;
    assert_eq!(
        (plain.lengths, plain.values.row(1)),
        (array![4, 2], array![5.0, 6.0, 0.0, 0.0].view())
    );
    let (before, after) =
        clips.column(|c| (c.data.fill(-1.0).padded(Time), c.data.padded(Time).fill(-1.0)))?;
    assert_eq!(before.values.row(1), array![5.0, 6.0, -1.0, -1.0]);
    assert_eq!(before, after);
    let scaled = clips.column(|c| c.data.normalize(Time, [5.0], [0.5]).padded(Time))?;
    assert_eq!(scaled.values.row(1), array![0.0, 2.0, 0.0, 0.0]);
    Ok(())
}

#[test]
fn an_arrays_own_fill_pads_it_to_the_longest() -> Result {
    let rows = of_cells([array![1_i16, 2], array![3]].map(Lazy::<_, Time>::from_array));
    assert_eq!(rows.column(|c| c.data.fill(-1).padded(Time))?.values, array![[1, 2], [3, -1]]);
    let floats = rows.column(|c| c.data.fill(-1).convert::<f32>().padded(Time))?;
    assert_eq!(floats.values, array![[1.0, 2.0], [3.0, -1.0]]);
    Ok(())
}

#[test]
fn a_transform_gets_no_padding_to_count() -> Result {
    let loader = clips()?.batches(2, |c| c.data.padded(Time)).transform(|row, _| Ok(PadLast(row)));
    assert_eq!(first(loader)?.lengths, array![4, 2]);
    Ok(())
}

#[test]
fn a_turn_leaves_the_padding_at_the_end() -> Result {
    let image = Lazy::<u8, (Y, X)>::from_array(array![[1, 2, 3], [4, 5, 6]]);
    let rows = of_cells([window(&image, Slice::new((Y(0)..Y(4), X(0)..X(4)))?)]);
    let loader = rows.batches(40, |c| (c.data.padded(X), c.data)).random_turn(Y, X).draws(40);
    let (padded, plain) = first(loader)?;
    assert_eq!(padded.values, plain);
    for (image, &len) in plain.outer_iter().zip(&padded.lengths) {
        assert!((0..4).all(|x| (image.column(x).sum() > 0) == (x < len)), "{image}");
    }
    assert_eq!(padded.lengths.into_iter().collect::<HashSet<_>>(), [2, 3].into());
    Ok(())
}

#[cfg(feature = "resample")]
#[test]
fn lengths_are_counted_at_the_new_rate_and_no_fill_rings_into_the_data() -> Result {
    let second = Slice::new(Seconds(0.0)..Seconds(0.1))?;
    let clip = |(rate, len)| {
        window(&super::prepare::audio(patchframe::ndarray::Array2::ones((2, len)), rate), second)
    };
    let rows = of_cells([(8000, 200), (44_100, 2205), (16_000, 1600)].map(clip));
    let loader =
        rows.batches(12, |c| c.data.fill(f32::NAN).mix_down().resample(16_000).padded(Time));
    let (batch, draws) = first(loader.random_flip(Time).draws(12).with_draws())?;
    for ((row, &len), draw) in batch.values.outer_iter().zip(&batch.lengths).zip(draws) {
        assert_eq!((row.len(), len), (1600, [400, 800, 1600][draw.position()]));
        assert!(row.iter().enumerate().all(|(at, value)| value.is_nan() == (at >= len)));
        assert!((row[[0, len / 2]] - 1.0).abs() < 0.01 && row[[0, 0]] > 0.3);
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::support::seeded(64))]

    #[test]
    fn data_lies_between_the_start_and_the_length_after_any_crop_and_flip(
        windows in prop::collection::vec((-4_i64..8, 1_i64..12, 1_i64..3), 1..5),
        crop in 1_i64..12,
    ) {
        let whole = Lazy::<i32, Time>::from_array(array![1, 2, 3, 4, 5, 6]);
        let cell = |&(start, len, step): &(i64, i64, i64)| {
            window(&whole, Slice::new(Time(start)..Time(start + len)).unwrap().step(Time(step)).unwrap())
        };
        let loader = of_cells(windows.iter().map(cell)).batches(16, |c| (c.data.fill(-1).padded(Time), c.data.listed()));
        let (batch, listed) = first(loader.random_crop(Time(crop)).random_flip(Time).draws(16)).unwrap();
        for (at, (row, other)) in batch.values.outer_iter().zip(listed).enumerate() {
            let data = batch.starts[at]..batch.lengths[at];
            let is_right = |(at, &value): (usize, &i32)| if data.contains(&at) { value > 0 } else { value == -1 };
            prop_assert!(row.iter().enumerate().all(is_right), "{row} {data:?}");
            prop_assert!(data.start == 0 || windows.iter().any(|window| window.0 < 0));
            prop_assert_eq!(row.slice(s![..other.len()]).mapv(|value| value.max(0)), other);
        }
    }
}
