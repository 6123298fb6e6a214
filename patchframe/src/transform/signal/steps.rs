//! The steps along time, as methods.

use super::{
    Butterworth, Cepstrum, Convolve, Decimate, Detrend, Difference, Inverse, Level, Logarithm, Mel,
    Pcen, Spectrum, Stft, Taper, Trend,
};
use crate::dims::{Frequency, Time};
use crate::source::{AnyLazy, Reducer};
use crate::transform::holder::operands;
use crate::transform::steps::one;
use crate::transform::types::Has;
use crate::transform::{Argument, Drops, Framed, Holder, LazyArray, Quantities, erased};
use num_complex::Complex32;

type Arr<H> = <H as Holder>::Array;
type Single<H> = <H as Holder>::With<<Arr<H> as Quantities>::Single>;
type Spectra<H, A, U> = <H as Holder>::With<<A as LazyArray>::Plain<U>>;

/// That of Kaldi's MFCCs.
const LIFTER: f64 = 22.0;

/// The steps on any array with `Time`: sound, seismic traces or DAS. It is in the prelude, and needs
/// the feature `signal`. See [`Steps`](crate::transform::Steps).
///
/// A spectrogram has `Frequency` just before `Time`. It is measured in `Hertz` and in `Seconds`.
///
/// ```
/// use patchframe::formats::Audio;
/// use patchframe::ndarray::Array2;
/// use patchframe::prelude::*;
/// use patchframe::transform::{Butterworth, Mel};
///
/// let tone = Array2::from_shape_fn((1, 32_000), |(_, at)| (at as f32).sin());
/// let sound = Audio::from_array_with_rate(tone, 16_000, Seconds)?;
/// let mel = sound.filtered(Butterworth::high_pass(Hertz(50.0)))?.log_mel(Mel::new(80))?;
/// assert_eq!(mel.slice(Seconds(0.5)..Seconds(1.5))?.load()?.dim(), (1, 80, 100));
/// # Ok::<(), patchframe::Error>(())
/// ```
#[allow(clippy::type_complexity)]
pub trait SignalSteps: Holder {
    /// The short-time Fourier transform.
    fn stft<At, Out: LazyArray>(&self, frames: Stft) -> Spectra<Self, Out, Complex32>
    where
        Arr<Self>: Quantities + Framed<At, Out = Out>,
    {
        one(self, Spectrum::Complex(frames))
    }

    /// The signal back from what [`stft`](Self::stft) gave with these frames. It has a hop of samples for
    /// each frame, so it may end a little later than the first did.
    fn istft<At>(
        &self,
        frames: Stft,
    ) -> Self::With<<<Arr<Self> as Drops<Frequency, At>>::Out as LazyArray>::Plain<f32>>
    where
        Arr<Self>: Drops<Frequency, At> + Has<Time>,
    {
        one(self, Inverse(frames))
    }

    /// The power in each bin of each frame: the squared magnitude of [`stft`](Self::stft).
    ///
    /// ```
    /// use patchframe::formats::Audio;
    /// use patchframe::ndarray::Array2;
    /// use patchframe::prelude::*;
    /// use patchframe::transform::Stft;
    ///
    /// let sound = Audio::from_array_with_rate(Array2::ones((1, 16_000)), 16_000, Seconds)?;
    /// let powers = sound.spectrogram(Stft::new(512, 128))?;
    /// assert_eq!(powers.load()?.dim().1, 257);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    fn spectrogram<At, Out: LazyArray>(&self, frames: Stft) -> Spectra<Self, Out, f32>
    where
        Arr<Self>: Quantities + Framed<At, Out = Out>,
    {
        one(self, Spectrum::Power(frames))
    }

    /// The power in each mel band of each frame.
    fn mel_spectrogram<At, Out: LazyArray>(&self, mel: Mel) -> Spectra<Self, Out, f32>
    where
        Arr<Self>: Quantities + Framed<At, Out = Out>,
    {
        one(self, Spectrum::Mel(mel))
    }

