//! Support for derived code. Not public API: anything here may change in any release.

pub use crate::dims::{Coordinate, Dimension};
pub use crate::error::Result;
pub use crate::expr::{Handles, PerRow, Selection, declare_uncut, list_slots};
pub use crate::schema::checks::{CanCut, CannotCut, SlicedBy};
pub use crate::schema::guards::*;
pub use crate::schema::internal::{
    BatchReader, Category, Cursor, Derived, Layout, RowReader, RowWriter, Slot, Slots, Variants,
    View, list_composite, list_field, list_prefixed,
};
pub use crate::schema::matching::{HasField, List};
pub use crate::schema::nested::{Members, Nested};
pub use crate::schema::{
    Composite, CustomValue, Demand, Key, Newtype, OrNull, Prefixed, Record, RowId, Schema, Unique,
    Value, With,
};
pub use crate::util::names::{Both, D0, D1, D2, D3, Empty, End, Leaf, Name, Node, Nulled};
pub use crate::util::sealed::Sealed;
pub use std::default::Default;
pub use std::fmt::{Debug, Formatter, Result as Printed};
pub use std::option::Option;
pub use std::result::Result::{Err, Ok};
pub use std::vec::Vec;
pub use {crate::expr::LazyValue, std::marker::Copy};

pub mod bridges;

/// Prints a struct as `derive(Debug)` does.
///
/// # Errors
/// If `f` fails.
pub fn debug(f: &mut Formatter<'_>, name: &str, fields: &[(&str, &dyn Debug)]) -> Printed {
    let mut text = f.debug_struct(name);
    fields.iter().fold(&mut text, |text, (name, value)| text.field(name, value)).finish()
}
