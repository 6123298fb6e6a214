#![doc = include_str!("README.md")]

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
pub use on::{Intersection, Rank, Score, Separation};
pub use on::{all_pairs, nearest, overlap, same_label, top_k, using};
pub use strategy::Strategy;
