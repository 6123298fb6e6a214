//! Filters, trends and levels.

use super::{assert_close, hiss, rms, rows, sound, tone};
use crate::support::fails;
use patchframe::ErrorKind::{InvalidArgument, Limit, Shape};
use patchframe::Registry;
use patchframe::formats::Audio;
use patchframe::ndarray::{Array2, Axis, array, concatenate, s};
use patchframe::prelude::*;
use patchframe::testing::assert_transform_contract;
use patchframe::transform::{Butterworth, Reducer, Trend};

fn band() -> Butterworth {
    Butterworth::band_pass(Hertz(50.0)..Hertz(200.0))
}

#[test]
fn a_filter_halves_the_power_at_each_corner_and_zero_phase_delays_nothing() -> Result {
    let gain = |filter, hertz| {
        Ok::<_, patchframe::Error>(
            rms(&tone(hertz, 1000, 3000)
                .filtered(filter)?
                .slice(Time(1000)..Time(2000))?
                .load()?)
                * 2_f32.sqrt(),
        )
    };
    let (low, high, half) =
        (Butterworth::low_pass(Hertz(50.0)), Butterworth::high_pass(Hertz(200.0)), 0.5_f32.sqrt());
    let stop = Butterworth::band_stop(Hertz(50.0)..Hertz(200.0));
    for order in [3, 4] {
        for (filter, gains) in
            [(low, [1.0, half, 0.0]), (band(), [0.0, half, 0.0]), (stop, [1.0, half, 1.0])]
        {
            for (hertz, due) in [2.0, 50.0, 490.0].into_iter().zip(gains) {
                assert!(
                    (gain(filter.order(order), hertz)? - due).abs() < 1e-3,
                    "{filter:?} at {hertz}"
                );
            }
        }
        assert!((gain(high.order(order).zero_phase(), 200.0)? - 0.5).abs() < 1e-3);
    }
    let (tone, middle) = (tone(100.0, 1000, 1000), || Time(300)..Time(700));
    assert_close(
        &tone.filtered(band().zero_phase())?.slice(middle())?.load()?,
        &tone.slice(middle())?.load()?,
        1e-3,
    );
    Ok(())
}

#[test]
fn windows_have_no_seam_even_under_a_large_offset() -> Result {
    let sounds = rows(sound(hiss(2, 4000) + 10_000.0, 1000), 1)?;
    let (windows, response) =
        (sounds.cut(|c| c.data, Grid::new(Time(1000)))?, sound(hiss(1, 70), 1000).erase());
    let steps: [&(dyn Fn(Expr<Audio>) -> Expr<Audio> + Sync); 5] = [
        &|data| data.filtered(band()),
        &|data| data.filtered(band().zero_phase()).decimate(4),
        &|data| data.difference(),
        &|data| data.pre_emphasis(0.9),
        &|data| data.convolve(&response),
    ];
    for step in steps {
        let (parts, whole) = (windows.column(|c| step(c.data))?, sounds.column(|c| step(c.data))?);
        let later: Vec<_> = parts.outer_iter().skip(1).collect();
        assert_close(
            &concatenate(Axis(1), &later).unwrap(),
            &whole.slice(s![0, .., parts.dim().2..]).to_owned(),
            1e-4,
        );
    }
    Ok(())
}

#[test]
fn decimation_keeps_what_is_low_and_drops_what_would_alias() -> Result {
    let (kept, inner) = (tone(20.0, 1000, 1001).decimate(5)?, || Seconds(0.1)..Seconds(0.9));
    assert_eq!((kept.shape()?[1], kept.sample_rate()?), (201, Some(200.try_into()?)));
    assert_close(
        &kept.slice(inner())?.load()?,
        &tone(20.0, 200, 200).slice(inner())?.load()?,
        5e-3,
    );
    assert!(tone(170.0, 1000, 1000).decimate(5)?.slice(inner())?.reduce(Reducer::Peak)? < 5e-3);
    Ok(())
}

#[test]
fn small_cases_give_what_their_names_say() -> Result {
    let line = sound(array![[1.0, 4.0, 5.0, 8.0, 7.0]], 1);
    assert_eq!(line.difference()?.load()?, array![[0.0, 3.0, 1.0, 3.0, -1.0]]);
    assert_eq!(line.pre_emphasis(0.5)?.load()?, array![[1.0, 3.5, 3.0, 5.5, 3.0]]);
    assert_eq!(line.slice(Time(3)..)?.detrend(Trend::Mean)?.load()?, array![[0.5, -0.5]]);
    assert_close(&line.detrend(Trend::Linear)?.load()?, &array![[-0.8, 0.6, 0.0, 1.4, -1.2]], 1e-6);
    assert_close(&line.taper(0.5)?.load()?, &array![[0.0, 2.0, 5.0, 4.0, 0.0]], 1e-6);
    assert_close(
        &line.convolve(sound(array![[0.0, 2.0]], 1).erase())?.load()?,
        &array![[0.0, 2.0, 8.0, 10.0, 16.0]],
        1e-6,
    );
    assert_eq!(line.slice(..Time(2))?.scale_to(Reducer::Peak, 1.0)?.load()?, array![[0.25, 1.0]]);
    assert!((line.reduce(Reducer::Rms)? - 31_f64.sqrt()).abs() < 1e-12);
    assert!((line.scale_to(Reducer::Rms, 0.1)?.reduce(Reducer::Rms)? - 0.1).abs() < 1e-7);
    assert_eq!(
        sound(Array2::zeros((1, 2)), 1).scale_to(Reducer::Rms, 1.0)?.load()?,
        array![[0.0, 0.0]]
    );
    Ok(())
}

