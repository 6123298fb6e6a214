//! Users' own types as fields.

use super::category::Variants;
use super::value::{AnyTable, FromField, InTable, Storable, load_all};
use super::{Column, Key, Kind, ListItem, Present, Required, Scalar, Value};
use crate::batch::Stacker;
use crate::error::Result;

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
    /// The form kept in the column: any value but an array or a dataset.
    type Stored: Present<Place: InTable>;
    #[doc(hidden)]
    const VARIANTS: Option<Variants> = None;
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
impl<T: CustomValue<Stored: Scalar>> Scalar for T {}
#[diagnostic::do_not_recommend]
impl<T: CustomValue<Stored: Key>> Key for T {
    type Labels = FromField;
}
#[diagnostic::do_not_recommend]
impl<T: CustomValue<Stored: ListItem>> ListItem for T {}

#[diagnostic::do_not_recommend]
impl<T: CustomValue> Value for T {
    type Present = T;
    type Null = Required;
    type Loaded = T;
    type Batch = <T::Stored as Value>::Batch;
    type Place = AnyTable;
    const IS_UUID: bool = T::Stored::IS_UUID;

    fn kind() -> Kind {
        T::VARIANTS.as_ref().map_or_else(T::Stored::kind, |all| Kind::Category(all.into()))
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        let column = T::Stored::collect(values.map(|value| value.map(T::store)))?;
        Ok(if T::VARIANTS.is_none() { column } else { Column { kind: Self::kind(), ..column } })
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        T::restore(T::Stored::read(column, row)?)
    }

    fn load(column: &Column, row: usize) -> Result<Self> {
        Self::read(column, row)
    }

    fn stack(column: &Column, stacker: &mut Stacker) -> Result<Self::Batch> {
        // The class numbers are this enum's, whatever they were when the column was saved.
        let own = T::VARIANTS.map(|_| Column { kind: Self::kind(), ..column.clone() });
        T::Stored::stack(own.as_ref().unwrap_or(column), stacker)
    }

    fn validate(column: &Column) -> Result {
        load_all::<Option<Self>, Vec<_>>(column).map(drop)
    }
}
