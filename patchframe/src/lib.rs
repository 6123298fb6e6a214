//! Typed tables whose cells are lazily read arrays, and a loader that turns them into batches.
//!
//! It is for training on images, audio and sensor archives that are too large to load. You describe
//! a row with a struct, cut windows, join labels, and get [`ndarray`] batches. rustc checks the
//! names, types and dimensions on the way.
//!
//! ```
//! use patchframe::formats::Raster;
//! use patchframe::ndarray::Array3;
//! use patchframe::prelude::*;
//!
//! #[derive(Schema)]
//! struct Scene {
//!     #[patchframe(index)]
//!     name: String,
//!     image: Raster<u8>,
//! }
//!
//! let image = Lazy::from_array(Array3::zeros((3, 64, 96)));
//! let scenes = Dataset::from_rows([Scene { name: "a".into(), image }])?;
//!
//! // No pixel is read until a batch is asked for.
//! let patches = scenes.cut(|c| c.image, Grid::new((Y(32), X(32))))?;
//! for batch in patches.batches(3, |c| c.image).shuffle(7).epoch(0) {
//!     assert_eq!(batch?.dim(), (3, 3, 32, 32));
//! }
//! # Ok::<(), patchframe::Error>(())
//! ```
//!
//! Start with the [tutorial](guide::tutorial). The [`guide`] then has a recipe for each kind of data.
//!
//! # Core types
//!
//! - A [`Dataset<S>`] is an immutable table whose rows are the struct `S`, which derives
//!   [`Schema`](macro@Schema). Its methods, such as `filter`, `join` and `cut`, give new datasets.
//! - A [`Lazy`] is an array that has not been read yet, and a [`Slice`] is a range along its named
//!   dimensions, in samples or in a unit such as [`Seconds`].
//! - An [`Expr`] stands for a whole column. The closure that a method takes is given one for each
//!   field, and combines them.
//! - A [`WindowPlan`] or a [`JoinPlan`] is a row of a *plan*: a dataset that says what to cut or to
//!   pair. [`Dataset::explode`] and [`Dataset::merge`] apply one.
//! - [`loader::Batches`] reads rows on worker threads, in an order that a seed fixes.
//!
//! The [`prelude`] has the everyday names.
//!
//! | To | See |
//! | --- | --- |
//! | Open arrays, read tables and save datasets | [`formats`], [`store`] |
//! | Filter, group, cut and join | [`ops`], [`expr`], [`join`] |
//! | Compute on arrays, and augment them | [`transform`], [`loader::Augment`] |
//! | See many files as one array | [`tiles`] |
//! | Query large tables | [`query`] |
//! | Compute a field from every array | [`Dataset::map_field`], [`Job`] |
//! | Add a format, a codec, a step or a verb | [`Source`], [`codec`], [`Transform`], [`Operator`], [`testing`] |
//!
//! # Features
//!
//! The default features are pure Rust. They read TIFF, JPEG, WAV and NPY arrays, and CSV, JSON Lines
//! and Arrow IPC tables. No feature needs a system library.
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `flac`, `mp3`, `vorbis`, `opus`, `aac`, `aiff`, `sphere`, `adpcm`, `png`, `webp`, `jpeg2000`, `npz`, `zarr`, `hdf5`, `tdms`, `miniseed`, `sac`, `segy` | That array format |
//! | `bzip2`, `fax`, `lerc`, `lzma`, `scale-offset`, `szip`, `webp` | That [`codec`], in TIFF, HDF5 and Zarr |
//! | `image` | Folders of mixed photos; resizing, warping and their augmentations |
//! | `signal` | Spectrograms, filters and the augmentation of sound |
//! | `geo` | Regridding, mosaics, shapes and their masks, and predictions as GeoTIFF |
//! | `tar`, `zip` | Arrays and tables inside such archives, and WebDatasets |
//! | `parquet` | Parquet tables, arrays inside them, and saved datasets |
//! | `xlsx` | Tables in Excel workbooks |
//! | `time-zones`, `ipc-compression`, `ffi` | Named time zones; compressed Feather files; the Arrow C interfaces |
//! | `python` | Loaders and tables in Python, for PyTorch and NumPy |
//! | `burn`, `candle` | Batches as that framework's tensors |
//! | `resample`, `plot` | Resampling audio; pictures |
//! | `chrono`, `jiff`, `uuid` | Those crates' instants, dates, spans and UUIDs as fields |
//! | `query` | Queries on DataFusion, which stream and spill; SQL |
//! | `cloud` | Reading from object storage and web servers, and writing to buckets |
//! | `cluster` | Jobs and queries on a Ballista cluster |
//! | `cli` | The `patchframe` command, with every format |

