//! The bands of a mel spectrogram, and the conventions of those who train on them.

use super::frames::{Layout, Stft};
use super::logarithm::Logarithm;
use crate::dims::{Curve, Hertz};
use crate::error::{Result, ensure};
use crate::limits;
use serde::{Deserialize, Serialize};
use std::f64::consts::LOG10_E;
use std::ops::Range;

const WHISPER_HERTZ: f64 = 16_000.0;

/// The frames, the bands and the logarithm of a mel spectrogram. Needs the feature `signal`.
///
/// | Preset | Frames | Bands | `log_mel` |
/// | --- | --- | --- | --- |
/// | [`new`](Self::new) | 25 ms, every 10 ms | Slaney's, of unit area | The natural logarithm, of at least 10⁻¹⁰ |
/// | [`whisper`](Self::whisper) | Those of `log_mel_spectrogram`, at 16 kHz | The same | Within 80 dB of the view's greatest, and scaled as there |
/// | [`kaldi`](Self::kaldi) | Those of `compute-fbank-feats`, with no dither | HTK's, from 20 Hz | The natural logarithm |
/// | [`librosa`](Self::librosa) | 2,048 samples, every 512 | Slaney's | Decibels, within 80 of the view's greatest |
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Mel {
    pub(super) bands: usize,
    preset: Preset,
    frames: Option<Stft>,
    range: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Preset {
    Plain,
    Whisper,
    Kaldi,
    Librosa,
}

/// The first bin that counts toward a band, and the weights from there on.
pub type Triangle = (usize, Vec<f32>);

impl Mel {
    /// So many bands, at any rate. A window of the result has no seam.
    pub fn new(bands: usize) -> Self {
        Self { bands, preset: Preset::Plain, frames: None, range: None }
    }

    /// What Whisper is given, with 80 or 128 bands. It is made from the part in view alone.
    pub fn whisper(bands: usize) -> Self {
        Self { preset: Preset::Whisper, ..Self::new(bands) }
    }

    /// Kaldi's filter banks, as `torchaudio.compliance.kaldi` makes them from the part in view alone.
    pub fn kaldi(bands: usize) -> Self {
        Self { preset: Preset::Kaldi, ..Self::new(bands) }
    }

    /// The defaults of librosa's `melspectrogram`, `power_to_db` and `mfcc`.
    pub fn librosa(bands: usize) -> Self {
        Self { preset: Preset::Librosa, ..Self::new(bands) }
    }

    /// Other frames. Those of Whisper and Kaldi keep their own layout.
    pub fn frames(self, frames: Stft) -> Self {
        Self { frames: Some(frames), ..self }
    }

    /// The frequencies that the bands span, in place of all up to half the rate.
    pub fn range(self, range: Range<Hertz>) -> Self {
        Self { range: Some([range.start.0, range.end.0]), ..self }
    }

    pub(super) fn check(&self) -> Result {
        ensure!(self.bands > 0, InvalidArgument, "a mel spectrogram needs at least 1 band");
        ensure!(
            self.bands <= limits::MEL_BANDS,
            Limit,
            "a mel spectrogram has at most {} bands",
            limits::MEL_BANDS
        );
        if let Some([low, high]) = self.range {
            ensure!(
                0.0 <= low && low < high && high.is_finite(),
                InvalidArgument,
                "{low} to {high} Hz is no range of frequencies"
            );
        }
        self.frames.iter().try_for_each(Stft::check)
    }

    pub(super) fn is_kaldi(&self) -> bool {
        self.preset == Preset::Kaldi
    }

    pub(super) fn spans_item(&self) -> bool {
        matches!(self.preset, Preset::Plain | Preset::Librosa)
    }

    pub(super) fn frames_at(&self, hertz: f64) -> Result<Stft> {
        let is_foreign =
            self.preset == Preset::Whisper && self.frames.is_none() && hertz != WHISPER_HERTZ;
        ensure!(
            !is_foreign,
            InvalidArgument,
            "Whisper's frames are for 16,000 samples a second, not {hertz}; add `resample(16_000)`"
        );
        let (window, hop) = ((hertz / 40.0) as usize, (hertz / 100.0) as usize);
        let frames = self.frames.unwrap_or(match self.preset {
            Preset::Librosa => Stft::new(2048, 512),
            Preset::Whisper => Stft::new(window, hop),
            Preset::Plain | Preset::Kaldi => {
                Stft::new(window.min(usize::MAX / 2).next_power_of_two(), hop).window(window)
            }
        });
        frames.check().map_err(|error| {
            error.about(format_args!(
                "frames of 25 ms at {hertz} Hz; give others with `Mel::frames`"
            ))
        })?;
        Ok(match self.preset {
            Preset::Whisper => Stft { layout: Layout::Whisper, ..frames },
            Preset::Kaldi => Stft { layout: Layout::Kaldi, ..frames },
            Preset::Plain | Preset::Librosa => frames,
        })
    }

    /// The scale, and where the first band begins and the last one ends on it.
    pub(super) fn span(&self, hertz: f64) -> Result<(Curve, [f64; 2])> {
        let (curve, lowest) =
            if self.is_kaldi() { (Curve::Htk, 20.0) } else { (Curve::Slaney, 0.0) };
        let [low, high] = self.range.unwrap_or([lowest, hertz / 2.0]);
        ensure!(
            low < high && high <= hertz / 2.0,
            InvalidArgument,
            "{hertz} samples a second do not hold bands from {low} to {high} Hz"
        );
        Ok((curve, [low, high].map(|it| curve.mels(it))))
    }

    pub(super) fn triangles(&self, hertz: f64, frames: &Stft) -> Result<Vec<Triangle>> {
        let ((curve, [low, high]), spacing) = (self.span(hertz)?, hertz / frames.size as f64);
        let corner =
            |at: usize| curve.hertz(low + (high - low) * at as f64 / (self.bands + 1) as f64);
        // Kaldi's sides are straight in mels, and the others' in hertz.
        let along = |hertz| if self.is_kaldi() { curve.mels(hertz) } else { hertz };
        let triangle = |band: usize| {
            let [left, middle, right] = [band, band + 1, band + 2].map(corner);
            let bins = (left / spacing).ceil() as usize
                ..((right / spacing).ceil() as usize).min(frames.bins());
            let height = if self.is_kaldi() { 1.0 } else { 2.0 / (right - left) };
            let [left, middle, right] = [left, middle, right].map(along);
            let weight = |bin: usize| {
                let at = along(bin as f64 * spacing);
                (height
                    * ((at - left) / (middle - left)).min((right - at) / (right - middle)).max(0.0))
                    as f32
            };
            (bins.start.min(bins.end), bins.map(weight).collect())
        };
        Ok((0..self.bands).map(triangle).collect())
    }

    pub(super) fn logarithm(&self) -> Logarithm {
        let natural = Logarithm { factor: 1.0, ..Logarithm::DECIBELS };
        match self.preset {
            Preset::Plain => natural,
            Preset::Kaldi => Logarithm { least: f32::EPSILON, ..natural },
            Preset::Librosa => Logarithm { share_of_peak: 1e-8, ..Logarithm::DECIBELS },
            Preset::Whisper => Logarithm {
                share_of_peak: 1e-8,
                factor: (LOG10_E / 4.0) as f32,
                offset: 1.0,
                ..natural
            },
        }
    }
}
