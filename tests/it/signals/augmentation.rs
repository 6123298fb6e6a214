//! The augmentations of sound, on waveforms and behind spectrograms.

use super::{Sound, assert_close, hiss, rms, rows, sound, tone};
use crate::support::fails;
use patchframe::ErrorKind::InvalidArgument;
use patchframe::formats::Audio;
use patchframe::loader::{Augmentation, Batches};
use patchframe::ndarray::{Array2, Axis, array, s};
use patchframe::prelude::*;
use patchframe::transform::{Mel, Stft};

fn first<B: Send + 'static>(loader: &Batches<B>) -> Result<B> {
    loader.epoch(0).next().unwrap()
}

#[test]
fn noise_is_at_the_drawn_ratio_to_the_part_in_view() -> Result {
    let mut samples = hiss(2, 6000);
    samples.slice_mut(s![.., ..3000]).mapv_inplace(|it| it * 100.0);
    let clips = rows(sound(samples, 1000).slice(Seconds(3.0)..)?, 4)?;
    let others = Dataset::from_rows(
        [tone(30.0, 2000, 1000), sound(hiss(2, 9000), 1000)].map(|data| Sound { data }),
    )?;
    let noises = [
        Augmentation::new().random_hiss(20.0..20.0),
        Augmentation::new().random_background(&others, |c| c.data, 20.0..20.0),
    ];
    for noise in noises {
        let clean = clips.column(|c| c.data)?;
        let added = first(&clips.batches(4, |c| c.data).then(noise))? - &clean;
        assert!(added.outer_iter().all(|row| (rms(row) / rms(&clean) - 0.1).abs() < 0.004));
        assert_ne!(added.index_axis(Axis(0), 0), added.index_axis(Axis(0), 1));
    }
    Ok(())
}

#[test]
fn a_spectrogram_is_made_anew_from_the_changed_waveform() -> Result {
    let mut samples = hiss(1, 6000);
    samples.slice_mut(s![.., ..3000]).mapv_inplace(|it| it * 100.0);
    let clips = rows(sound(samples, 1000).slice(Seconds(4.0)..Seconds(6.0))?, 2)?;
    let (others, frames) = (rows(sound(hiss(1, 300), 1000), 1)?, Stft::new(64, 20));
    let change = Augmentation::new()
        .random_gain(-9.0..9.0)
        .random_background(&others, |c| c.data, 3.0..9.0)
        .random_hiss(5.0..9.0);
    let waveforms = first(&clips.batches(2, |c| c.data).then(change.clone()))?;
    for mel in [Mel::kaldi(6), Mel::whisper(6), Mel::librosa(6)].map(|mel| mel.frames(frames)) {
        let spectra = first(&clips.batches(2, |c| c.data.log_mel(mel)).then(change.clone()))?;
        for (found, waveform) in spectra.outer_iter().zip(waveforms.outer_iter()) {
            let (due, inner) =
                (sound(waveform.to_owned(), 1000).log_mel(mel)?.load()?, s![.., .., 3..90]);
            assert_close(&found.slice(inner).to_owned(), &due.slice(inner).to_owned(), 1e-4);
        }
    }
    let stored =
        clips.batches(1, |c| c.data.spectrogram(frames).materialized()).random_gain(0.0..1.0);
    fails(first(&stored), InvalidArgument, &["waveform", "`batches`"]);
    Ok(())
}

#[test]
fn gain_is_in_decibels_and_reverberation_keeps_a_click_in_place() -> Result {
    let click = rows(sound(array![[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]], 10), 1)?;
    assert_close(
        &first(&click.batches(1, |c| c.data).random_gain(20.0..20.0))?,
        &(click.column(|c| c.data)? * 10.0),
        1e-6,
    );
    let rooms = rows(sound(array![[0.0, 0.0, 8.0, 0.0, 6.0]], 10), 1)?;
    let heard = first(&click.batches(1, |c| c.data).random_reverb(&rooms, |c| c.data))?;
    assert_close(&heard, &array![[[0.0, 0.0, 0.0, 0.8, 0.0, 0.6]]], 1e-6);
    Ok(())
}

#[derive(Schema, Clone)]
struct Call {
    data: Audio,
    span: Slice<Seconds>,
}

