//! Running a deferred chain: its engines, its terminals, and indexes.
//!
//! A query is a [`Deferred`](crate::Deferred) dataset, most often one that starts from a
//! [scan](crate::Load::scan_table). Each verb is checked on its own line, and nothing is read until
//! a terminal: [`collect`](crate::Dataset::collect), [`stream`](crate::Dataset::stream),
//! [`scalar`](crate::Dataset::scalar), `column`, `count_rows`, a write, or printing.
//!
//! ```
//! use patchframe::prelude::*;
//!
//! #[derive(Schema)]
//! struct Tick { venue: String, price: f64 }
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("monday.csv"), "venue,price\nXPAR,2\nXLON,-1\n")?;
//! std::fs::write(folder.path().join("tuesday.csv"), "venue,price\nXPAR,4\n")?;
//!
//! let sound = Tick::scan_csv(folder.path())?.filter(|c| c.price.gt(0.0))?;
//! assert_eq!(sound.scalar(|c| c.price.mean())?, 3.0);
//! # Ok::<(), patchframe::Error>(())
//! ```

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
pub use engine::{Counters, Engine};
pub use index::{Ordered, ZOrder, ZoneMap};
pub use terminals::Stream;

#[cfg(feature = "query")]
use fusion as runner;
#[cfg(not(feature = "query"))]
use native as runner;

/// The rows of a result, in order and in at least one frame.
type Frames = Box<dyn Iterator<Item = crate::Result<crate::dataset::Frame>> + Send>;
