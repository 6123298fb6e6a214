//! What a cell can hold, and how nulls show in types.

use super::{Column, Kind};
use crate::batch::Stacker;
use crate::error::Result;
use crate::util::sealed::Sealed;

/// Seals [`Value`].
pub trait Storable {}

/// Where a value can be written: in any table, or only in a saved dataset.
pub enum AnyTable {}
pub enum SavedOnly {}
pub trait InTable {}
impl InTable for AnyTable {}

/// Where the labels of an index come from.
pub enum FromField {}
pub enum FromPosition {}
pub trait ByField {}
impl ByField for FromField {}

/// A type that can be a field. `Option<T>` is the only way to be null.
///
/// It is implemented for numbers, `bool`, `String`, `PathBuf`, [`Bytes`](super::Bytes),
/// [`Date`](crate::Date), [`Timestamp`](crate::Timestamp), `SystemTime`, `Duration`, `Vec`s and
/// arrays of those, [`Ref`](super::Ref), [`Slice`](crate::Slice) and [`Lazy`](crate::Lazy). The cargo
/// features `chrono`, `jiff` and `uuid` add those crates' types. For a type of your own, derive
/// `Value` or implement [`CustomValue`](super::CustomValue).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be stored in a column",
    note = "derive `Value` on an enum, a newtype or a struct to nest, or mark the field `#[patchframe(flatten)]` or `#[patchframe(skip)]`",
    note = "for `usize`, use `u64`; the cargo features `chrono`, `jiff` and `uuid` add those crates' types"
)]
pub trait Value: Storable + Sized + Send + Sync + 'static {
    /// This type without its `Option`.
    type Present: Present;
    /// Whether this type is an `Option`.
    type Null: Nullability;
    /// One cell, with any array read into memory.
    type Loaded: Send + 'static;
    /// Many cells, stacked for training.
    type Batch: Send + 'static;
    #[doc(hidden)]
    type Place;
    /// Whether its text, or that of its items, is a UUID, which files spell in several ways.
    #[doc(hidden)]
    const IS_UUID: bool = false;

    #[doc(hidden)]
    fn kind() -> Kind;
    #[doc(hidden)]
    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column>;
    /// The cell is not null, unless this is an `Option`.
    #[doc(hidden)]
    fn read(column: &Column, row: usize) -> Result<Self>;
    #[doc(hidden)]
    fn load(column: &Column, row: usize) -> Result<Self::Loaded>;
    /// No cell is null, unless this is an `Option`.
    #[doc(hidden)]
    fn stack(column: &Column, stacker: &mut Stacker) -> Result<Self::Batch>;
    /// Like `load`, for a cell of a batch that is a list.
    #[doc(hidden)]
    fn load_listed(column: &Column, row: usize, _: &mut Stacker) -> Result<Self::Loaded> {
        Self::load(column, row)
    }
    /// Refuses a column of the right kind, read from a file, that holds what this type cannot.
    #[doc(hidden)]
    fn validate(_column: &Column) -> Result {
        Ok(())
    }
}

/// A value that is never null.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a non-null column value")]
pub trait Present: Value<Present = Self, Null = Required> {}

/// Type-level "may be null": [`Required`] or [`Optional`]. Sealed.
pub trait Nullability: Sealed + 'static {
    /// Whether this is [`Optional`].
    const NULLABLE: bool;
    /// `T` or `Option<T>`.
    type Of<T: Present>: Value<Present = T>;
    /// Null when either is.
    type Or<N: Nullability>: Nullability;
    /// Null only when both are.
    type And<N: Nullability>: Nullability;
}

/// Never null.
#[derive(Debug)]
pub enum Required {}
/// May be null.
#[derive(Debug)]
pub enum Optional {}

impl Sealed for Required {}
impl Nullability for Required {
    const NULLABLE: bool = false;
    type Of<T: Present> = T;
    type Or<N: Nullability> = N;
    type And<N: Nullability> = Required;
}

impl Sealed for Optional {}
impl Nullability for Optional {
    const NULLABLE: bool = true;
    type Of<T: Present> = Option<T>;
    type Or<N: Nullability> = Optional;
    type And<N: Nullability> = N;
}

