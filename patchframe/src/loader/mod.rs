//! Batches for training. Their order depends on the seed and the epoch, never on threads.
//!
//! Start with [`Dataset::batches`](crate::Dataset::batches).

mod annotations;
mod augment;
mod batches;
mod checkpoint;
mod collate;
mod counters;
mod detections;
mod each_row;
mod epoch;
mod fingerprint;
mod inference;
mod inputs;
mod mixing;
pub(crate) mod order;
mod ordering;
mod pool;
mod prefetcher;
mod ragged;
mod sampler;
mod setup;
mod skipped;
mod statistics;
mod stitch;
mod targets;
mod task;
mod worker;

#[cfg(feature = "burn")]
pub use crate::bridge::IntoTensors;
pub use crate::source::ChunkCache;
pub use crate::util::random::Rng;
pub use annotations::{Annotations, LabelValues, PerLabel, Place, Placed, RowAnnotations};
#[cfg(feature = "signal")]
pub use augment::AugmentSignals;
pub use augment::{Augment, Augmentation, Row};
pub use batches::Batches;
pub use checkpoint::Checkpoint;
pub use collate::{Collate, Listed, PadLast, Unstack};
pub use counters::Counters;
pub use detections::Detection;
pub use epoch::Epoch;
pub use inference::{Inference, Scores};
pub use mixing::{CutMix, MixUp, Mixed, Mixes};
pub use order::{Draw, Uneven};
pub use ragged::{AsList, AsPadded, Padded, Ragged};
pub use sampler::{ClassKey, Sampler};
pub use skipped::Skipped;
pub use statistics::Statistics;
pub use stitch::{Blend, Stitch};
pub use targets::{MultiHot, TextLabels, Vocabulary};
pub use task::Task;
