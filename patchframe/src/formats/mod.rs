//! Built-in array formats. Each is one module and one cargo feature.

#[cfg(feature = "wav")]
mod audio;
mod files;
mod format;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "npy")]
mod raw;
mod recipe;
mod registry;
#[cfg(feature = "wav")]
mod wav;

pub use files::Files;
pub use format::{Format, OpenOptions};
#[cfg(feature = "npy")]
pub use npy::{Npy, Numpy, write_npy};
pub use registry::Formats;
#[cfg(feature = "wav")]
pub use wav::{Wav, Wave, write_wav};

use crate::dims::{Band, Channel, Time, X, Y};
use crate::source::Lazy;

/// A raster cell.
pub type Raster<T> = Lazy<T, (Band, Y, X)>;
/// An audio cell. Integer samples are divided by 2^(bits − 1), so they lie in `-1.0..1.0`.
pub type Audio = Lazy<f32, (Channel, Time)>;
