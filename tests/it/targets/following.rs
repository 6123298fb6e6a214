//! Targets stay with their samples through windows, steps, augmentation and padding.

use super::{labelled, timed};
use crate::support::fails;
use patchframe::ErrorKind;
use patchframe::ndarray::{Axis, array, s};
use patchframe::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;

#[test]
fn the_padding_of_a_window_holds_no_event_although_the_file_goes_on() -> Result {
    let rows = labelled(&[10], &[(0.4, 0.5, 0), (0.6, 0.8, 1)])?;
    let plan = rows.windows(|c| c.data.slice(..Time(6)), Grid::new(Time(4)).edge(Edge::Pad))?;
    let last = rows.explode(&plan.tail(1)?)?;
    let (numbers, heard, flipped, heard_flipped) = last.column(|(c, plan)| {
        let data = c.data.slice(plan.window);
        (
            c.attached.classes_like(data, timed, 9).padded(Time),
            c.attached.multi_hot(data, timed, 2),
            c.attached.classes_like(data.flip(Time), timed, 9),
            c.attached.multi_hot(data.flip(Time), timed, 2),
        )
    })?;
    assert_eq!((numbers.values, numbers.lengths), (array![[0, 9, 9, 9]], array![2]));
    assert_eq!(flipped, array![[9, 9, 9, 0]]);
    assert_eq!([heard, heard_flipped], [array![[1.0, 0.0]], array![[1.0, 0.0]]]);
    Ok(())
}

#[test]
fn a_crop_pads_arrays_at_any_rate_and_keeps_their_lengths() -> Result {
    let rows = labelled(&[4, 20], &[(0.2, 9.0, 1)])?;
    let every_other = Slice::new(Time(0)..)?.step(Time(2))?;
    let loader = rows.batches(2, |c| {
        let slow = c.data.slice(every_other);
        (c.data.fill(-1.0).padded(Time), c.attached.classes_like(slow, timed, 7))
    });
    let (data, numbers) = loader.random_crop_or_pad(Seconds(0.6)).epoch(0).next().unwrap()?;
    assert_eq!(data.values.row(0), array![1.0, 2.0, 3.0, 4.0, -1.0, -1.0]);
    assert_eq!(data.lengths, array![4, 6]);
    assert_eq!(numbers.row(0), array![7, 1, 7]);
    let due = data.values.slice(s![1, ..;2]).mapv(|sample| if sample > 2.0 { 1 } else { 7 });
    assert_eq!(numbers.row(1), due);
    Ok(())
}

#[test]
fn no_target_is_taken_for_the_input() -> Result {
    let loader = labelled(&[3], &[(0.1, 0.1, 0)])?.batches(1, |c| {
        (
            c.attached.multi_hot(c.data, timed, 1),
            c.attached.frames_like(c.data, timed, 1),
            c.attached.peaks_like(c.data, timed, 1, Seconds(0.001)),
            c.data,
        )
    });
    let loader = loader.augment(|row, _| row.change_input(|data| data * 2.0));
    let (heard, frames, peaks, data) = loader.epoch(0).next().unwrap()?;
    assert_eq!((heard, data), (array![[1.0]], array![[2.0, 4.0, 6.0]]));
    assert_eq!([frames, peaks], [array![[[0.0, 1.0, 0.0]]], array![[[0.0, 1.0, 0.0]]]]);
    Ok(())
}

#[test]
fn events_of_another_stretch_than_is_read_are_refused_unless_that_is_said() -> Result {
    let rows = labelled(&[8], &[(0.6, 0.7, 0)])?;
    let first = |is_said: bool| {
        let loader = rows.batches(1, |c| {
            let whole = if is_said { c.data.unaugmented() } else { c.data };
            (c.data.slice(..Time(4)), c.attached.multi_hot(whole, timed, 1))
        });
        loader.epoch(0).next().unwrap()
    };
    fails(first(false), ErrorKind::Shape, &["`multi_hot`", "`unaugmented()`"]);
    assert_eq!(first(true)?.1, array![[1.0]]);
    Ok(())
}

#[cfg(feature = "image")]
#[test]
fn targets_follow_a_stretch_and_are_not_interpolated() -> Result {
    use patchframe::transform::Filter;
    let loader = labelled(&[8], &[(0.2, 0.4, 4), (0.7, 0.8, 2)])?.batches(1, |c| {
        let slow = c.data.resize(Time(4), Filter::Area);
        let numbers = |like| c.attached.classes_like(like, timed, 0);
        (c.data, numbers(c.data), numbers(slow), c.attached.multi_hot(c.data, timed, 5))
    });
    let loader = loader.augment(|row, _| {
        row.move_along::<Time>(|it| it.resize(Time(2 * it.shape()?[0] as i64), Filter::Bilinear))?;
        row.crop(Time(4)..Time(12))
    });
    let (_, numbers, slow, heard) = loader.epoch(0).next().unwrap()?;
    assert_eq!((numbers, slow), (array![[4, 4, 4, 4, 0, 0, 0, 0]], array![[4, 4, 0, 0]]));
    assert_eq!(heard, array![[0.0, 0.0, 0.0, 0.0, 1.0]]);
    Ok(())
}

