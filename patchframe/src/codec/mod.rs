//! The compressors, filters and checksums of TIFF, HDF5 and Zarr, and a way to add your own.
//!
//! A file that needs a codec whose feature is off does not open, and the error names the feature.
//!
//! | Codec | TIFF compression | HDF5 filter | Zarr name | Feature |
//! | --- | --- | --- | --- | --- |
//! | Deflate | 8, 32946 | 1 | `zlib`, `gzip` | |
//! | zstd | 50000, 34926 | 32015 | `zstd` | |
//! | LZW | 5 | | `imagecodecs_lzw` | `tiff` |
//! | PackBits | 32773 | | `imagecodecs_packbits` | `tiff` |
//! | JPEG of 8 bits | 7 | | | |
//! | LZ4 | | 32004 | `lz4` | |
//! | LZF | | 32000 | | |
//! | Blosc 1, with any compressor and shuffle | | 32001 | `blosc` | |
//! | Shuffle | | 2 | `shuffle` | |
//! | Bitshuffle, alone or with LZ4 or zstd | | 32008 | `imagecodecs_bitshuffle` | |
//! | Checksums | | 3 | `adler32`, `crc32`, `crc32c`, `fletcher32`, `jenkins_lookup3` | |
//! | Rounding | | 32022, 32023 | `bitround`, `quantize` | |
//! | Other filters of numcodecs | | | `astype`, `base64`, `delta`, `fixedscaleoffset`, `packbits` | |
//! | bzip2 | | 307 | `bz2` | `bzip2` |
//! | CCITT fax, groups 3 and 4 | 2, 3, 4 | | | `fax` |
//! | LERC, alone or with deflate or zstd | 34887 | | `imagecodecs_lerc` | `lerc` |
//! | LZMA, raw or as `.xz` or `.lzma` | 34925 | | `lzma` | `lzma` |
//! | Scale-offset | | 6 | | `scale-offset` |
//! | szip | | 4 | | `szip` |
//! | WebP | 50001, 34927 | | `imagecodecs_webp` | `webp` |
//!
//! A Zarr name may begin with `numcodecs.`, as it does in version 3. A pixel that LERC masks reads
//! as NaN if it is a float, and otherwise as 0.
//!
//! # Your own codec
//!
//! Implement [`Codec`], and [`register`] it before a file that needs it is opened.
//!
//! ```
//! use patchframe::codec::{self, Codec, Id, Setup};
//! use patchframe::{Error, ErrorKind, Result};
//!
//! /// Each byte is stored with some of its bits flipped.
//! struct Xor(u8);
//!
//! impl Codec for Xor {
//!     fn new(setup: &Setup<'_>) -> Result<Self> {
//!         let key = setup.options()["key"].as_u64().and_then(|key| key.try_into().ok());
//!         key.map(Self).ok_or_else(|| Error::new(ErrorKind::Format, "the key is not a byte"))
//!     }
//!
//!     fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize> {
//!         to.iter_mut().zip(from).for_each(|(to, from)| *to = from ^ self.0);
//!         Ok(from.len())
//!     }
//! }
//!
//! codec::register::<Xor>(&[Id::Zarr("xor")])?;
//!
//! # #[cfg(feature = "zarr")] {
//! let store = tempfile::tempdir()?;
//! let metadata = r#"{"zarr_format": 2, "shape": [2], "chunks": [2], "dtype": "|u1", "order": "C",
//!                    "compressor": {"id": "xor", "key": 255}, "fill_value": 0}"#;
//! std::fs::write(store.path().join(".zarray"), metadata)?;
//! std::fs::write(store.path().join("0"), [254, 253])?;
//!
//! let array = patchframe::formats::Zarr::<u8, patchframe::X>::open(&store)?;
//! assert_eq!(array.load()?.to_vec(), [1, 2]);
//! # }
//! # Ok::<(), Error>(())
//! ```

