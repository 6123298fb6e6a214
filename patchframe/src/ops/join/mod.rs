//! Ways to match rows in [`Dataset::join`](crate::Dataset::join), beyond a plain condition.
//!
//! Each works in every kind of join, and takes a scope through [`On::within`].
//!
//! | Function | Matches | Adds to the plan |
//! | --- | --- | --- |
//! | [`same_label`] | equal index labels | |
//! | [`overlap`] | slices that overlap | `overlap` |
//! | [`nearest`] | the nearest number or time | `distance` |
//! | [`top_k`] | the best scores | `score`, `rank` |
//! | [`using`] | by your own [`Strategy`] | `score` |
//! | [`all_pairs`] | by a test of every pair | |

pub(crate) mod attach;
mod bounds;
mod candidates;
mod leaf;
mod measured;
mod nearest_search;
mod on;
pub(crate) mod op;
mod pairs;
mod scopes;
pub(crate) mod sides;
mod strategy;
mod terms;
mod tree;
mod verbs;

pub use attach::Attached;
pub use on::{ByDistance, ByLabel, ByOverlap, ByRank, ByStrategy, ByTest, JoinOn, Measurable, On};
pub use on::{Overlap, Rank, Score, Separation};
pub use on::{all_pairs, nearest, overlap, same_label, top_k, using};
pub use strategy::Strategy;
