//! Row types, and what their fields can hold.

mod any_value;
mod cells;
pub(crate) mod checks;
mod cursor;
mod custom;
mod erased;
mod field;
pub(crate) mod ipc_text;
pub(crate) mod key_table;
pub(crate) mod keys;
mod kind;
mod labels;
mod layout;
mod pair;
mod record;
mod reference;
mod scalars;
mod signature;
mod value;

pub(crate) use crate::column::Column;
pub use any_value::AnyValue;
pub use cells::{ArrayValue, SliceValue, Unread};
pub use checks::{Absent, Ambiguous};
pub use custom::CustomValue;
pub use erased::{Erased, ErasedCols};
pub use field::FieldInfo;
pub(crate) use field::Windowing;
pub(crate) use kind::{ArrayType, Kind};
pub use labels::Identity;
pub(crate) use labels::Labels;
pub use pair::{Aligned, Exploded, Settled, Side};
pub use record::{Batch, Record, Schema, With};
pub use reference::Ref;
pub use scalars::{Bytes, RowId};
pub(crate) use signature::Signature;
pub use value::{Filled, Like, Propagate};
pub use value::{Key, ListItem, Nullability, Number, Optional, Present, Required, Scalar, Value};

/// What derived code, and the modules above this one, build on.
pub(crate) mod internal {
    pub use super::cursor::{BatchReader, Cursor, RowReader, RowWriter, Slot, end_of};
    pub use super::custom::Category;
    pub use super::layout::{Layout, Validator};
    pub use super::pair::PlanWins;
    pub use super::record::{Derived, View};
    pub(crate) use super::value::{Storable, for_each_row, load_all, present};
    pub use crate::batch::{Buffers, Stacker};
}
