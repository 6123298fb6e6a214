//! A value whose type is known only at run time.

use super::value::{FromField, present};
use super::{Column, Key, Kind, RowId, Scalar, Value};
use crate::error::{Result, ensure};
use crate::time::{Date, Timestamp};
use std::fmt;

/// One value of any type: a cell or an index value of an erased dataset.
///
/// As `c.col::<AnyValue>(name)` it lets a verb sort, group or join by a column of any type.
///
/// ```
/// use patchframe::schema::AnyValue;
///
/// let value = AnyValue::from(7_i64);
/// assert_eq!((value.get::<i64>()?, value.to_string()), (7, "7".into()));
/// assert!(value.get::<String>().is_err());
/// # Ok::<(), patchframe::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct AnyValue(pub(crate) Column);

impl AnyValue {
    /// The value, typed.
    ///
    /// # Errors
    /// If it is not a `T`.
    pub fn get<T: Value>(&self) -> Result<T> {
        let (wanted, found) = (T::kind(), &self.0.kind);
        ensure!(wanted.accepts(found), SchemaMismatch, "expected `{wanted}`, found `{found}`");
        if let (Kind::Array(Some(declared)), Some(cell)) = (&wanted, self.0.cell(0))
            && cell.item.opened().is_some()
        {
            cell.check(declared.dtype, &declared.dims)?;
        }
        self.0.get(0)
    }
}

macro_rules! conversions {
    ($($ty:ty),*) => {$(
        impl From<$ty> for AnyValue {
            fn from(value: $ty) -> Self {
                Self(Column::of([value]).expect("every value of this type can be stored"))
            }
        }
    )*};
}
conversions!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, String, Date, Timestamp, RowId);

impl From<&str> for AnyValue {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl fmt::Display for AnyValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.text(0))
    }
}

impl fmt::Debug for AnyValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

present!([] AnyValue => Vec<Self> {
    fn kind() -> Kind {
        Kind::Any
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        let cells = values.map(|value| value.map_or_else(|| Column::nulls(&Kind::Any, 1), |v| v.0));
        let cells: Vec<_> = [Column::nulls(&Kind::Any, 0)].into_iter().chain(cells).collect();
        Column::concat(&cells.iter().collect::<Vec<_>>())
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        column.take_range(row..row + 1).map(Self)
    }
});
impl Scalar for AnyValue {}
impl Key for AnyValue {
    type Labels = FromField;
}