#[test]
fn a_label_still_bounds_its_sound_after_speed_shift_and_crop() -> Result {
    let burst = Array2::from_shape_fn((1, 4000), |(_, at)| {
        if (1800..2200).contains(&at) { (at as f32 * 0.7).sin() } else { 0.0 }
    });
    let calls = Dataset::from_rows(vec![
        Call {
            data: sound(burst, 1000),
            span: Slice::new(Seconds(1.8)..Seconds(2.2))?
        };
        12
    ])?;
    let loader = calls.batches(12, |c| (c.data, c.data.spectrogram(Stft::new(20, 10)), c.span));
    let loader = loader
        .random_speed(0.8..1.2)
        .random_shift(Seconds(-0.3)..Seconds(0.3))
        .random_crop(Seconds(3.2));
    let (sounds, spectra, spans) = first(&loader)?;
    for ((sound, spectrum), span) in sounds.outer_iter().zip(spectra.outer_iter()).zip(spans) {
        let loud = |levels: Vec<f32>, rate: f64| {
            let is_loud = |it: &f32| it.abs() > 0.3;
            [levels.iter().position(is_loud), levels.iter().rposition(is_loud)]
                .map(|at| at.unwrap() as f64 / rate)
        };
        let due = [span.start().0, span.end().0];
        for (found, slack) in [
            (loud(sound.row(0).to_vec(), 1000.0), 0.004),
            (loud(spectrum.sum_axis(Axis(1)).row(0).to_vec(), 100.0), 0.025),
        ] {
            assert!((0..2).all(|at| (found[at] - due[at]).abs() < slack), "{found:?} and {due:?}");
        }
    }
    Ok(())
}

#[test]
fn speed_changes_the_pitch_of_a_waveform() -> Result {
    let faster =
        first(&rows(tone(40.0, 1000, 2500), 1)?.batches(1, |c| c.data).random_speed(1.25..1.25))?;
    assert_eq!(faster.dim(), (1, 1, 2000));
    assert_close(
        &faster.slice(s![0, .., 300..1700]).to_owned(),
        &tone(50.0, 1000, 2000).slice(Time(300)..Time(1700))?.load()?,
        2e-3,
    );
    Ok(())
}

#[test]
fn a_mask_zeroes_what_it_says_that_it_drew() -> Result {
    let clips = rows(sound(hiss(1, 900), 1000).slice(Seconds(0.3)..Seconds(0.8))?, 16)?;
    let levels = |c: Cols<Sound>| c.data.spectrogram(Stft::new(32, 10));
    let loader =
        clips.batches(16, levels).random_mask(Frequency(6)).random_mask(Seconds(0.2)).with_draws();
    let ((masked, draws), mut due) = (first(&loader)?, clips.column(levels)?);
    for (mut row, draw) in due.outer_iter_mut().zip(draws) {
        let [band, bands, frame, frames] =
            loader.drawn(0, draw)?.iter().map(|it| it.1 as usize).collect::<Vec<_>>()[..]
        else {
            panic!()
        };
        assert!(bands <= 6 && frames <= 20);
        row.slice_mut(s![.., band..band + bands, ..]).fill(0.0);
        row.slice_mut(s![.., .., frame..frame + frames]).fill(0.0);
    }
    assert!(masked == due && masked != clips.column(levels)?);
    Ok(())
}

#[test]
fn bad_parameters_are_refused_before_an_epoch() -> Result {
    let none = rows(tone(1.0, 10, 10), 0)?;
    let loader = || none.batches(1, |c| c.data);
    fails(loader().random_speed(0.0..1.0).batch_count(), InvalidArgument, &["speed"]);
    fails(loader().random_gain(f64::NAN..1.0).batch_count(), InvalidArgument, &["gain"]);
    fails(loader().random_mask(Time(-1)).batch_count(), InvalidArgument, &["negative"]);
    fails(loader().random_reverb(&none, |c| c.data).batch_count(), InvalidArgument, &["no sound"]);
    Ok(())
}

#[test]
fn an_augmented_waveform_keeps_its_type_and_counts_are_floats_behind_a_spectrogram() -> Result {
    let (clips, louder) = (
        rows(tone(9.0, 100, 200), 1)?,
        Augmentation::new().random_gain(3.0..3.0).random_hiss(9.0..9.0),
    );
    let (single, double) =
        (clips.batches(1, |c| c.data), clips.batches(1, |c| c.data.convert::<f64>()));
    assert_close(
        &first(&double.then(louder.clone()))?.mapv(|it| it as f32),
        &first(&single.then(louder.clone()))?,
        1e-6,
    );

    let (counts, frames) = (|c: Cols<Sound>| (c.data * 1000.0).quantize::<i16>(), Stft::new(16, 8));
    let found = first(&clips.batches(1, |c| counts(c).spectrogram(frames)).then(louder.clone()))?;
    assert_eq!(
        found,
        first(
            &clips
                .batches(1, |c| counts(c).convert::<f32>().spectrogram(frames))
                .then(louder.clone())
        )?
    );
    fails(
        first(&clips.batches(1, counts).then(louder.clone())),
        InvalidArgument,
        &["int16", "convert::<f32>()"],
    );
    assert_eq!(
        first(&clips.batches(1, |c| counts(c).convert::<f32>()).then(louder))?.dim(),
        (1, 1, 200)
    );
    Ok(())
}
