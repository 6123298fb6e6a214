//! Spectrograms, their frequencies, and their windows.

use super::{Sound, assert_close, hiss, rows, sound, tone};
use crate::support::fails;
use patchframe::ErrorKind::{InvalidArgument, Limit, SchemaMismatch};
use patchframe::Registry;
use patchframe::ndarray::{Array2, Axis, concatenate, s};
use patchframe::prelude::*;
use patchframe::testing::assert_transform_contract;
use patchframe::transform::{Mel, Pcen, Reducer, Stft};
use std::f64::consts::TAU;

#[derive(Schema)]
struct Features {
    mel: Lazy<f32, (Channel, Frequency, Time)>,
}

#[test]
fn each_frame_is_the_plain_sum_under_its_window() -> Result {
    let samples = hiss(2, 150);
    for (size, hop, window) in [(16, 4, 16), (15, 7, 9), (8, 11, 8)] {
        let found =
            sound(samples.clone(), 100).stft(Stft::new(size, hop).window(window))?.load()?;
        assert_eq!(found.dim(), (2, size / 2 + 1, 1 + 150 / hop));
        for ((channel, bin, frame), found) in found.indexed_iter() {
            let term = |at: usize, part: fn(f64) -> f64| {
                let place = at + (size - window) / 2;
                let sample = (frame * hop + place)
                    .checked_sub(size / 2)
                    .and_then(|at| samples.get([channel, at]));
                let weight = (TAU * at as f64 / window as f64 / 2.0).sin().powi(2);
                f64::from(*sample.unwrap_or(&0.0))
                    * weight
                    * part(-TAU * (bin * place) as f64 / size as f64)
            };
            let [re, im] = [f64::cos, f64::sin]
                .map(|part| (0..window).map(|at| term(at, part)).sum::<f64>() as f32);
            assert!((found.re - re).hypot(found.im - im) < 1e-5, "{size}: {bin} of {frame}");
        }
    }
    Ok(())
}

#[test]
fn the_inverse_gives_the_signal_back_in_any_layout() -> Result {
    let (samples, frames) = (hiss(3, 203), Stft::new(32, 8).window(24));
    let record =
        Lazy::<f32, (Time, Distance)>::from_array_with_rate(samples.t().to_owned(), 50, Seconds)?;
    let back = record.stft(frames)?.istft(frames)?;
    assert_close(&back.slice(..Time(203))?.load()?, &record.load()?, 1e-5);
    assert_eq!(back.sample_rate()?, record.sample_rate()?);
    let across: Lazy<f32, (Frequency, Time, Distance)> = record.spectrogram(frames)?;
    assert_eq!(
        across.load()?.permuted_axes([2, 0, 1]),
        sound(samples, 50).spectrogram(frames)?.load()?
    );
    Ok(())
}

#[test]
fn a_tone_lies_at_its_hertz_on_every_scale() -> Result {
    for hertz in [300.0, 1800.0, 6100.0] {
        let tone = tone(hertz, 16_000, 4000);
        let mels =
            [Mel::new(80), Mel::kaldi(64), Mel::librosa(90).range(Hertz(100.0)..Hertz(7000.0))]
                .map(|mel| tone.mel_spectrogram(mel));
        for powers in mels.into_iter().chain([tone.spectrogram(Stft::new(512, 256))]) {
            let powers = powers?.slice(Seconds(0.1)..Seconds(0.17))?;
            let near = powers.slice(Hertz(0.75 * hertz - 50.0)..Hertz(1.1 * hertz + 100.0))?;
            assert!(near.reduce(Reducer::Sum)? > 0.97 * powers.reduce(Reducer::Sum)?, "{hertz}");
            assert!(near.shape()?[1] < powers.shape()?[1] / 3);
        }
    }
    let bands = tone(1.0, 16_000, 800).log_mel(Mel::new(80))?;
    assert_eq!(bands.slice(Hertz(0.0)..Hertz(8000.0))?.shape()?[1], 80);
    fails(
        tone(1.0, 16_000, 800).mfcc(Mel::new(20), 20)?.slice(Hertz(0.0)..)?.load(),
        SchemaMismatch,
        &["hz"],
    );
    Ok(())
}

