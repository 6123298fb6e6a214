//! Rows whose fields are known only at run time.

use super::cursor::{Cursor, RowReader, Slot, Slots};
use super::record::{Derived, View};
use super::{AnyValue, Column, FieldInfo, Schema, Value};
use crate::error::Result;
use crate::util::debug::opaque_debug;
use crate::util::names::Empty;
use std::fmt;
use std::marker::PhantomData;

/// A row whose fields are known only at run time.
#[derive(Clone, PartialEq)]
pub struct Erased {
    fields: Vec<FieldInfo>,
    cells: Vec<Column>,
}

impl Erased {
    /// Its fields.
    pub fn fields(&self) -> &[FieldInfo] {
        &self.fields
    }

    /// The cell called `name`.
    ///
    /// # Errors
    /// If there is none, or it is not a `T`.
    pub fn get<T: Value>(&self, name: &str) -> Result<T> {
        let cell = self.cells[FieldInfo::find(&self.fields, name)?].clone();
        AnyValue(cell).get().map_err(|error| error.in_field(name))
    }
}

impl fmt::Debug for Erased {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.fields.iter().map(FieldInfo::name).zip(&self.cells)).finish()
    }
}

impl Derived for Erased {}
impl Schema for Erased {
    type Index = AnyValue;
    type Root = Self;
    type Fields<V: View> = ErasedCols<V>;
    type Names = Empty;

    fn handles<V: View>(cursor: &mut Cursor<'_>) -> ErasedCols<V> {
        let (first, len) = cursor.take_part();
        ErasedCols { first, len, view: PhantomData }
    }

    fn slots<V: View>(_: ErasedCols<V>, _: &mut Slots) {}

    fn read(row: &mut RowReader<'_>) -> Result<Self> {
        row.take_part().map(|(fields, cells)| Self { fields, cells })
    }
}

/// The handles of an [`Erased`] row, which [`col`](Self::col) finds by name.
pub struct ErasedCols<V> {
    pub(crate) first: Slot,
    pub(crate) len: u32,
    view: PhantomData<*const V>,
}
opaque_debug!(ErasedCols<V>);

impl<V> Copy for ErasedCols<V> {}
impl<V> Clone for ErasedCols<V> {
    fn clone(&self) -> Self {
        *self
    }
}
