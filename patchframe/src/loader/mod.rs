//! Batches for training. Their order depends on the seed and the epoch, never on threads.
//!
//! Start with [`Dataset::batches`](crate::Dataset::batches).

mod batches;
#[cfg(feature = "burn")]
mod burn;
mod checkpoint;
mod collate;
mod counters;
#[cfg(feature = "burn")]
mod devices;
mod epoch;
mod feed;
mod fingerprint;
mod items;
mod order;
mod ordering;
mod pool;
mod prepared;
mod sampler;
mod scout;
mod setup;
mod skipped;
mod statistics;
mod stitch;
mod task;
mod worker;

pub use crate::random::Rng;
pub use crate::source::ChunkCache;
pub use batches::Batches;
#[cfg(feature = "burn")]
pub use burn::IntoTensors;
pub use checkpoint::Checkpoint;
pub use collate::{Collate, Listed, PadLast, Unstack};
pub use counters::Counters;
pub use epoch::Epoch;
pub use order::{Draw, Uneven};
pub use prepared::{AsList, AsPadded, AsStack, ConvertsTo, Float, Form, Padded, Prepared};
pub use sampler::Sampler;
pub use skipped::Skipped;
pub use statistics::Statistics;
pub use stitch::{Blend, Stitch};
pub use task::Task;
