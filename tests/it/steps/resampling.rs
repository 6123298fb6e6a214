//! A window of a resampled sound is that part of the whole.

use super::assert_close;
use patchframe::formats::Audio;
use patchframe::ndarray::{Array2, Axis, concatenate};
use patchframe::prelude::*;

#[derive(Schema)]
struct Sound {
    data: Audio,
}

fn tone(rate: u32) -> Array2<f32> {
    Array2::from_shape_fn((2, 3 * rate as usize), |(_, at)| {
        (at as f64 / f64::from(rate) * 440.0 * std::f64::consts::TAU + 1.0).sin() as f32
    })
}

#[test]
fn windows_have_no_seam() -> Result {
    for rate in [44_100, 8000] {
        let data = Audio::from_array_with_rate(tone(rate), rate, Seconds)?;
        let whole = data.mix_down()?.resample(16_000)?.load()?;
        let sounds = Dataset::from_rows([Sound { data }])?;
        let by_seconds = sounds
            .cut(|c| c.data, Grid::new(Seconds(1.0)))?
            .column(|c| c.data.mix_down().resample(16_000))?;
        let by_samples = sounds
            .cut(|c| c.data, Grid::new(Time(rate.into())))?
            .column(|c| c.data.resample(16_000).mix_down())?;
        for windows in [by_seconds, by_samples] {
            assert_eq!(
                concatenate(Axis(1), &windows.outer_iter().collect::<Vec<_>>()).unwrap(),
                whole
            );
        }
        let inner = patchframe::ndarray::s![..1, 1000..47_000];
        assert_close(&whole.slice(inner).to_owned(), &tone(16_000).slice(inner).to_owned(), 1e-3);
    }
    Ok(())
}

#[test]
fn no_margin_crosses_a_padded_edge() -> Result {
    let mut loud_later = tone(8000);
    loud_later.slice_mut(patchframe::ndarray::s![.., ..12_000]).fill(0.0);
    let data = Audio::from_array_with_rate(loud_later, 8000, Seconds)?.slice(..Seconds(1.5))?;
    let windows = Dataset::from_rows([Sound { data }])?
        .cut(|c| c.data, Grid::new(Seconds(1.0)).edge(Edge::Pad))?;
    let last = windows.row(1)?.data.resample(16_000)?;
    assert_eq!(
        (last.load()?, last.real_part()?),
        (Array2::zeros((2, 16_000)), vec![0..2, 0..8000])
    );
    Ok(())
}
