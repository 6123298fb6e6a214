//! Support for derived code. Not public API: anything here may change in any release.

pub use crate::dims::{Coordinate, Dimension};
pub use crate::names::*;
