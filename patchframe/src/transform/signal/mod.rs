//! Steps on arrays along time.

mod mix_down;
#[cfg(feature = "resample")]
mod resample;

pub use mix_down::MixDown;
#[cfg(feature = "resample")]
pub use resample::Resample;

#[cfg(feature = "signal")]
mod butterworth;
#[cfg(feature = "signal")]
mod cepstrum;
#[cfg(feature = "signal")]
mod convolve;
#[cfg(feature = "signal")]
mod decimate;
#[cfg(feature = "signal")]
mod detrend;
#[cfg(feature = "signal")]
mod difference;
#[cfg(feature = "signal")]
mod frames;
#[cfg(feature = "signal")]
mod inverse;
#[cfg(feature = "resample")]
mod lanes;
#[cfg(feature = "signal")]
mod level;
#[cfg(feature = "signal")]
mod logarithm;
#[cfg(feature = "signal")]
mod mel;
#[cfg(feature = "signal")]
mod mix;
#[cfg(feature = "signal")]
mod pcen;
#[cfg(feature = "signal")]
mod powers;
#[cfg(feature = "resample")]
mod rate_filter;
#[cfg(feature = "signal")]
mod sections;
#[cfg(feature = "signal")]
mod shared;
#[cfg(feature = "signal")]
mod spectrum;
#[cfg(feature = "signal")]
mod speed;
#[cfg(feature = "signal")]
mod steps;
#[cfg(feature = "signal")]
mod taper;

#[cfg(feature = "signal")]
pub use {
    butterworth::Butterworth,
    cepstrum::Cepstrum,
    convolve::Convolve,
    decimate::Decimate,
    detrend::{Detrend, Trend},
    difference::Difference,
    frames::Stft,
    inverse::Inverse,
    level::Level,
    logarithm::Logarithm,
    mel::Mel,
    mix::Mix,
    pcen::Pcen,
    spectrum::Spectrum,
    speed::Speed,
    steps::SignalSteps,
    taper::Taper,
};
