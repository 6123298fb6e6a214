//! The built-in plain values.

use super::value::{FromField, FromPosition, present};
use super::{Column, Key, Kind, ListItem, Scalar};
use crate::array::Element;
use crate::error::{Result, error};
use crate::time::{Date, Timestamp};
use arrow_array::types::*;
use arrow_array::*;
use half::f16;
use ndarray::Array1;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// The index of a schema that declares none: the row's number when its dataset was made.
/// It survives filtering and sorting, and compares with a `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId(u64);

impl From<u64> for RowId {
    fn from(number: u64) -> Self {
        Self(number)
    }
}

impl From<RowId> for u64 {
    fn from(id: RowId) -> Self {
        id.0
    }
}

impl PartialEq<u64> for RowId {
    fn eq(&self, number: &u64) -> bool {
        self.0 == *number
    }
}

impl fmt::Display for RowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A string of bytes. A `Vec<u8>` field is a list of numbers instead.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bytes(Vec<u8>);

impl<T: Into<Vec<u8>>> From<T> for Bytes {
    fn from(bytes: T) -> Self {
        Self(bytes.into())
    }
}

impl std::ops::Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

/// Implements a scalar that Arrow holds in `$array`, given the conversions in and out.
macro_rules! scalar {
    ($ty:ty => $batch:ty, $kind:expr, $array:ty, $store:expr, $restore:expr $(, $finish:ident)?) => {
        present!([] $ty => $batch {
            fn kind() -> Kind {
                $kind
            }

            fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
                let store: fn(Self) -> Result<_> = $store;
                let stored = values.enumerate().map(|(row, value)| {
                    value.map(store).transpose().map_err(|error| error.at_position(row))
                });
                let array = stored.collect::<Result<$array>>()?$(.$finish("UTC"))?;
                Ok(Column::plain($kind, Arc::new(array)))
            }

            fn read(column: &Column, row: usize) -> Result<Self> {
                let restore: fn(_) -> Result<Self> = $restore;
                restore(column.downcast::<$array>()?.value(row))
            }
        });
        impl Scalar for $ty {}
        impl ListItem for $ty {}
    };
}

fn all_numbers<T: ArrowPrimitiveType>(column: &Column) -> Result<Array1<T::Native>> {
    Ok(column.downcast::<PrimitiveArray<T>>()?.values().to_vec().into())
}

macro_rules! numbers {
    ($($ty:ty: $arrow:ty,)*) => {$(
        present!(AnyTable [] $ty => Array1<Self> {
            fn kind() -> Kind {
                Kind::Number(<$ty>::DTYPE)
            }

            fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
                Ok(Column::plain(Self::kind(), Arc::new(values.collect::<PrimitiveArray<$arrow>>())))
            }

            fn read(column: &Column, row: usize) -> Result<Self> {
                Ok(column.downcast::<PrimitiveArray<$arrow>>()?.value(row))
            }
        } all_numbers::<$arrow>);
        impl Scalar for $ty {}
        impl ListItem for $ty {}
    )*};
}
numbers! {
    i8: Int8Type, i16: Int16Type, i32: Int32Type, i64: Int64Type,
    u8: UInt8Type, u16: UInt16Type, u32: UInt32Type, u64: UInt64Type,
    f16: Float16Type, f32: Float32Type, f64: Float64Type,
}

scalar!(bool => Array1<Self>, Kind::Bool, BooleanArray, Ok, Ok);
scalar!(RowId => Vec<Self>, u64::kind(), UInt64Array, |id| Ok(id.0), |number| Ok(Self(number)));
scalar!(String => Vec<Self>, Kind::Text, StringViewArray, Ok, |text: &str| Ok(text.into()));
scalar!(Bytes => Vec<Self>, Kind::Bytes, BinaryViewArray, |b| Ok(b.0), |b: &[u8]| Ok(b.into()));
scalar!(
    PathBuf => Vec<Self>, Kind::Text, StringViewArray,
    |path| {
        let text = path.into_os_string().into_string();
        text.map_err(|path| error!(Unsupported, "the path {path:?} is not valid Unicode"))
    },
    |text: &str| Ok(text.into())
);
scalar!(
    Date => Vec<Self>, Kind::Date, Date32Array,
    |date| Ok(date.unix_days()),
    |days| Ok(Self::from_unix_days(days))
);
scalar!(
    Timestamp => Vec<Self>, Kind::Timestamp, TimestampNanosecondArray,
    |at| Ok(at.unix_nanos()),
    |nanos| Ok(Self::from_unix_nanos(nanos)),
    with_timezone
);
scalar!(
    Duration => Vec<Self>, Kind::Duration, DurationNanosecondArray,
    |span| i64::try_from(span.as_nanos()).map_err(|_| error!(Overflow, "{span:?} passes 292 years")),
    |nanos: i64| {
        let span = u64::try_from(nanos).map(Self::from_nanos);
        span.map_err(|_| error!(Overflow, "a `Duration` cannot be negative, but is {nanos} ns"))
    }
);

macro_rules! keys {
    ($($ty:ty),*) => { $(impl Key for $ty { type Labels = FromField; })* };
}
keys!(i8, i16, i32, i64, u8, u16, u32, u64, bool);
keys!(String, PathBuf, Bytes, Date, Timestamp, Duration);

impl Key for RowId {
    type Labels = FromPosition;
}
