//! The augmentations along time, as methods.

use super::methods::check_range;
use super::{Augment, Augmentation};
use crate::dataset::Dataset;
use crate::dims::{Axis, Channel, Coordinate, Dimension, Position, Seconds, Span, Time};
use crate::error::{Error, Result, ensure};
use crate::expr::{Cols, Expr, SelfContained};
use crate::loader::Rng;
use crate::schema::{Schema, Value};
use crate::source::AnyLazy;
use crate::transform::erase::Erase;
use crate::transform::pad::{Border, Extent, Pad};
use crate::transform::signal::{Convolve, Mix, Speed};
use crate::transform::{Quantities, Steps, erased};
use std::ops::Range;

const TIME: &[&str] = &[Time::NAME];
const DECIBELS: std::ops::RangeInclusive<f64> = -200.0..=200.0;

/// The arrays of a field that are not null.
fn sounds_of<S: Schema, V: Value>(
    rows: &Dataset<S>,
    field: impl FnOnce(Cols<S>) -> Expr<V>,
) -> Result<Vec<AnyLazy>> {
    let columns = rows.frame().evaluate(&rows.bind(field)?, None)?;
    let sounds: Vec<_> = (0..rows.len()).filter_map(|row| columns[0].cell(row)).collect();
    ensure!(!sounds.is_empty(), InvalidArgument, "there is no sound to draw from");
    Ok(sounds)
}

/// A drawn one of `sounds`, with one channel and the rate of `like`.
fn draw_sound(sounds: &[AnyLazy], number: usize, like: &AnyLazy) -> Result<AnyLazy> {
    let mut sound = sounds[number].clone();
    if sound.info()?.axis(Channel::NAME).is_some() {
        sound = sound.mix_down()?;
    }
    match like.sample_rate()? {
        Some(rate) if rate.units() == 1 && sound.sample_rate()?.is_some_and(|own| own != rate) => {
            sound.resample(rate.samples().try_into().map_err(Error::other)?)
        }
        _ => Ok(sound),
    }
}

/// `sound` with a drawn stretch of `other` added to the part that is `heard`.
fn mixed(
    sound: &AnyLazy,
    heard: &AnyLazy,
    other: AnyLazy,
    decibels: f64,
    rng: &mut Rng,
) -> Result<AnyLazy> {
    let (mut view, time) = (other.resolve()?, other.info()?.dim(Time::NAME)?);
    let (seen, own) = (heard.resolve()?, heard.info()?.dim(Time::NAME)?);
    let (len, room) = (seen.shape[own].max(1), view.shape[time]);
    let start = rng.below(if room >= len { room - len + 1 } else { room.max(1) });
    let (used, phase) = if room >= len { (start..start + len, 0) } else { (0..room, start) };
    let seed = (phase as i64 - seen.spans[own].start).rem_euclid(used.len().max(1) as i64) as u64;
    view.narrow(time, used);
    erased(Mix { decibels, seed })?.apply(vec![
        sound.clone(),
        other.with_view(&view)?,
        heard.clone(),
    ])
}