#[test]
fn windows_equal_those_parts_of_the_whole_whichever_comes_first() -> Result {
    let (sounds, mel) = (rows(sound(hiss(1, 12_000), 4000), 1)?, Mel::new(12));
    let features = sounds.project(|c| Cols::<Features> { mel: c.data.log_mel(mel) })?;
    let whole = features.row(0)?.mel.load()?;
    let before = sounds.cut(|c| c.data, Grid::new(Time(4000)))?.column(|c| c.data.log_mel(mel))?;
    for windows in [before, features.cut(|c| c.mel, Grid::new(Seconds(1.0)))?.column(|c| c.mel)?] {
        assert_eq!(
            concatenate(Axis(2), &windows.outer_iter().collect::<Vec<_>>()).unwrap(),
            whole.slice(s![.., .., ..300])
        );
    }
    Ok(())
}

#[test]
fn whisper_and_kaldi_see_a_clip_alone() -> Result {
    let mut samples = hiss(1, 9000);
    samples.slice_mut(s![.., ..1000]).mapv_inplace(|it| it * 1e6);
    let (cut, alone) = (
        sound(samples.clone(), 16_000).slice(Time(1003)..)?,
        sound(samples.slice(s![.., 1003..]).to_owned(), 16_000),
    );
    for (mel, frames) in [(Mel::whisper(80), 49), (Mel::kaldi(23), 48)] {
        assert_eq!(cut.log_mel(mel)?.load()?, alone.log_mel(mel)?.load()?);
        assert_eq!(cut.log_mel(mel)?.shape()?[2], frames);
    }
    assert_eq!(cut.slice_relative(..Time(399))?.log_mel(Mel::kaldi(23))?.load()?.dim(), (1, 23, 0));
    Ok(())
}

#[test]
fn a_padded_batch_tells_the_frames_of_each_clip() -> Result {
    let clips =
        Dataset::from_rows([800, 1650].map(|len| Sound { data: sound(hiss(1, len), 8000) }))?;
    let batch = clips.column(|c| c.data.resample(16_000).log_mel(Mel::whisper(80)).padded(Time))?;
    assert_eq!((batch.values.dim(), batch.lengths.to_vec()), ((2, 1, 80, 20), vec![10, 20]));
    Ok(())
}

#[test]
fn what_is_not_data_spoils_no_frame() -> Result {
    let mut samples = hiss(1, 400);
    samples.slice_mut(s![.., 200..]).fill(f32::NAN);
    let levels = sound(samples, 1000).log_mel(Mel::librosa(6).frames(Stft::new(32, 10)))?;
    assert!(levels.load()?.iter().all(|it| it.is_finite()));
    let valid = levels.valid()?.load()?;
    assert!(
        valid.slice(s![.., .., ..19]).iter().all(|it| *it)
            && !valid.slice(s![.., .., 21..]).iter().any(|it| *it)
    );
    Ok(())
}

#[test]
fn every_spectral_step_keeps_the_contract() -> Result {
    let (sound, frames, registry) = (sound(hiss(2, 333), 1000), Stft::new(16, 4), Registry::new());
    let mel = |preset: fn(usize) -> Mel| preset(5).frames(Stft::new(32, 9));
    assert_transform_contract(&sound.stft(frames)?, &registry);
    assert_transform_contract(&sound.stft(frames)?.istft(frames)?, &registry);
    let quick = Pcen { seconds: 0.005, ..Pcen::default() };
    for result in [
        sound.spectrogram(Stft::new(14, 7).reflect()),
        sound.spectrogram(frames)?.decibels(),
        sound.spectrogram(frames)?.pcen(quick),
        sound.mel_spectrogram(mel(Mel::whisper)),
        sound.mel_spectrogram(mel(Mel::kaldi)),
        sound.log_mel(mel(Mel::librosa)),
        sound.mfcc(mel(Mel::new), 3),
    ] {
        assert_transform_contract(&result?, &registry);
    }
    Ok(())
}

