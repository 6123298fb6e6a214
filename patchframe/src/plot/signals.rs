//! Waveforms, spectrograms and waterfalls.

use super::Picture;
use super::chart::{INK, Scale, WIDTH, chart, paint, share, usual_range};
use super::picture::failed;
use crate::array::Element;
use crate::dims::{AnySlice, Axis, Distance, Metres, Seconds, Time};
use crate::error::{Result, ensure};
use crate::formats::Audio;
use crate::source::{AnyLazy, Lazy};
use ndarray::{Array1, Array2};
use plotters::prelude::{Color, PathElement, RGBColor};
use plotters::style::colors::colormaps::ViridisRGB;
use realfft::RealFftPlanner;
use std::ops::Range;

const HEIGHT: usize = 260;
const WATERFALL_HEIGHT: usize = 600;
const FRAME_SECONDS: f64 = 0.025;
const DECIBELS_SHOWN: f64 = 80.0;

/// The part in view along an axis: in its unit if the array has one, or else in samples.
fn scale<'a>(
    cell: &AnyLazy,
    axis: &Axis,
    label: &'a str,
    in_samples: &'a str,
) -> Result<Scale<'a>> {
    ensure!(!cell.shape()?.contains(&0), Shape, "there is nothing to draw in an empty array");
    let (axis, label) = match cell.info()?.scale(axis) {
        Ok(_) => (axis.clone(), label),
        Err(_) => (Axis::samples(axis.dim.clone()), in_samples),
    };
    let (span, per_unit) = (cell.extent_along(&axis)?, axis.unit.ticks.per_unit() as f64);
    Ok(Scale(label, span.start as f64 / per_unit..span.stop as f64 / per_unit))
}

fn time(cell: &AnyLazy) -> Result<Scale<'static>> {
    scale(cell, &Axis::of::<Seconds>(), "seconds", "samples")
}

/// The mean of the channels over these samples of the view.
fn mono(audio: &Audio, samples: Range<usize>) -> Result<Array1<f32>> {
    let part =
        audio.slice_relative(Time(samples.start as i64)..Time(samples.end as i64))?.load()?;
    Ok(part.mean_axis(ndarray::Axis(0)).unwrap_or_default())
}

/// The level of the part in view, with its channels mixed. It reads one column's samples at a time.
///
/// # Errors
/// If the audio cannot be read, or is empty.
pub fn waveform(audio: &Audio) -> Result<Picture> {
    let (x, len) = (time(&audio.erase())?, audio.shape()?[1]);
    let (columns, span) = (len.min(WIDTH), x.1.clone());
    let mut line = Vec::new();
    for column in 0..columns {
        let samples = mono(audio, column * len / columns..(column + 1) * len / columns)?;
        let at = span.start + (span.end - span.start) * column as f64 / columns as f64;
        let extremes =
            [f32::min, f32::max].map(|pick| samples.iter().copied().fold(f32::NAN, pick));
        line.extend(
            extremes
                .into_iter()
                .filter(|level| level.is_finite())
                .map(|level| (at, f64::from(level))),
        );
    }
    let peak = line.iter().map(|(_, level)| level.abs()).fold(1e-6, f64::max) * 1.05;
    chart(HEIGHT, x, Scale("level", -peak..peak), |chart| {
        chart.plotting_area().draw(&PathElement::new(line, INK.stroke_width(1))).map_err(failed)
    })
}

/// The power at each frequency over time, in frames of about 25 ms and over 80 dB.
///
/// # Errors
/// If the audio cannot be read, is empty or has no rate.
pub fn spectrogram(audio: &Audio) -> Result<Picture> {
    let (x, len) = (time(&audio.erase())?, audio.shape()?[1]);
    let rate = audio.info()?.scale(&Axis::of::<Seconds>())?.rate.to_f64()
        / audio.extent()?.0[1].step as f64;
    let size = ((rate * FRAME_SECONDS) as usize).clamp(64, 4096).next_power_of_two();
    let fft = RealFftPlanner::<f64>::new().plan_fft_forward(size);
    let (mut frame, mut bins) = (fft.make_input_vec(), fft.make_output_vec());
    let mut decibels = Array2::zeros((bins.len(), WIDTH));
    for (column, mut out) in decibels.columns_mut().into_iter().enumerate() {
        let centre = column * len / WIDTH;
        let first = centre.saturating_sub(size / 2);
        frame.fill(0.0);
        for (sample, &level) in (first..).zip(&mono(audio, first..len.min(centre + size / 2))?) {
            let at = sample + size / 2 - centre;
            frame[at] =
                f64::from(level) * (std::f64::consts::PI * at as f64 / size as f64).sin().powi(2);
        }
        fft.process(&mut frame, &mut bins).map_err(failed)?;
        out.iter_mut()
            .zip(bins.iter().rev())
            .for_each(|(out, bin)| *out = 10.0 * (bin.norm_sqr() + 1e-20).log10());
    }
    let loudest = decibels.iter().copied().fold(-100.0, f64::max);
    let shown = loudest - DECIBELS_SHOWN..loudest;
    chart(HEIGHT, x, Scale("Hz", 0.0..rate / 2.0), |chart| {
        paint(chart, decibels.view(), |level| ViridisRGB::get_color(share(level, &shown)))
    })
}

/// A DAS record with distance across and time downward, blue below zero and red above. A large one
/// is thinned, and NaN is left white.
///
/// # Errors
/// If the record cannot be read, or is empty.
pub fn waterfall<T: Element>(record: &Lazy<T, (Time, Distance)>) -> Result<Picture> {
    let (shape, cell) = (record.shape()?, record.erase());
    let (x, Scale(label, span)) =
        (scale(&cell, &Axis::of::<Metres>(), "metres", "channels")?, time(&cell)?);
    let thinning = AnySlice::new().step("time", shape[0].div_ceil(WATERFALL_HEIGHT) as i64)?;
    let thinning = thinning.step("distance", shape[1].div_ceil(WIDTH) as i64)?;
    let values: Array2<f64> =
        cell.slice_relative(&thinning)?.load()?.to_floats()?.into_dimensionality()?;
    let peak = usual_range(values.iter().map(|value| value.abs())).end;
    let colour = |value: f64| {
        let pale = (235.0 * (1.0 - share(value.abs(), &(0.0..peak)))) as u8;
        if value < 0.0 { RGBColor(pale, pale, 235) } else { RGBColor(235, pale, pale) }
    };
    chart(WATERFALL_HEIGHT, x, Scale(label, span.end..span.start), |chart| {
        paint(chart, values.view(), colour)
    })
}
