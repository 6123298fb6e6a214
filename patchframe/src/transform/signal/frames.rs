//! How a signal is cut into frames, and the spectrum of each.

use crate::array::vector::vectorized;
use crate::error::{Result, ensure};
use crate::limits;
use realfft::RealFftPlanner;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::cell::RefCell;
use std::f64::consts::TAU;
use std::ops::Range;

thread_local! {
    /// It keeps the plans that it has made.
    pub static PLANNER: RefCell<RealFftPlanner<f32>> = RefCell::new(RealFftPlanner::new());
}

/// Kaldi's.
const PRE_EMPHASIS: f32 = 0.97;

/// The frames of a short-time Fourier transform. Needs the feature `signal`.
///
/// As in librosa, frame `n` is centred on sample `n * hop` under a periodic Hann window, and there
/// are zeros beyond the ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Stft {
    pub(super) size: usize,
    pub(super) hop: usize,
    pub(super) window: usize,
    pub(super) layout: Layout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Layout {
    Centred,
    Reflected,
    /// Reflected, less the last frame.
    Whisper,
    /// Only frames that fit. Each loses its mean, and is pre-emphasised, under Povey's window.
    Kaldi,
}

impl Stft {
    /// Frames of `size` samples, one every `hop`. They have `size / 2 + 1` bins.
    pub fn new(size: usize, hop: usize) -> Self {
        Self { size, hop, window: size, layout: Layout::Centred }
    }

    /// A window of fewer samples, in the middle of the frame.
    pub fn window(self, samples: usize) -> Self {
        Self { window: samples, ..self }
    }

    /// Mirrors the signal beyond its ends, as PyTorch does.
    pub fn reflect(self) -> Self {
        Self { layout: Layout::Reflected, ..self }
    }

    pub(super) fn check(&self) -> Result {
        let Self { size, hop, window, .. } = *self;
        ensure!(
            size.max(hop) <= limits::FRAME_SAMPLES,
            Limit,
            "a frame and a hop have at most {} samples",
            limits::FRAME_SAMPLES
        );
        ensure!(hop > 0, InvalidArgument, "a hop must be at least 1");
        ensure!(
            (2..=size).contains(&window),
            InvalidArgument,
            "a window has from 2 samples to its frame's {size}, not {window}"
        );
        Ok(())
    }

    pub(super) fn bins(&self) -> usize {
        self.size / 2 + 1
    }

    /// Whether its frames lie on the grid of the whole item, and reach that one's end.
    pub(super) fn spans_item(&self) -> bool {
        matches!(self.layout, Layout::Centred | Layout::Reflected)
    }

    pub(super) fn count(&self, samples: usize) -> usize {
        match self.layout {
            _ if samples == 0 => 0,
            Layout::Centred | Layout::Reflected => 1 + samples / self.hop,
            Layout::Whisper => samples / self.hop,
            Layout::Kaldi => samples.checked_sub(self.window).map_or(0, |room| 1 + room / self.hop),
        }
    }

    /// Where a frame's window begins in the frame.
    pub(super) fn lead(&self) -> usize {
        if self.layout == Layout::Kaldi { 0 } else { (self.size - self.window) / 2 }
    }

    /// The samples under a frame's window.
    pub(super) fn samples(&self, frame: usize) -> Range<i64> {
        let before = if self.layout == Layout::Kaldi { 0 } else { self.size / 2 - self.lead() };
        let start = (frame * self.hop) as i64 - before as i64;
        start..start + self.window as i64
    }

    pub(super) fn weights(&self) -> Vec<f32> {
        let hann = |at: usize, period: usize| 0.5 - 0.5 * (TAU * at as f64 / period as f64).cos();
        let weight = |at| match self.layout {
            Layout::Kaldi => hann(at, self.window - 1).powf(0.85),
            _ => hann(at, self.window),
        };
        (0..self.window).map(|at| weight(at) as f32).collect()
    }

    /// Fills `frame` with that of this number, under the window, from a signal of which `samples`
    /// begin at `first`.
    pub(super) fn write_frame(
        &self,
        weights: &[f32],
        (samples, first): (&[f32], usize),
        number: usize,
        frame: &mut [f32],
    ) {
        let (start, last) = (self.samples(number).start - first as i64, samples.len() as i64 - 1);
        let sample = |at: i64| match self.layout {
            _ if (0..=last).contains(&at) => samples[at as usize],
            Layout::Reflected | Layout::Whisper if last > 0 => {
                samples[(last - (at.rem_euclid(2 * last) - last).abs()) as usize]
            }
            _ => 0.0,
        };
        let inside =
            usize::try_from(start).ok().and_then(|start| samples.get(start..start + self.window));
        let under: Cow<[f32]> = inside
            .map_or_else(|| (start..start + self.window as i64).map(sample).collect(), Cow::from);
        if self.window < self.size {
            frame.fill(0.0);
        }
        let windowed = frame[self.lead()..].iter_mut().zip(&*under).zip(weights);
        if self.layout != Layout::Kaldi {
            return vectorized(
                #[inline(always)]
                || windowed.for_each(|((slot, sample), weight)| *slot = sample * weight),
            );
        }
        let mean = ndarray::aview1(&under).sum() / under.len() as f32;
        let emphasised =
            |sample: f32, earlier: f32| sample - mean - PRE_EMPHASIS * (earlier - mean);
        for (((slot, sample), weight), earlier) in windowed.skip(1).zip(&*under) {
            *slot = emphasised(*sample, *earlier) * weight;
        }
        frame[0] = emphasised(under[0], under[0]) * weights[0];
    }
}
