//! Users' own types as fields.

use super::value::{Storable, load_all};
use super::{Column, Key, Kind, ListItem, Present, Required, Scalar, Value};
use crate::batch::Stacker;
use crate::error::{Error, Result, error};
use arrow_array::UInt32Array;
use ndarray::Array1;

/// Stores one of your types as a built-in one. Derive `Value`, or implement this by hand.
///
/// Comparing, sorting and batching all act on the stored form.
///
/// ```
/// use patchframe::prelude::*;
/// use patchframe::schema::CustomValue;
///
/// struct Percent(u8);
///
/// impl CustomValue for Percent {
///     type Stored = u8;
///     fn store(self) -> u8 { self.0 }
///     fn restore(stored: u8) -> Result<Self> {
///         if stored > 100 { Err(patchframe::Error::other("above 100")) } else { Ok(Self(stored)) }
///     }
/// }
///
/// #[derive(Schema)]
/// struct Scene { cloud: Percent }
///
/// assert_eq!(Dataset::from_rows([Scene { cloud: Percent(40) }])?.row(0)?.cloud.0, 40);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub trait CustomValue: Sized + Send + Sync + 'static {
    /// The form kept in the column.
    type Stored: Scalar;
    /// For a derived enum, its labels in order.
    #[doc(hidden)]
    const LABELS: &'static [&'static str] = &[];
    /// Converts on the way in.
    fn store(self) -> Self::Stored;
    /// Converts on the way out, and validates values read from files.
    ///
    /// # Errors
    /// If `stored` is not a valid value.
    fn restore(stored: Self::Stored) -> Result<Self>;
}

#[diagnostic::do_not_recommend]
impl<T: CustomValue> Storable for T {}
#[diagnostic::do_not_recommend]
impl<T: CustomValue> Present for T {}
#[diagnostic::do_not_recommend]
impl<T: CustomValue> Scalar for T {}
#[diagnostic::do_not_recommend]
impl<T: CustomValue<Stored: Key>> Key for T {}
#[diagnostic::do_not_recommend]
impl<T: CustomValue<Stored: ListItem>> ListItem for T {}

#[diagnostic::do_not_recommend]
impl<T: CustomValue> Value for T {
    type Present = T;
    type Null = Required;
    type Loaded = T;
    type Batch = <T::Stored as Value>::Batch;

    fn kind() -> Kind {
        match T::LABELS {
            [] => T::Stored::kind(),
            labels => Kind::Category(labels.iter().map(|&label| label.to_owned()).collect()),
        }
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        let column = T::Stored::collect(values.map(|value| value.map(T::store)))?;
        Ok(if T::LABELS.is_empty() { column } else { Column { kind: Self::kind(), ..column } })
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        T::restore(T::Stored::read(column, row)?)
    }

    fn load(column: &Column, row: usize) -> Result<Self> {
        Self::read(column, row)
    }

    fn stack(column: &Column, stacker: &mut Stacker) -> Result<Self::Batch> {
        T::Stored::stack(column, stacker)
    }

    fn validate(column: &Column) -> Result {
        load_all::<Option<Self>, Vec<_>>(column).map(drop)
    }
}

/// A variant's position in its enum. It batches as a class number.
#[doc(hidden)]
pub struct Category(pub u32);

impl Category {
    pub fn unknown(self) -> Error {
        error!(SchemaMismatch, "the enum has no variant number {}", self.0)
    }
}

impl Storable for Category {}
impl Present for Category {}
impl Scalar for Category {}
impl Key for Category {}
impl ListItem for Category {}
impl Value for Category {
    type Present = Self;
    type Null = Required;
    type Loaded = Self;
    type Batch = Array1<i64>;

    fn kind() -> Kind {
        u32::kind()
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        u32::collect(values.map(|value| value.map(|value| value.0)))
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        u32::read(column, row).map(Self)
    }

    fn load(column: &Column, row: usize) -> Result<Self> {
        Self::read(column, row)
    }

    fn stack(column: &Column, _: &mut Stacker) -> Result<Array1<i64>> {
        Ok(column.downcast::<UInt32Array>()?.values().iter().map(|&code| code.into()).collect())
    }
}