#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs, clippy::missing_errors_doc)]
#![cfg_attr(
    not(all(feature = "npy", feature = "tiff", feature = "wav")),
    allow(dead_code, reason = "what the formats share is idle without them")
)]

extern crate self as patchframe;

#[doc(hidden)]
pub mod __private;
pub mod array;
mod batch;
#[cfg(any(feature = "burn", feature = "candle", feature = "python"))]
mod bridge;
#[cfg(feature = "cluster")]
pub mod cluster;
pub mod codec;
mod column;
pub mod dataset;
pub mod deferred;
pub mod dims;
mod error;
pub mod expr;
pub mod formats;
#[cfg(feature = "geo")]
pub mod geo;
// `tests/manual.rs` runs the code of these pages, each with the features that it needs.
#[cfg(all(doc, not(doctest)))]
#[cfg_attr(docsrs, doc(auto_cfg = false))]
pub mod guide;
mod io;
mod job;
pub mod limits;
pub mod loader;
pub mod ops;
#[cfg(feature = "plot")]
pub mod plot;
#[cfg(feature = "python")]
pub mod python;
pub mod query;
pub mod schema;
pub mod source;
pub mod store;
mod tables;
mod task;
pub mod testing;
pub mod tiles;
mod time;
pub mod transform;
mod util;

// Not `serde` and `serde_json`: their names would make rustc spell out `String` and `Value` in full
// in every message. Both are at 1.0, so a user's own copy is this one.
pub use {arrow_array, arrow_schema, half, ndarray, num_complex, rand_chacha::rand_core};

#[cfg(feature = "burn")]
pub use burn;
#[cfg(feature = "candle")]
pub use candle_core;
#[cfg(feature = "query")]
pub use datafusion;

pub use dataset::{Dataset, Deferred};
pub use deferred::{Chain, Context, Operator, Registry, bundle};
pub use dims::{
    Band, Channel, Dimension, Distance, Edge, Frequency, Hertz, Metres, Seconds, Slice, Time, Utc,
    X, Y, Z,
};
pub use error::{Error, ErrorKind, Result, Warning, WarningKind};
pub use expr::{Agg, Aggs, Cols, Contains, Expr, Function, Selector};
#[cfg(feature = "cloud")]
pub use io::cloud;
pub use job::Job;
pub use ops::{Cut, Grid, JoinPlan, WindowPlan, collision, join};
pub use patchframe_derive::{Dimension, Schema, Value};
pub use schema::{Aligned, Batch, Erased, Exploded, Ref, Schema, Value, With};
pub use source::{Classes, Lazy, OutOfBounds, Source};
pub use store::Load;
pub use time::{Date, Interval, Timestamp, Zone};
pub use transform::Transform;

#[cfg(feature = "geo")]
use geo::registry as registry_of_features;
#[cfg(not(feature = "geo"))]
fn registry_of_features() -> Registry {
    Registry::new()
}

/// The everyday names, for `use patchframe::prelude::*`.
///
/// It has the types that most programs name, the derives, and the traits that give arrays their
/// steps and loaders their augmentations. File formats come from [`formats`].
///
/// ```
/// use patchframe::prelude::*;
///
/// fn batch_size(text: &str) -> Result<usize> {
///     text.parse().map_err(Error::other)
/// }
/// assert!(batch_size("many").is_err());
/// ```
pub mod prelude {
    pub use crate::expr::{Between as _, Selection as _, column, count, lit, when};
    #[cfg(feature = "geo")]
    pub use crate::geo::{
        AttachedShapes as _, Footprint as _, GeoDataset as _, GeoSteps as _, LoadShapes as _,
        ShapeExprs as _,
    };
    pub use crate::loader::Augment as _;
    #[cfg(feature = "signal")]
    pub use crate::loader::AugmentSignals as _;
    #[cfg(feature = "image")]
    pub use crate::transform::ImageSteps as _;
    #[cfg(feature = "signal")]
    pub use crate::transform::SignalSteps as _;
    pub use crate::transform::Steps as _;
    pub use crate::{
        Agg, Aggs, Band, Batch, Channel, Cols, Contains, Dataset, Deferred, Dimension, Distance,
        Edge, Erased, Error, Exploded, Expr, Frequency, Grid, Hertz, JoinPlan, Lazy, Load,
        OutOfBounds, Ref, Result, Schema, Seconds, Slice, Source, Time, Value, WindowPlan, With, X,
        Y,
    };
}
