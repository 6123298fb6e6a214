//! Built-in array formats. Each is one module and one cargo feature.

#[cfg(feature = "wav")]
mod audio;
#[cfg(feature = "hdf5")]
mod fields;
mod files;
mod format;
#[cfg(feature = "hdf5")]
mod hdf5;
#[cfg(any(feature = "hdf5", feature = "tiff", feature = "zarr"))]
mod inflate;
#[cfg(feature = "jpeg")]
mod jpeg;
#[cfg(feature = "npy")]
mod npy;
#[cfg(any(feature = "jpeg", feature = "png"))]
mod picture;
#[cfg(feature = "png")]
mod png;
#[cfg(any(feature = "hdf5", feature = "npy", feature = "tiff"))]
mod raw;
mod recipe;
mod registry;
#[cfg(any(feature = "hdf5", feature = "jpeg", feature = "png", feature = "zarr"))]
mod scratch;
#[cfg(feature = "tiff")]
mod tiff;
#[cfg(feature = "hdf5")]
mod variables;
#[cfg(feature = "wav")]
mod wav;
#[cfg(feature = "zarr")]
mod zarr;

pub use files::Files;
pub use format::{Format, OpenOptions};
#[cfg(feature = "hdf5")]
pub use hdf5::{Hdf5, Hdf5Format};
#[cfg(feature = "jpeg")]
pub use jpeg::{Jpeg, JpegFormat};
#[cfg(feature = "npy")]
pub use npy::{Npy, Numpy, write_npy};
#[cfg(feature = "png")]
pub use png::{Png, PngFormat, write_png};
pub use registry::Formats;
#[cfg(feature = "tiff")]
pub use tiff::{GeoTiff, TiffFormat};
#[cfg(feature = "wav")]
pub use wav::{Wav, Wave, write_wav};
#[cfg(feature = "zarr")]
pub use zarr::{Zarr, ZarrFormat};

use crate::dims::{Band, Channel, Time, X, Y};
use crate::source::Lazy;

/// A raster cell.
pub type Raster<T> = Lazy<T, (Band, Y, X)>;
/// An audio cell. Integer samples are divided by 2^(bits − 1), so they lie in `-1.0..1.0`.
pub type Audio = Lazy<f32, (Channel, Time)>;
