//! Batches for training frameworks. Each bridge is given an [`AnyBatch`].

mod any_batch;
mod array;
#[cfg(feature = "burn")]
mod burn;
#[cfg(feature = "candle")]
mod candle;
#[cfg(feature = "burn")]
mod devices;
#[cfg(any(feature = "burn", feature = "candle"))]
mod tensors;

pub use any_batch::{AnyBatch, NamedBatch};
pub use array::BatchArray;
#[cfg(any(feature = "burn", feature = "candle"))]
pub use tensors::{IntoTensors, Tensors};