pub(crate) mod chain;
pub(crate) mod expansion;
mod output;
mod registry;
// Most formats use some part of it.
#[cfg_attr(not(feature = "tiff"), allow(dead_code))]
pub(crate) mod scratch;
mod setup;

#[cfg(feature = "zarr")]
mod base64;
#[cfg(any(feature = "hdf5", feature = "zarr"))]
mod bitshuffle;
#[cfg(any(feature = "hdf5", feature = "zarr"))]
mod blosc;
#[cfg(feature = "zarr")]
mod booleans;
#[cfg(feature = "bzip2")]
mod bzip2;
#[cfg(feature = "zarr")]
mod cast;
#[cfg(any(feature = "hdf5", feature = "zarr"))]
pub(crate) mod checksums;
#[cfg(feature = "zarr")]
mod delta;
#[cfg(feature = "fax")]
mod fax;
#[cfg(feature = "zarr")]
mod fixed_scale_offset;
pub(crate) mod inflate;
#[cfg(feature = "jpeg")]
pub(crate) mod jpeg;
#[cfg(feature = "lerc")]
mod lerc;
#[cfg(any(feature = "hdf5", feature = "zarr"))]
mod lz4;
#[cfg(feature = "hdf5")]
mod lzf;
#[cfg(feature = "lzma")]
mod lzma;
#[cfg(feature = "tiff")]
mod lzw;
#[cfg(feature = "zarr")]
pub(crate) mod numbers;
#[cfg(feature = "tiff")]
mod packbits;
#[cfg(feature = "scale-offset")]
mod scale_offset;
#[cfg(any(feature = "hdf5", feature = "zarr"))]
mod shuffle;
#[cfg(feature = "szip")]
mod szip;
#[cfg(feature = "webp")]
mod webp;
#[cfg(any(
    feature = "hdf5",
    feature = "lerc",
    feature = "parquet",
    feature = "tiff",
    feature = "zarr"
))]
pub(crate) mod zstd;

pub use registry::register;
pub use setup::{Id, Setup};

use crate::error::Result;
use std::ops::Range;

/// Up to this size, memory is set aside for a block on its header's word alone.
pub(crate) const SMALL_BLOCK_BYTES: usize = 16 << 20;

/// Undoes one step of the way that an array's chunks were stored. A TIFF's chunks are its strips or
/// tiles. [The module](self) has an example.
pub trait Codec: Send + Sync + 'static {
    /// Prepares to decode the chunks of one array, when it is opened.
    ///
    /// # Errors
    ///
    /// If the file's settings are damaged or not supported.
    fn new(setup: &Setup<'_>) -> Result<Self>
    where
        Self: Sized;

    /// Decodes a chunk into the start of `to`, whose bytes are arbitrary, and returns its length.
    ///
    /// Elements come out in the [file's byte order](Setup::is_big_endian). `to` may be longer than
    /// the result. A result of the wrong length, or a panic, becomes an error that names the chunk.
    ///
    /// # Errors
    ///
    /// If `from` is damaged.
    fn decode(&self, from: &[u8], to: &mut [u8]) -> Result<usize>;

    /// Where the result of [`decode`](Self::decode) lies in `from`, if it is there unchanged, as
    /// under a checksum. That saves a copy.
    ///
    /// # Errors
    ///
    /// If `from` is damaged.
    fn decode_in_place(&self, _from: &[u8]) -> Result<Option<Range<usize>>> {
        Ok(None)
    }

    /// The most bytes that `len` bytes can be stored as: by default a quarter and 4 KiB more.
    fn stored_bound(&self, len: usize) -> usize {
        chain::usual_bound(len)
    }

    /// The most bytes that one stored byte can decode to, so that a false size is refused before
    /// memory is set aside for it. By default there is no such bound.
    ///
    /// A codec that gives 1 must give an exact [`stored_bound`](Self::stored_bound).
    fn expansion(&self) -> u64 {
        u64::MAX
    }
}