#[test]
fn each_stretch_of_data_is_filtered_by_itself_in_any_layout_and_type() -> Result {
    let mut samples = hiss(2, 300).mapv(|it| (it * 1000.0).round());
    let filter = band().zero_phase();
    let counts = Lazy::<i16, (Time, Distance)>::from_array_with_rate(
        samples.t().mapv(|it| it as i16),
        1000,
        Seconds,
    )?;
    assert_eq!(
        counts.filtered(filter)?.load()?.t(),
        sound(samples.clone(), 1000).filtered(filter)?.load()?
    );

    samples.slice_mut(s![.., 100..120]).fill(f32::NAN);
    let (whole, after) = (
        sound(samples.clone(), 1000).filtered(filter)?,
        sound(samples.slice(s![.., 120..]).to_owned(), 1000),
    );
    assert_eq!(whole.slice(Time(120)..)?.load()?, after.filtered(filter)?.load()?);
    assert_eq!(whole.valid()?.load()?, samples.mapv(|it| !it.is_nan()));
    Ok(())
}

#[test]
fn every_step_along_time_keeps_the_contract() -> Result {
    let mut samples = hiss(2, 900);
    samples[[1, 77]] = f32::NAN;
    let (sound, response) = (sound(samples, 1000), sound(hiss(1, 9), 1000).erase());
    for result in [
        sound.filtered(band()),
        sound.filtered(band().order(3).zero_phase()),
        sound.decimate(3),
        sound.detrend(Trend::Linear),
        sound.taper(0.1),
        sound.difference(),
        sound.scale_to(Reducer::Rms, 0.1),
        sound.convolve(response),
    ] {
        assert_transform_contract(&result?, &Registry::new());
    }
    Ok(())
}

#[test]
fn what_makes_no_sense_is_refused() -> Result {
    let slow = tone(1.0, 100, 100);
    fails(slow.filtered(band())?.load(), InvalidArgument, &["200 Hz", "100 samples"]);
    fails(
        slow.filtered(Butterworth::band_pass(Hertz(9.0)..Hertz(2.0))),
        InvalidArgument,
        &["rise"],
    );
    fails(slow.filtered(Butterworth::low_pass(Hertz(f64::NAN))), InvalidArgument, &["positive"]);
    fails(slow.filtered(band().order(1000)), Limit, &["order"]);
    fails(
        slow.filtered(Butterworth::high_pass(Hertz(1e-12)))?.load(),
        InvalidArgument,
        &["too near"],
    );
    fails(slow.decimate(0), InvalidArgument, &["at least 1"]);
    fails(slow.taper(0.7), InvalidArgument, &["0.7"]);
    fails(slow.scale_to(Reducer::Min, 1.0), InvalidArgument, &["Peak"]);
    fails(slow.convolve(tone(1.0, 50, 5).erase())?.load(), Shape, &["100 and 50", "resample"]);
    fails(slow.convolve(sound(hiss(2, 5), 100).erase())?.load(), Shape, &["mix_down"]);
    Ok(())
}

#[test]
fn a_window_that_touches_a_gap_is_read_at_any_lower_rate() -> Result {
    use patchframe::source::{Handle, InMemory, ItemInfo};
    let at = |millis: i64| {
        let start = patchframe::Utc(patchframe::Timestamp::from_unix_nanos(millis * 1_000_000));
        ItemInfo::<(Channel, Time)>::new([1, 100]).rate(100, Seconds)?.origin(start)
    };
    for resumed in [1530, 1550, 1580] {
        let files = Handle::new(
            InMemory::new()
                .with_info(hiss(1, 100), at(0)?)?
                .with_info(hiss(1, 100), at(resumed)?)?,
        )?;
        let archive = patchframe::tiles::Scan::along("time")
            .items(&files, [0_u64, 1])?
            .into_array()
            .lazy()?;
        let windows = rows(archive, 1)?.cut(|c| c.data, Grid::new(Seconds(0.5)))?;
        let frames = patchframe::transform::Stft::new(8, 5);
        assert_eq!(windows.column(|c| c.data.decimate(2).spectrogram(frames))?.dim(), (4, 1, 5, 5));
        assert_eq!(windows.column(|c| c.data.resample(10))?.dim(), (4, 1, 5));
    }
    Ok(())
}
