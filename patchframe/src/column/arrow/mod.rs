//! Conversions of Arrow arrays, for the types that columns and files hold.
//!
//! Arrow's own kernels are written out for every pair of types, and would add a third to the time of
//! a release build. These go through `i64` and `f64`.

mod decimals;
mod equality;
mod lists;
mod numbers;
mod recast;
mod spelling;
#[cfg(test)]
mod tests;

pub use equality::{compare_views, differing, same_views};
pub use lists::large_lists;
pub use numbers::{floats, signed};
pub use recast::{recast, renamed, retyped, tick};
pub use spelling::{hex, seconds, spell, spelled};

use crate::error::{Error, error};
use arrow_schema::DataType;

fn unconvertible(from: &DataType, to: &DataType) -> Error {
    error!(SchemaMismatch, "values of `{from}` cannot be held as `{to}`")
}