#[cfg(feature = "parquet")]
#[test]
fn a_saved_or_offloaded_spectrogram_keeps_its_seconds_and_its_hertz() -> Result {
    let folder = tempfile::tempdir()?;
    let store = patchframe::store::NpyStore::new(folder.path().join("arrays"));
    let sounds = rows(sound(hiss(1, 8000), 8000), 1)?.offload(|c| c.data, &store)?;
    let features = sounds.project(|c| Cols::<Features> { mel: c.data.log_mel(Mel::kaldi(30)) })?;
    let part = |c: Cols<Features>| {
        c.mel.slice(Slice::new((Hertz(500.0)..Hertz(2000.0), Seconds(0.2)..Seconds(0.5))).unwrap())
    };
    for stored in [features.clone(), features.offload(|c| c.mel, &store)?] {
        stored.save(folder.path().join("saved"))?;
        assert_eq!(
            Dataset::<Features>::load(folder.path().join("saved"))?.column(part)?,
            features.column(part)?
        );
    }
    assert_eq!(features.column(part)?.dim(), (1, 1, 13, 30));
    Ok(())
}

#[test]
fn what_makes_no_sense_is_refused_with_its_cure() -> Result {
    let sound = tone(100.0, 8000, 800);
    fails(sound.stft(Stft::new(16, 0)), InvalidArgument, &["hop"]);
    fails(sound.stft(Stft::new(16, 4).window(17)), InvalidArgument, &["window", "17"]);
    fails(sound.stft(Stft::new(1 << 30, 4)), Limit, &["frame"]);
    fails(sound.log_mel(Mel::new(0)), InvalidArgument, &["band"]);
    fails(sound.log_mel(Mel::whisper(80))?.load(), InvalidArgument, &["8000", "resample(16_000)"]);
    fails(
        sound.log_mel(Mel::new(8).range(Hertz(0.0)..Hertz(5000.0)))?.load(),
        InvalidArgument,
        &["8000", "5000"],
    );
    fails(sound.mfcc(Mel::new(8), 9)?.load(), InvalidArgument, &["8 bands"]);
    fails(
        sound.log_mel(Mel::new(8))?.pcen(Pcen::default())?.load(),
        InvalidArgument,
        &["mel_spectrogram"],
    );
    fails(
        Lazy::<f32, (Channel, Time)>::from_array(Array2::zeros((1, 9)))
            .log_mel(Mel::new(8))?
            .load(),
        SchemaMismatch,
        &["no rate"],
    );
    Ok(())
}

#[test]
fn the_padding_of_a_window_stays_out_of_the_lengths_after_any_step() -> Result {
    let windows = rows(sound(hiss(1, 2400), 1600), 1)?
        .cut(|c| c.data, Grid::new(Seconds(1.0)).edge(Edge::Pad))?;
    for mel in [Mel::new(8), Mel::whisper(8).frames(Stft::new(32, 16))] {
        let batch = windows.column(|c| c.data.log_mel(mel).padded(Time))?;
        assert_eq!(batch.lengths.to_vec(), [100, 50]);
        assert!(
            batch.values[[1, 0, 4, 90]]
                < batch.values.slice(s![0, 0, 4, ..]).fold(f32::MAX, |a, b| a.min(*b))
        );
    }
    assert_eq!(
        windows.column(|c| (c.data.taper(0.1) * 2.0).padded(Time))?.lengths.to_vec(),
        [1600, 800]
    );
    let flipped = windows.column(|c| c.data.flip(Time).slice(Time(100)..).padded(Time))?;
    assert_eq!(
        (flipped.starts.to_vec(), flipped.lengths.to_vec()),
        (vec![0, 700], vec![1500, 1500])
    );
    let faster = windows.batches(2, |c| c.data.padded(Time)).random_speed(1.25..1.25);
    assert_eq!(faster.epoch(0).next().unwrap()?.lengths.to_vec(), [1280, 640]);
    Ok(())
}

#[cfg(feature = "image")]
#[test]
fn clips_that_are_resized_to_one_length_share_a_batch() -> Result {
    let clips =
        Dataset::from_rows([800, 1650].map(|len| Sound { data: sound(hiss(1, len), 8000) }))?;
    let even = |c: Cols<Sound>| {
        c.data.log_mel(Mel::new(8)).resize(Time(6), patchframe::transform::Filter::Bilinear)
    };
    assert_eq!(clips.column(|c| even(c).standardize())?.dim(), (2, 1, 8, 6));
    fails(
        clips.column(|c| c.data.log_mel(Mel::new(8))),
        patchframe::ErrorKind::Shape,
        &["`logarithm(mel_spectrogram(data))`"],
    );
    Ok(())
}