/// The augmentations of sound and other signals. It is in the prelude, and needs the feature
/// `signal`. See [`Augment`].
///
/// Gain, noise, backgrounds and reverberation change the waveform. If the model's input is a
/// spectrogram, they change the waveform that it is made from.
///
/// ```
/// use patchframe::formats::Audio;
/// use patchframe::ndarray::Array2;
/// use patchframe::prelude::*;
/// use patchframe::transform::Mel;
///
/// #[derive(Schema)]
/// struct Clip { sound: Audio }
///
/// let sound = Audio::from_array_with_rate(Array2::ones((1, 24_000)), 8000, Seconds)?;
/// let loader = Dataset::from_rows([Clip { sound }])?
///     .batches(1, |c| c.sound.log_mel(Mel::new(40)))
///     .random_speed(0.9..1.1)
///     .random_crop(Seconds(2.0))
///     .random_gain(-6.0..6.0)
///     .random_hiss(10.0..30.0)
///     .random_mask(Frequency(8))
///     .random_mask(Seconds(0.2));
/// assert_eq!(loader.epoch(0).next().unwrap()?.dim(), (1, 1, 40, 200));
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait AugmentSignals: Augment {
    /// Makes each row louder by a drawn number of decibels.
    #[must_use]
    fn random_gain(self, decibels: Range<f64>) -> Self {
        self.then(Augmentation::of(
            TIME,
            check_range(&decibels, DECIBELS, "a gain"),
            move |row, rng| {
                let decibels = rng.uniform(decibels.clone());
                row.note("gain", decibels);
                row.change_waveform(&mut |sound, _| sound * 10_f64.powf(decibels / 20.0))
            },
        ))
    }

    /// Adds Gaussian noise that is a drawn number of decibels weaker than the part in view.
    #[doc(alias = "snr")]
    #[must_use]
    fn random_hiss(self, decibels: Range<f64>) -> Self {
        self.then(Augmentation::of(
            TIME,
            check_range(&decibels, DECIBELS, "a ratio to noise"),
            move |row, rng| {
                let decibels = rng.uniform(decibels.clone());
                row.note("ratio to noise", decibels);
                row.change_waveform(&mut |sound, heard| {
                    erased(Mix { decibels, seed: rng.bits() })?
                        .apply(vec![sound.clone(), heard.clone()])
                })
            },
        ))
    }

    /// Adds a stretch of a sound from another dataset, a drawn number of decibels weaker than the part
    /// in view. That sound is mixed down, resampled and, if it is too short, repeated.
    #[doc(alias = "mix")]
    #[must_use]
    fn random_background<S: Schema, V: Value<Present: Quantities>>(
        self,
        sounds: &Dataset<S>,
        field: impl FnOnce(Cols<S>) -> Expr<V> + SelfContained,
        decibels: Range<f64>,
    ) -> Self {
        let sounds = sounds_of(sounds, field);
        let check = check_range(&decibels, DECIBELS, "a ratio to noise")
            .and(sounds.as_ref().map(drop).map_err(Error::clone));
        let sounds = sounds.unwrap_or_default();
        self.then(Augmentation::of(TIME, check, move |row, rng| {
            let (number, decibels) = (rng.below(sounds.len()), rng.uniform(decibels.clone()));
            row.note("background", number as f64);
            row.note("ratio to noise", decibels);
            row.change_waveform(&mut |sound, heard| {
                mixed(sound, heard, draw_sound(&sounds, number, sound)?, decibels, rng)
            })
        }))
    }

    /// Convolves each row with a drawn impulse response, whose strongest sample is given no delay and
    /// whose energy is made 1. So labels stay in place, and levels about the same.
    #[doc(alias = "rir")]
    #[must_use]
    fn random_reverb<S: Schema, V: Value<Present: Quantities>>(
        self,
        responses: &Dataset<S>,
        field: impl FnOnce(Cols<S>) -> Expr<V> + SelfContained,
    ) -> Self {
        let responses = sounds_of(responses, field);
        let (check, responses) =
            (responses.as_ref().map(drop).map_err(Error::clone), responses.unwrap_or_default());
        self.then(Augmentation::of(TIME, check, move |row, rng| {
            let number = rng.below(responses.len());
            row.note("response", number as f64);
            row.change_waveform(&mut |sound, _| {
                erased(Convolve { is_aligned: true })?
                    .apply(vec![sound.clone(), draw_sound(&responses, number, sound)?])
            })
        }))
    }

    /// Plays each row faster by a drawn factor, in whole percents, so that its length changes. A
    /// waveform changes its pitch, and a spectrogram only its pace. Labels follow.
    #[must_use]
    fn random_speed(self, factor: Range<f64>) -> Self {
        self.then(Augmentation::of(
            TIME,
            check_range(&factor, 0.1..=10.0, "a speed"),
            move |row, rng| {
                let percent = (100.0 * rng.uniform(factor.clone())).round();
                row.note("speed", percent / 100.0);
                row.move_dims(TIME, |array| array.step(Speed { percent: percent as u64 }))
            },
        ))
    }

    /// Delays each row by a drawn time, which may be negative. Its length stays, and what comes into
    /// view is padding. Labels follow.
    #[must_use]
    fn random_shift(self, delay: Range<Seconds>) -> Self {
        let delay = delay.start.0..delay.end.0;
        self.then(Augmentation::of(
            TIME,
            check_range(&delay, -1e9..=1e9, "a delay"),
            move |row, rng| {
                let rate = |info: &crate::source::ArrayInfo| {
                    Ok::<_, Error>(info.scale(&Axis::of::<Seconds>())?.rate.to_f64())
                };
                let mut slowest = f64::INFINITY;
                for (column, info) in row.members(TIME)? {
                    slowest =
                        slowest.min(rate(&info).map_err(|error| row.in_column(error, column))?);
                }
                // Whole frames of the slowest array, so that all move alike.
                let seconds = (rng.uniform(delay.clone()) * slowest).round() / slowest;
                row.note("delay", seconds);
                row.move_dims(TIME, |array| {
                    let by = Extent::Shifted((seconds * rate(&array.view_info()?)?).round() as i64);
                    array.step(Pad { sides: vec![(Time::NAME.into(), by)], border: Border::Fill })
                })
            },
        ))
    }

    /// Sets a stretch of the [input](super::Row::change_input) to zero, of a drawn length up to `longest`:
    /// `Frequency(27)` or `Seconds(0.4)`. For several masks, say it several times.
    #[doc(alias = "spec_augment")]
    #[must_use]
    fn random_mask<C: Coordinate>(self, longest: C) -> Self {
        let (axis, ticks) = (Axis::of::<C>(), longest.get().to_ticks());
        let check = ticks.clone().and_then(|ticks| {
            ensure!(ticks >= 0, InvalidArgument, "a mask cannot have a negative length");
            Ok(())
        });
        let ticks = ticks.unwrap_or(0);
        self.then(Augmentation::of(&[C::Along::NAME], check, move |row, rng| {
            for column in row.input_columns()? {
                let find = |array: &AnyLazy| {
                    let (info, view) = (array.view_info()?, array.resolve()?);
                    let longest = match axis.unit.is_samples() {
                        true => ticks,
                        false => {
                            info.scale(&axis)
                                .and_then(|it| {
                                    it.to_samples(
                                        Span::new(it.origin, it.origin.saturating_add(ticks)),
                                        0,
                                    )
                                })?
                                .stop
                        }
                    };
                    let at = info.dim(&axis.dim)?;
                    Ok((view.spans[at], view.shape[at], longest as usize))
                };
                let (span, len, longest) =
                    find(row.cell(column)).map_err(|error| row.in_column(error, column))?;
                let width = rng.below(longest.min(len) + 1);
                let start = rng.below(len - width + 1);
                row.note("mask start", start as f64);
                row.note("mask length", width as f64);
                let in_item =
                    |index: usize| (span.start + index as i64 * span.step).max(0) as usize;
                row.change(column, |array| {
                    array.step(Erase(vec![(
                        axis.dim.clone(),
                        in_item(start)..in_item(start + width),
                    )]))
                })?;
            }
            Ok(())
        }))
    }
}

impl<A: Augment> AugmentSignals for A {}