/// `U`, made an `Option` when `T` is one.
pub type Like<T, U> = <<T as Value>::Null as Nullability>::Of<U>;
/// `U`, made an `Option` when `T` is one or `N` is [`Optional`].
pub type Propagate<T, N, U> = <<<T as Value>::Null as Nullability>::Or<N> as Nullability>::Of<U>;
/// `U`, made an `Option` only when `T` is one and `N` is [`Optional`].
pub type Filled<T, N, U> = <<<T as Value>::Null as Nullability>::And<N> as Nullability>::Of<U>;

impl<T> Sealed for Option<T> {}
impl<T> Storable for Option<T> {}
impl<T: Present> Value for Option<T> {
    type Present = T;
    type Null = Optional;
    type Loaded = Option<T::Loaded>;
    type Batch = Vec<Option<T::Loaded>>;
    type Place = T::Place;
    const IS_UUID: bool = T::IS_UUID;

    fn kind() -> Kind {
        T::kind()
    }

    fn collect(values: impl Iterator<Item = Option<Self>>) -> Result<Column> {
        T::collect(values.map(Option::flatten))
    }

    fn read(column: &Column, row: usize) -> Result<Self> {
        (!column.is_null(row)).then(|| T::read(column, row)).transpose()
    }

    fn load(column: &Column, row: usize) -> Result<Self::Loaded> {
        (!column.is_null(row)).then(|| T::load(column, row)).transpose()
    }

    fn stack(column: &Column, stacker: &mut Stacker) -> Result<Self::Batch> {
        for_each_row(column, |row| {
            (!column.is_null(row)).then(|| T::load_listed(column, row, stacker)).transpose()
        })
    }

    fn validate(column: &Column) -> Result {
        T::validate(column)
    }
}

pub fn load_all<T: Value, All: FromIterator<T::Loaded>>(column: &Column) -> Result<All> {
    for_each_row(column, |row| T::load(column, row))
}

/// What `load` gives for each row. An error gives its row's position.
pub fn for_each_row<T, All: FromIterator<T>>(
    column: &Column,
    mut load: impl FnMut(usize) -> Result<T>,
) -> Result<All> {
    (0..column.len()).map(|row| load(row).map_err(|error| error.at_position(row))).collect()
}

/// A plain value: it can be compared, sorted and written as a literal.
#[diagnostic::on_unimplemented(message = "`{Self}` values cannot be compared or sorted")]
pub trait Scalar: Present {}

/// A value with exact equality, fit to identify a row or a group.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be an index or a key",
    note = "use an integer, a string, a timestamp, a category or a newtype of one; an index is never null"
)]
pub trait Key: Scalar {
    #[doc(hidden)]
    type Labels;
}

/// What a `Vec` field can hold: plain values, nested structs and further lists.
#[diagnostic::on_unimplemented(
    message = "a list cannot hold `{Self}`",
    note = "give each slice, array or reference a row of its own"
)]
pub trait ListItem: Present<Place = AnyTable> {}

/// Implements [`Value`] for a built-in type that is never null and is loaded as it is read.
macro_rules! present {
    ([$($generics:tt)*] $ty:ty => $batch:ty { $($methods:tt)* }) => {
        present!(AnyTable [$($generics)*] $ty => $batch { $($methods)* });
    };
    ($place:ident [$($generics:tt)*] $ty:ty => $batch:ty { $($methods:tt)* }) => {
        present!($place [$($generics)*] $ty => $batch { $($methods)* } $crate::schema::internal::load_all::<Self, _>);
    };
    ($place:ident [$($generics:tt)*] $ty:ty => $batch:ty { $($methods:tt)* } $stack:expr) => {
        impl<$($generics)*> $crate::schema::internal::Storable for $ty {}
        impl<$($generics)*> $crate::schema::Present for $ty {}
        impl<$($generics)*> $crate::schema::Value for $ty {
            type Present = Self;
            type Null = $crate::schema::Required;
            type Loaded = Self;
            type Batch = $batch;
            type Place = $crate::schema::internal::$place;

            $($methods)*

            fn load(column: &$crate::schema::Column, row: usize) -> $crate::Result<Self> {
                Self::read(column, row)
            }

            fn stack(
                column: &$crate::schema::Column,
                _: &mut $crate::schema::internal::Stacker,
            ) -> $crate::Result<$batch> {
                $stack(column)
            }
        }
    };
}
pub(crate) use present;
