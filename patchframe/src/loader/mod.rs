#![doc = include_str!("README.md")]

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

#[cfg(any(feature = "burn", feature = "candle", feature = "python"))]
pub use crate::bridge::{AnyBatch, BatchArray, NamedBatch};
#[cfg(any(feature = "burn", feature = "candle"))]
pub use crate::bridge::{IntoTensors, Tensors};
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
/// Makes a struct of your own a batch with named fields, in every framework.
///
/// The [`Batch`](crate::Batch) of a schema is one already. This is for what no schema describes,
/// such as a padded field, or what comes of a transform.
///
/// ```
/// use patchframe::loader::{AnyBatch, NamedBatch, Padded};
/// use patchframe::ndarray::{Array1, Array2, array};
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Clip { samples: Lazy<f32, Time>, class: i64 }
///
/// #[derive(NamedBatch)]
/// struct Speech { sounds: Padded<Array2<f32>>, classes: Array1<i64> }
///
/// let loader = Dataset::from_rows([Clip { samples: Lazy::from_array(array![0.5]), class: 3 }])?
///     .batches(8, |c| (c.samples.padded(Time), c.class))
///     .map(|(sounds, classes)| Ok(Speech { sounds, classes }));
/// let batch = AnyBatch::from(loader.epoch(0).next().unwrap()?);
/// let names = Vec::from_iter(batch.arrays().map(|(name, _)| name));
/// assert_eq!(names, ["sounds.values", "sounds.lengths", "sounds.starts", "classes"]);
/// # Ok::<(), patchframe::Error>(())
/// ```
#[cfg(any(feature = "burn", feature = "candle", feature = "python"))]
pub use patchframe_derive::NamedBatch;
pub use ragged::{AsList, AsPadded, Padded, Ragged};
pub use sampler::{ClassKey, Sampler};
pub use skipped::Skipped;
pub use statistics::Statistics;
pub use stitch::{Blend, Stitch};
pub use targets::{MultiHot, TextLabels, Vocabulary};
pub use task::Task;
