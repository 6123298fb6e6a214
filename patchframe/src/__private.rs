//! Support for derived code. Not public API: anything here may change in any release.

pub use crate::dims::{Coordinate, Dimension};
pub use crate::error::Result;
pub use crate::expr::{Handles, PerRow, Selection, declare_uncut, list_slots};
pub use crate::schema::checks::{CanCut, CannotCut, Demand, Fits, names_are_unique};
pub use crate::schema::internal::{
    BatchReader, Category, Cursor, Derived, Layout, RowReader, RowWriter, Slot, View,
};
pub use crate::schema::{Record, RowId, Schema, Value, With};
pub use crate::util::names::*;
pub use crate::util::sealed::Sealed;
pub use std::result::Result::Ok;
pub use std::vec::Vec;

pub mod bridges;
