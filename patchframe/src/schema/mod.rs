#![doc = include_str!("README.md")]

mod any_value;
mod category;
mod cells;
pub(crate) mod checks;
pub(crate) mod composite;
mod cursor;
mod custom;
mod erased;
mod field;
mod foreign;
pub(crate) mod guards;
pub(crate) mod ipc_text;
pub(crate) mod key_table;
pub(crate) mod keys;
mod kind;
mod labels;
mod layout;
mod lists;
pub(crate) mod matching;
pub(crate) mod nested;
mod numbers;
mod pair;
pub(crate) mod reading;
mod record;
mod reference;
mod scalars;
mod signature;
mod value;

pub(crate) use crate::column::Column;
pub use any_value::AnyValue;
pub(crate) use category::Categories;
pub use cells::{ArrayValue, SliceValue, Unread};
pub use checks::{Indexed, SlicedBy, Tabular};
pub use composite::Composite;
pub use custom::CustomValue;
pub use erased::{Erased, ErasedCols};
pub use field::FieldInfo;
pub(crate) use field::Windowing;
pub use guards::{Defaultable, Member, SampleCount, Wrappable};
pub(crate) use kind::{ArrayType, Kind};
pub use labels::Identity;
pub(crate) use labels::Labels;
pub use matching::{Absent, Ambiguous, Demand, Prefixed, Unique};
pub use numbers::{Newtype, Number, Numeric, Text};
pub use pair::{Aligned, Exploded, Settled, Side};
pub use record::{Batch, OrNull, Record, Schema, With};
pub use reference::Ref;
pub use scalars::{Bytes, RowId};
pub(crate) use signature::Signature;
pub use value::{Filled, Like, Propagate};
pub use value::{Key, ListItem, Nullability, Optional, Present, Required, Scalar, Value};

/// What derived code, and the modules above this one, build on.
pub(crate) mod internal {
    pub use super::category::{Category, Variants};
    pub use super::cursor::{BatchReader, Cursor, RowReader, RowWriter, Slot, Slots, end_of};
    pub use super::cursor::{list_composite, list_field, list_prefixed};
    pub use super::layout::{Layout, Validator};
    pub use super::pair::PlanWins;
    pub use super::record::{Derived, View};
    pub(crate) use super::value::{AnyTable, SavedOnly, Storable, for_each_row, load_all, present};
    pub use crate::batch::{Buffers, Stacker};
}
