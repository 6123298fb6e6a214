#![doc = include_str!("README.md")]

mod engine;
#[cfg(feature = "query")]
pub(crate) mod fusion;
mod index;
mod native;
mod pushdown;
mod results;
mod run;
mod sinking;
mod terminals;

pub use crate::dataset::index::{Index, IndexKeys, Lookup};
pub use engine::{Engine, EngineCounters};
pub use index::{Ordered, ZOrder, ZoneMap};
pub use terminals::Stream;

#[cfg(feature = "query")]
use fusion as runner;
#[cfg(not(feature = "query"))]
use native as runner;

/// The rows of a result, in order and in at least one frame.
type Frames = Box<dyn Iterator<Item = crate::Result<crate::dataset::Frame>> + Send>;
