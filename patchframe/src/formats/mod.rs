#![doc = include_str!("README.md")]
// What formats share is always compiled, and all of it is used once they are all built.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

mod audio;
mod beside;
mod conventions;
mod dialect;
mod fibre;
mod fields;
mod files;
mod format;
mod inner;
mod lacking;
mod levels;
pub(crate) mod listing;
mod lossy;
mod microscopy;
mod number;
mod options;
mod orientation;
mod pcm;
mod raw;
mod recipe;
pub(crate) mod references;
mod registry;
mod sound;
mod start_time;
mod tables;
mod timeline;
mod variables;
mod whole;
mod world_file;
mod xml;

#[cfg(feature = "aac")]
mod aac;
#[cfg(feature = "aiff")]
mod aiff;
#[cfg(feature = "flac")]
mod flac;
#[cfg(feature = "hdf5")]
mod hdf5;
#[cfg(feature = "jpeg")]
mod jpeg;
#[cfg(feature = "jpeg2000")]
mod jpeg2000;
#[cfg(feature = "miniseed")]
mod miniseed;
#[cfg(feature = "mp3")]
mod mp3;
#[cfg(feature = "hdf5")]
mod netcdf3;
#[cfg(feature = "npy")]
mod npy;
#[cfg(feature = "npz")]
mod npz;
#[cfg(any(feature = "opus", feature = "vorbis"))]
mod ogg;
#[cfg(feature = "opus")]
mod opus;
#[cfg(feature = "png")]
mod png;
#[cfg(feature = "sac")]
mod sac;
#[cfg(feature = "segy")]
mod segy;
#[cfg(feature = "sphere")]
mod sphere;
#[cfg(feature = "tdms")]
mod tdms;
#[cfg(feature = "tiff")]
mod tiff;
#[cfg(feature = "vorbis")]
mod vorbis;
#[cfg(feature = "wav")]
mod wav;
#[cfg(feature = "webp")]
mod webp;
#[cfg(feature = "zarr")]
mod zarr;

#[cfg(feature = "image")]
mod picture;

// Each line has a format's feature, which is also its name, its exports, its suffixes, and first bytes
// that tell its files in a build that lacks it. Formats that are hard to recognise come last.
registry::formats! {
    "hdf5" hdf5::{Hdf5Format, Das, Hdf5} ["h5", "hdf5", "hdf", "he5", "nc", "nc3", "nc4", "cdf"] b"\x89HDF" b"CDF\x01" b"CDF\x02" b"CDF\x05";

    "npz" npz::{NpzFormat, Npz} ["npz"];
    "npy" npy::{NpyFormat, Npy, write_npy} ["npy"] b"\x93NUMPY";
    "zarr" zarr::{ZarrFormat, Zarr} ["zarr", "zarr.zip"];

    "jpeg" jpeg::{JpegFormat, Jpeg} ["jpg", "jpeg"] b"\xff\xd8\xff";
    "jpeg2000" jpeg2000::{Jpeg2000Format, Jpeg2000} ["jp2", "j2k", "j2c", "jpf"] b"\0\0\0\x0cjP  " b"\xff\x4f\xff\x51";
    "png" png::{PngFormat, Png, write_png} ["png"] b"\x89PNG";
    "tiff" tiff::{TiffFormat, GeoTiff, Tiff} ["tif", "tiff", "btf"] b"II*\0" b"MM\0*" b"II+\0" b"MM\0+";
    "webp" webp::{WebpFormat, Webp} ["webp"];

    "aac" aac::{AacFormat, Aac} ["m4a", "m4b"];
    "aiff" aiff::{AiffFormat, Aiff} ["aiff", "aif", "aifc"];
    "flac" flac::{FlacFormat, Flac} ["flac"] b"fLaC";
    "opus" opus::{OpusFormat, Opus} ["opus"];
    "sphere" sphere::{SphereFormat, Sphere} ["sph", "nist"] b"NIST_1A";
    "vorbis" vorbis::{VorbisFormat, Vorbis} ["ogg", "oga"];
    "wav" wav::{WavFormat, Wav, write_wav} ["wav", "wave", "bwf", "rf64"];

    "tdms" tdms::{TdmsFormat, Silixa, Tdms} ["tdms"] b"TDSm";
    "miniseed" miniseed::{MiniSeedFormat, MiniSeed} ["mseed", "miniseed", "mseed2", "mseed3", "msd", "ms"];
    "sac" sac::{SacFormat, Sac} ["sac"];
    "segy" segy::{SegYFormat, SegY} ["sgy", "segy"];
    "mp3" mp3::{Mp3Format, Mp3} ["mp3"];
}

pub use crate::io::atomic::{with_write_lock, write_atomically};
pub use dialect::Dialect;
pub use files::Files;
pub use format::Format;
#[cfg(feature = "npy")]
pub(crate) use npy::npy_header;
pub use options::OpenOptions;
#[cfg(feature = "image")]
pub use picture::Image;
pub use registry::Formats;
#[cfg(not(all(feature = "parquet", feature = "xlsx")))]
pub(crate) use registry::needs_feature;
#[cfg(any(feature = "npy", feature = "zarr"))]
pub(crate) use registry::open_described;
pub(crate) use registry::{any_format, has_array_suffix, has_suffix, normal_suffixes, suffixes_of};
pub use sound::{Sound, SoundFormat};
pub use tables::TableFormat;

use crate::dims::{Band, Channel, Time, X, Y};
use crate::source::Lazy;

/// The attribute that lists the unit of each band, where they differ.
pub(crate) const BAND_UNITS: &str = "band_units";

/// A raster cell.
pub type Raster<T> = Lazy<T, (Band, Y, X)>;
/// An audio cell. Integer samples are divided by 2^(bits − 1), so they lie in `-1.0..1.0`.
pub type Audio = Lazy<f32, (Channel, Time)>;
