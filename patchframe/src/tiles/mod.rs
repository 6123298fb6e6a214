#![doc = include_str!("README.md")]

mod array;
mod bands;
mod blocks;
mod body;
mod catalog;
mod column;
#[cfg(feature = "miniseed")]
mod components;
mod coordinates;
mod dates;
mod files;
mod grid;
mod ground;
mod join;
mod joinable;
mod kind;
mod lost;
mod manifest;
mod meaning;
mod order;
mod paths;
mod placing;
mod rates;
mod read;
mod record;
mod reduce;
mod rows;
mod saved;
mod scan;
mod seen;
mod shared;
mod splice;
mod ties;
mod views;

pub use crate::source::Overlap;
pub(crate) use array::NAME;
pub use array::TileArray;
pub use reduce::Reduction;
pub use scan::{Scan, Scanned};
pub use ties::TiePoints;
