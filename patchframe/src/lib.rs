//! Typed tables whose cells can be lazily read arrays.

#![warn(missing_docs)]

extern crate self as patchframe;

#[doc(hidden)]
pub mod __private;
pub mod array;
pub mod dataset;
pub mod dims;
mod error;
pub mod expr;
pub mod formats;
pub mod limits;
pub mod loader;
mod names;
pub mod ops;
#[cfg(feature = "plot")]
pub mod plot;
mod progress;
mod random;
pub mod schema;
mod sealed;
pub mod source;
pub mod store;
pub mod testing;
pub mod tiles;
mod time;

pub use {arrow_array, arrow_schema, half, ndarray, num_complex};

pub use dataset::{Dataset, Deferred};
pub use dims::{Band, Channel, Dimension, Distance, Edge, Metres, Seconds, Slice, Time, Utc, X, Y};
pub use error::{Error, ErrorKind, Result, Warning, WarningKind};
pub use expr::{Agg, Aggs, Cols, Contains, Expr};
pub use ops::{Grid, JoinPlan, WindowPlan, collision, join};
pub use patchframe_derive::{Dimension, Schema, Value};
pub use schema::{Aligned, Batch, Erased, Exploded, Ref, Schema, Value, With};
pub use source::{Lazy, Source};
pub use store::Load;
pub use time::{Date, Timestamp};

/// The everyday names. This list is fixed, so a glob import never gains a clash.
pub mod prelude {
    pub use crate::expr::{Between as _, Selection as _, column, count, lit, when};
    pub use crate::{
        Agg, Aggs, Band, Batch, Channel, Cols, Contains, Dataset, Deferred, Dimension, Distance,
        Edge, Erased, Exploded, Expr, Grid, JoinPlan, Lazy, Load, Ref, Result, Schema, Seconds,
        Slice, Source, Time, Value, WindowPlan, With, X, Y,
    };
}