    /// The logarithm of [`mel_spectrogram`](Self::mel_spectrogram), as the preset takes it.
    ///
    /// ```
    /// use patchframe::formats::Audio;
    /// use patchframe::ndarray::Array2;
    /// use patchframe::prelude::*;
    /// use patchframe::transform::Mel;
    ///
    /// let sound = Audio::from_array_with_rate(Array2::ones((1, 16_000)), 16_000, Seconds)?;
    /// assert_eq!(sound.log_mel(Mel::new(64))?.load()?.dim(), (1, 64, 101));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "fbank")]
    fn log_mel<At, Out: LazyArray>(&self, mel: Mel) -> Spectra<Self, Out, f32>
    where
        Arr<Self>: Quantities + Framed<At, Out = Out>,
    {
        self.derive(vec![erased(Spectrum::Mel(mel)), erased(mel.logarithm())], Vec::new())
    }

    /// The first `count` coefficients of the orthonormal cosine transform of [`log_mel`](Self::log_mel),
    /// along `Frequency`. Kaldi's are liftered, as there.
    fn mfcc<At, Out: LazyArray>(&self, mel: Mel, count: usize) -> Spectra<Self, Out, f32>
    where
        Arr<Self>: Quantities + Framed<At, Out = Out>,
    {
        let cepstrum = Cepstrum { count, lifter: mel.is_kaldi().then_some(LIFTER) };
        self.derive(
            vec![erased(Spectrum::Mel(mel)), erased(mel.logarithm()), erased(cepstrum)],
            Vec::new(),
        )
    }

    /// Powers as decibels from 1, and no fewer than −100.
    #[doc(alias = "power_to_db")]
    fn decibels(&self) -> Self::With<<Arr<Self> as LazyArray>::Plain<f32>>
    where
        Arr<Self>: Quantities,
    {
        one(self, Logarithm::DECIBELS)
    }

    /// Per-channel energy normalisation of a spectrogram, in place of a logarithm.
    fn pcen(&self, parameters: Pcen) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<(Frequency, Time)>,
    {
        one(self, parameters)
    }

    /// The signal through a filter. A window reads as much around it as the filter remembers.
    ///
    /// ```
    /// use patchframe::formats::Audio;
    /// use patchframe::ndarray::Array2;
    /// use patchframe::prelude::*;
    /// use patchframe::transform::Butterworth;
    ///
    /// let sound = Audio::from_array_with_rate(Array2::ones((1, 16_000)), 16_000, Seconds)?;
    /// let filter = Butterworth::high_pass(Hertz(60.0)).zero_phase();
    /// assert!(sound.filtered(filter)?.load()?.iter().all(|level| level.abs() < 1e-3));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "bandpass", alias = "lowpass", alias = "highpass")]
    fn filtered(&self, filter: Butterworth) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<Time>,
    {
        one(self, filter)
    }

    /// One sample in `factor`, after a low-pass filter that delays nothing.
    fn decimate(&self, factor: usize) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<Time>,
    {
        one(self, Decimate(factor))
    }

    /// Takes from each channel its own trend over the view.
    #[doc(alias = "demean")]
    fn detrend(&self, trend: Trend) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<Time>,
    {
        one(self, Detrend(trend))
    }

    /// Fades this share of the view in at its start, and out at its end, along half a cosine.
    #[doc(alias = "tukey")]
    fn taper(&self, share: f64) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<Time>,
    {
        one(self, Taper(share))
    }

    /// Each sample less this share of the one before it, which is usually 0.97.
    fn pre_emphasis(&self, share: f64) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<Time>,
    {
        one(self, Difference { share, starts_level: false })
    }

    /// Each sample less the one before it. A recording's first is 0.
    #[doc(alias = "diff")]
    fn difference(&self) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<Time>,
    {
        one(self, Difference { share: 1.0, starts_level: true })
    }

    /// Scales the view so that its `Peak`, `Rms` or `Deviation` is `level`. Silence stays silent.
    fn scale_to(&self, how: Reducer, level: f64) -> Single<Self>
    where
        Arr<Self>: Quantities,
    {
        one(self, Level { how, level })
    }

    /// Each channel convolved with a response of one channel at the same rate. The length stays.
    fn convolve(&self, response: impl Argument<Self, AnyLazy>) -> Single<Self>
    where
        Arr<Self>: Quantities + Has<Time>,
    {
        self.derive(vec![erased(Convolve { is_aligned: false })], operands(response))
    }
}

impl<H: Holder> SignalSteps for H {}
