//! Built-in array formats. Each is one module and one cargo feature.

#[cfg(any(feature = "flac", feature = "mp3", feature = "vorbis", feature = "wav"))]
mod audio;
#[cfg(any(feature = "hdf5", feature = "zarr"))]
mod conventions;
mod dialect;
#[cfg(any(feature = "hdf5", feature = "tdms"))]
mod fibre;
#[cfg(any(feature = "hdf5", feature = "miniseed", feature = "tdms"))]
mod fields;
mod files;
#[cfg(feature = "flac")]
mod flac;
mod format;
#[cfg(feature = "hdf5")]
mod hdf5;
#[cfg(any(feature = "jpeg", feature = "png"))]
mod inner;
#[cfg(feature = "jpeg")]
mod jpeg;
pub(crate) mod listing;
#[cfg(any(feature = "mp3", feature = "vorbis"))]
mod lossy;
#[cfg(feature = "miniseed")]
mod miniseed;
#[cfg(feature = "mp3")]
mod mp3;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "npz")]
mod npz;
#[cfg(any(feature = "hdf5", feature = "tdms"))]
mod number;
#[cfg(any(feature = "jpeg", feature = "png"))]
mod orientation;
#[cfg(feature = "image")]
mod picture;
#[cfg(feature = "png")]
mod png;
#[cfg(any(feature = "hdf5", feature = "npy", feature = "tdms", feature = "tiff"))]
mod raw;
mod recipe;
pub(crate) mod references;
mod registry;
#[cfg(any(feature = "flac", feature = "mp3", feature = "vorbis", feature = "wav"))]
mod sound;
#[cfg(any(feature = "flac", feature = "mp3", feature = "vorbis", feature = "wav"))]
mod start_time;
mod tables;
#[cfg(feature = "tdms")]
mod tdms;
#[cfg(feature = "tiff")]
mod tiff;
#[cfg(any(feature = "hdf5", feature = "miniseed"))]
mod timeline;
#[cfg(any(feature = "hdf5", feature = "miniseed", feature = "tdms", feature = "zarr"))]
mod variables;
#[cfg(feature = "vorbis")]
mod vorbis;
#[cfg(feature = "wav")]
mod wav;
#[cfg(any(feature = "jpeg", feature = "png"))]
mod whole;
#[cfg(any(feature = "jpeg", feature = "png"))]
mod world_file;
#[cfg(feature = "zarr")]
mod zarr;

pub use crate::io::atomic::{with_write_lock, write_atomically};
pub use dialect::Dialect;
pub use files::Files;
#[cfg(feature = "flac")]
pub use flac::{Flac, FlacFormat};
pub use format::{Format, OpenOptions};
#[cfg(feature = "hdf5")]
pub use hdf5::{Das, Hdf5, Hdf5Format};
#[cfg(feature = "jpeg")]
pub use jpeg::{Jpeg, JpegFormat};
#[cfg(feature = "miniseed")]
pub use miniseed::{MiniSeed, MiniSeedFormat};
#[cfg(feature = "mp3")]
pub use mp3::{Mp3, Mp3Format};
#[cfg(feature = "npy")]
pub(crate) use npy::npy_header;
#[cfg(feature = "npy")]
pub use npy::{Npy, NpyFormat, write_npy};
#[cfg(feature = "npz")]
pub use npz::{Npz, NpzFormat};
#[cfg(feature = "image")]
pub use picture::Picture;
#[cfg(feature = "png")]
pub use png::{Png, PngFormat, write_png};
pub use registry::Formats;
#[cfg(not(feature = "parquet"))]
pub(crate) use registry::needs_feature;
#[cfg(any(feature = "npy", feature = "zarr"))]
pub(crate) use registry::open_described;
pub(crate) use registry::{has_suffix, normal_suffixes, suffixes_of};
#[cfg(any(feature = "flac", feature = "mp3", feature = "vorbis", feature = "wav"))]
pub use sound::{Sound, SoundFormat};
pub use tables::TableFormat;
#[cfg(feature = "tdms")]
pub use tdms::{Silixa, Tdms, TdmsFormat};
#[cfg(feature = "tiff")]
pub use tiff::{GeoTiff, TiffFormat};
#[cfg(feature = "vorbis")]
pub use vorbis::{Vorbis, VorbisFormat};
#[cfg(feature = "wav")]
pub use wav::{Wav, WavFormat, write_wav};
#[cfg(feature = "zarr")]
pub use zarr::{Zarr, ZarrFormat};

use crate::dims::{Band, Channel, Time, X, Y};
use crate::source::Lazy;

/// The attribute that lists the unit of each band, where they differ.
pub(crate) const BAND_UNITS: &str = "band_units";

/// A raster cell.
pub type Raster<T> = Lazy<T, (Band, Y, X)>;
/// An audio cell. Integer samples are divided by 2^(bits − 1), so they lie in `-1.0..1.0`.
pub type Audio = Lazy<f32, (Channel, Time)>;
