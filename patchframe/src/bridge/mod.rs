//! Batches as the tensors of training frameworks.

mod burn;
mod devices;

pub use burn::IntoTensors;
