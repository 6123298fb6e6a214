//! Spectrograms, filters and the augmentation of sound.

mod augmentation;
mod filters;
mod references;
mod spectra;

use patchframe::formats::Audio;
use patchframe::ndarray::{Array, Array2, Dimension};
use patchframe::prelude::*;
use std::f64::consts::TAU;

#[derive(Schema, Clone)]
struct Sound {
    data: Audio,
}

fn sound(samples: Array2<f32>, rate: u32) -> Audio {
    Audio::from_array_with_rate(samples, rate, Seconds).unwrap()
}

fn tone(hertz: f64, rate: u32, len: usize) -> Audio {
    sound(
        Array2::from_shape_fn((1, len), |(_, at)| {
            (TAU * hertz * at as f64 / f64::from(rate)).sin() as f32
        }),
        rate,
    )
}

/// Seeded, from -1 to 1.
fn hiss(channels: usize, len: usize) -> Array2<f32> {
    let mut state = len as u64;
    Array2::from_shape_simple_fn((channels, len), || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f32 / (1 << 23) as f32 - 1.0
    })
}

fn rows(data: Audio, count: usize) -> Result<Dataset<Sound>> {
    Dataset::from_rows(vec![Sound { data }; count])
}

fn rms<'a>(samples: impl IntoIterator<Item = &'a f32>) -> f32 {
    let (count, sum) =
        samples.into_iter().fold((0.0, 0.0), |(count, sum), it| (count + 1.0, sum + it * it));
    f32::sqrt(sum / count)
}

/// Within this share of the largest that is due.
#[track_caller]
fn assert_close<D: Dimension>(found: &Array<f32, D>, due: &Array<f32, D>, share: f32) {
    assert_eq!(found.shape(), due.shape());
    let tolerance = share * due.fold(0.0, |most: f32, it| it.abs().max(most));
    for (at, (a, b)) in found.iter().zip(due).enumerate() {
        assert!((a - b).abs() <= tolerance, "element {at} is {a}, not {b}");
    }
}
