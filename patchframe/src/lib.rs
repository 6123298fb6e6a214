//! Typed tables whose cells can be lazily read arrays.

#![warn(missing_docs)]

extern crate self as patchframe;

#[doc(hidden)]
pub mod __private;
pub mod array;
pub mod dims;
mod error;
pub mod formats;
pub mod limits;
mod names;
pub mod schema;
mod sealed;
pub mod source;
pub mod tiles;
mod time;

pub use {half, ndarray, num_complex};

pub use dims::{Band, Channel, Dimension, Distance, Metres, Seconds, Slice, Time, Utc, X, Y};
pub use error::{Error, ErrorKind, Result, Warning, WarningKind};
pub use patchframe_derive::Dimension;
pub use source::{Lazy, Source};
pub use time::{Date, Timestamp};

/// The everyday names. This list is fixed, so a glob import never gains a clash.
pub mod prelude {
    pub use crate::{
        Band, Channel, Dimension, Distance, Lazy, Result, Seconds, Slice, Source, Time, X, Y,
    };
}
