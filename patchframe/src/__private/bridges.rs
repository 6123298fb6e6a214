//! Support for the code that describes a batch. A derive cannot see this crate's features, so it
//! passes that code through these macros, which drop what the build has no use for.

#[cfg(any(feature = "burn", feature = "candle"))]
pub use crate::bridge::IntoTensors;
#[cfg(any(feature = "burn", feature = "candle", feature = "python"))]
pub use crate::bridge::{AnyBatch, NamedBatch};
pub use crate::error::Result;
#[cfg(feature = "python")]
pub use crate::python::internal::*;
pub use patchframe_derive::describe_batch;

#[doc(hidden)]
#[macro_export]
macro_rules! __patchframe_keep {
    ($($code:tt)*) => { $($code)* };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __patchframe_drop {
    ($($code:tt)*) => {};
}

/// Takes a schema's name, and then the declaration of its batch.
#[doc(hidden)]
#[macro_export]
macro_rules! __patchframe_batch {
    ($($code:tt)*) => { $crate::__private::bridges::describe_batch! { $crate $($code)* } };
}

#[cfg(any(feature = "burn", feature = "candle", feature = "python"))]
pub use __patchframe_batch as named_batch;
#[cfg(not(any(feature = "burn", feature = "candle", feature = "python")))]
pub use __patchframe_drop as named_batch;
#[cfg(not(feature = "python"))]
pub use __patchframe_drop as if_python;
#[cfg(not(any(feature = "burn", feature = "candle")))]
pub use __patchframe_drop as if_tensors;
#[cfg(feature = "python")]
pub use __patchframe_keep as if_python;
#[cfg(any(feature = "burn", feature = "candle"))]
pub use __patchframe_keep as if_tensors;
