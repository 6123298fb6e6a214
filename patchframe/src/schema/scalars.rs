//! The built-in plain values, and lists of them.

use super::value::present;
use super::{Column, Key, Kind, ListItem, Nullability, Number, Scalar, Value};
use crate::array::Element;
use crate::error::{Result, error};
use crate::time::{Date, Timestamp};
use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::Field;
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

macro_rules! numbers {
    ($($ty:ty: $array:ty, $sum:ty, $float:ty;)*) => {$(
        scalar!($ty => Array1<Self>, Kind::Number(<$ty>::DTYPE), $array, Ok, Ok);
        impl Number for $ty {
            type Sum = $sum;
            type Float = $float;

            fn nearest_f64(self) -> f64 {
                num_traits::AsPrimitive::as_(self)
            }
        }
    )*};
}
numbers! {
    i8: Int8Array, i64, f64;
    i16: Int16Array, i64, f64;
    i32: Int32Array, i64, f64;
    i64: Int64Array, i64, f64;
    u8: UInt8Array, u64, f64;
    u16: UInt16Array, u64, f64;
    u32: UInt32Array, u64, f64;
    u64: UInt64Array, u64, f64;
    f16: Float16Array, f64, f64;
    f32: Float32Array, f32, f32;
    f64: Float64Array, f64, f64;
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
    ($($ty:ty),*) => { $(impl Key for $ty {})* };
}
keys!(i8, i16, i32, i64, u8, u16, u32, u64, bool, RowId);
keys!(String, PathBuf, Bytes, Date, Timestamp, Duration);

present!([T: Value<Present: ListItem>] Vec<T> => Vec<Self> {
    fn kind() -> Kind {
        Kind::List { item: Box::new(T::kind()), nullable: T::Null::NULLABLE }
    }

    fn collect(lists: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        let lists: Vec<_> = lists.collect();
        let offsets = OffsetBuffer::from_lengths(lists.iter().map(|l| l.as_ref().map_or(0, Vec::len)));
        let validity: NullBuffer = lists.iter().map(Option::is_some).collect();
        let items = Column::of(lists.into_iter().flatten().flatten().collect::<Vec<T>>())?;
        let field = Arc::new(Field::new_list_field(items.kind.data_type(), true));
        let array = LargeListArray::try_new(field, offsets, items.array()?.clone(), Some(validity))?;
        Ok(Column::plain(Self::kind(), Arc::new(array)))
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        let items = Column::plain(T::kind(), column.downcast::<LargeListArray>()?.value(row));
        (0..items.len()).map(|at| items.get(at)).collect()
    }

    fn validate(column: &Column) -> Result {
        super::value::load_all::<Option<Self>, Vec<_>>(column).map(drop)
    }
});
impl<T: Value<Present: ListItem>> ListItem for Vec<T> {}