#[cfg(feature = "signal")]
#[test]
fn targets_stay_on_the_loud_frames_of_a_spectrogram_through_every_augmentation() -> Result {
    use super::Labelled;
    use patchframe::ndarray::Array1;
    use patchframe::transform::Mel;

    let burst = |at| if (16_000..24_000).contains(&at) { (at as f32).sin() } else { 0.0 };
    let data = Lazy::from_array_with_rate(Array1::from_shape_fn(64_000, burst), 16_000, Seconds)?;
    let attached = labelled(&[1], &[(1.0, 1.5, 1)])?.row(0)?.attached;
    let rows = Dataset::from_rows([Labelled { data, attached }])?;
    for mel in [Mel::new(20), Mel::kaldi(20), Mel::whisper(20)] {
        let loader = rows.batches(24, |c| {
            let mel = c.data.slice(Seconds(0.5)..Seconds(3.5)).mel_spectrogram(mel);
            let frames = c.attached.frames_like(mel, timed, 2);
            (frames, mel, c.attached.multi_hot(mel, timed, 2))
        });
        let loader = loader
            .random_speed(0.8..1.2)
            .random_shift(Seconds(-0.3)..Seconds(0.3))
            .random_crop_or_pad(Seconds(1.0))
            .random_flip(Time)
            .random_gain(-1.0..1.0);
        let (frames, mels, heard) = loader.draws(24).epoch(0).next().unwrap()?;
        let power = mels.sum_axis(Axis(1));
        let half = power.fold(0.0, |most, it| it.max(most)) / 2.0;
        for (row, power) in power.outer_iter().enumerate() {
            let marks = frames.slice(s![row, 1, ..]);
            let wrong =
                marks.iter().zip(power).filter(|(mark, power)| (**mark == 1.0) != (**power > half));
            assert!(wrong.count() <= 4, "{mel:?}: {marks} and {power}");
            assert!(heard[[row, 1]] == 1.0 || marks.sum() <= 1.0);
            assert!(heard[[row, 1]] == 0.0 || marks.sum() > 0.0 || power.sum() > 0.0);
        }
        assert!((1.0..24.0).contains(&heard.sum()));
    }
    Ok(())
}

proptest! {
    #![proptest_config(crate::support::seeded(96))]

    /// Each sample tells where it came from, so the events that hold it are known.
    #[test]
    fn each_frame_has_the_events_of_its_sample(
        lens in vec(4_usize..30, 1..4),
        events in vec((0_i32..30, 0_i32..6, 0_i64..3), 0..6),
        (skipped, crop, seed) in (0_i64..3, 1_i64..20, any::<u64>()),
        (flips_first, pads) in any::<(bool, bool)>(),
    ) {
        let seconds = |samples: i32| f64::from(samples) / 10.0;
        let timed_events: Vec<_> =
            events.iter().map(|&(at, len, class)| (seconds(at), seconds(at + len), class)).collect();
        let loader = labelled(&lens, &timed_events).unwrap().batches(4, |c| {
            let data = c.data.slice(Time(skipped)..);
            let data = if flips_first { data.flip(Time) } else { data };
            let frames = c.attached.frames_like(data, timed, 3);
            (data.padded(Time), frames.padded(Time), c.attached.multi_hot(data, timed, 3))
        });
        let loader = if pads { loader.random_crop_or_pad(Time(crop)) } else { loader.random_crop(Time(crop)) };
        let (data, frames, heard) = loader.random_flip(Time).seed(seed).epoch(0).next().unwrap().unwrap();

        prop_assert!(!pads || data.values.ncols() == crop as usize);
        prop_assert_eq!(&data.lengths, &frames.lengths);
        for ((row, class, at), &found) in frames.values.indexed_iter() {
            let sample = data.values[[row, at]] as i32 - 1;
            let holds = |&(start, len, own): &(i32, i32, i64)| {
                own == class as i64 && (start..start + len.max(1)).contains(&sample)
            };
            prop_assert_eq!(found, f32::from(events.iter().any(holds)));
        }
        prop_assert_eq!(heard, frames.values.fold_axis(Axis(2), 0.0, |most, it| it.max(*most)));
    }
}
