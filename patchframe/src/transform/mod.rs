#![doc = include_str!("README.md")]

/// The items of a built-in step's `impl Transform` that they all share.
macro_rules! built_in {
    ($name:literal, $input:ty) => {
        const NAME: &'static str = concat!("patchframe.", $name);
        type Capability = $crate::source::Portable;
        type Input = $input;
        type Output = $crate::source::AnyLazy;
    };
}

mod affine;
mod blocks;
mod closures;
mod concat;
pub(crate) mod convert;
mod definition;
mod elementwise;
pub(crate) mod erase;
pub(crate) mod frames;
mod gather;
pub(crate) mod holder;
#[cfg(feature = "image")]
pub(crate) mod image;
mod lines;
mod measured;
pub(crate) mod noise;
mod normalize;
mod one_hot;
mod operators;
pub(crate) mod pad;
mod rearrange;
mod reduce;
mod remap;
pub(crate) mod reorient;
mod scaled;
pub(crate) mod signal;
mod standardize;
mod steps;
mod take;
pub(crate) mod types;
pub(crate) mod validity;

pub use crate::source::derived::{Along, Needs};
pub use crate::source::reduction::Reducer;
pub use blocks::{Input, Output};
pub use definition::Transform;
pub(crate) use definition::{Reopen, erased, reopen};
pub use holder::{Argument, Holder};
#[cfg(feature = "image")]
pub use image::{Affine, Filter, ImageSteps};
pub use measured::{Measured, Moments};
pub use pad::Border;
#[cfg(feature = "signal")]
pub use signal::{Butterworth, Mel, Pcen, SignalSteps, Stft, Trend};
pub use steps::Steps;
#[cfg(feature = "image")]
pub(crate) use steps::counts;
pub use types::{
    Converts, ConvertsTo, Drops, Framed, Gains, Gives, Has, LazyArray, Quantities, Real, StepInput,
};

use crate::source::derived::Constant;

const fn entry<T: Transform>() -> (&'static str, Reopen) {
    (T::NAME, reopen::<T>)
}

/// The steps that any saved dataset or chain may name.
pub(crate) const BUILT_IN: &[(&str, Reopen)] = &[
    (Constant::NAME, Constant::reopen),
    entry::<concat::Concat>(),
    entry::<convert::Convert>(),
    entry::<elementwise::Elementwise>(),
    entry::<erase::Erase>(),
    entry::<frames::Frames>(),
    entry::<noise::Noise>(),
    entry::<normalize::Normalize>(),
    entry::<one_hot::OneHot>(),
    entry::<pad::Pad>(),
    entry::<rearrange::Rearrange>(),
    entry::<reduce::Reduce>(),
    entry::<remap::Remap>(),
    entry::<reorient::Reorient>(),
    entry::<scaled::Scaled>(),
    entry::<signal::MixDown>(),
    #[cfg(feature = "resample")]
    entry::<signal::Resample>(),
    entry::<standardize::Standardize>(),
    entry::<take::Take>(),
    entry::<validity::FillInvalid>(),
    entry::<validity::KeepWhere>(),
    entry::<validity::Valid>(),
    entry::<validity::ValidWhere>(),
    #[cfg(feature = "image")]
    entry::<image::Blur>(),
    #[cfg(feature = "image")]
    entry::<image::Colours>(),
    #[cfg(feature = "image")]
    entry::<image::Jitter>(),
    #[cfg(feature = "image")]
    entry::<image::Resize>(),
    #[cfg(feature = "image")]
    entry::<image::Warp>(),
    #[cfg(feature = "signal")]
    entry::<signal::Butterworth>(),
    #[cfg(feature = "signal")]
    entry::<signal::Cepstrum>(),
    #[cfg(feature = "signal")]
    entry::<signal::Convolve>(),
    #[cfg(feature = "signal")]
    entry::<signal::Decimate>(),
    #[cfg(feature = "signal")]
    entry::<signal::Detrend>(),
    #[cfg(feature = "signal")]
    entry::<signal::Difference>(),
    #[cfg(feature = "signal")]
    entry::<signal::Inverse>(),
    #[cfg(feature = "signal")]
    entry::<signal::Level>(),
    #[cfg(feature = "signal")]
    entry::<signal::Logarithm>(),
    #[cfg(feature = "signal")]
    entry::<signal::Mix>(),
    #[cfg(feature = "signal")]
    entry::<signal::Pcen>(),
    #[cfg(feature = "signal")]
    entry::<signal::Spectrum>(),
    #[cfg(feature = "signal")]
    entry::<signal::Speed>(),
    #[cfg(feature = "signal")]
    entry::<signal::Taper>(),
];
