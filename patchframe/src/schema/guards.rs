//! How derived code reports a bad field type once.
//!
//! A constant checks the type, and all other code reaches the type through that constant. If the
//! check fails, rustc takes the type for an error that it has reported, and says no more of it.

use super::value::InTable;
use super::{ListItem, Present, Value};

/// A public stand-in for a field's type, which may be private.
pub trait StandIn {
    /// That type.
    type For;
}

// Derived code names this with a length that is an error.
impl StandIn for [(); 0] {
    type For = ();
}

/// `T`, in a way that mentions the parameters of `S`, which only a skipped field may use.
pub type Mentioning<T, S> = <(T, fn() -> S) as StandIn>::For;

impl<T, S> StandIn for (T, fn() -> S) {
    type For = T;
}

/// Gives derived code an expression that it can place on the field's type.
pub fn same<T>(value: T) -> T {
    value
}

/// What a nested struct can hold.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a member of a nested struct",
    note = "a member is a plain value, a list, or another struct with `#[derive(Value)]`; for `usize`, use `u64`",
    note = "give each slice, array or reference a field of the row"
)]
pub trait Member: Value<Present: ListItem> {}
#[diagnostic::do_not_recommend]
impl<T: Value<Present: ListItem>> Member for T {}

/// What a newtype can wrap.
#[diagnostic::on_unimplemented(
    message = "a newtype in a column cannot wrap `{Self}`",
    note = "wrap a number, text, a list or another such value; for `usize`, use `u64`",
    note = "put an `Option` outside the newtype"
)]
pub trait Wrappable: Present<Place: InTable> {}
#[diagnostic::do_not_recommend]
impl<T: Present<Place: InTable>> Wrappable for T {}

/// A field that can have a default.
#[diagnostic::on_unimplemented(
    message = "`default` stands in for a column of a table, which cannot hold `{Self}`"
)]
pub trait Defaultable: Value {}
#[diagnostic::do_not_recommend]
impl<T: Value<Place: InTable>> Defaultable for T {}

/// The number in a dimension.
#[diagnostic::on_unimplemented(
    message = "a dimension counts samples in an `i64`, not in `{Self}`",
    note = "for a unit such as metres, implement `Coordinate`"
)]
pub trait SampleCount {
    /// From a position.
    fn new(position: i64) -> Self;
    /// To a position.
    fn get(self) -> i64;
}

#[diagnostic::do_not_recommend]
impl SampleCount for i64 {
    fn new(position: i64) -> Self {
        position
    }

    fn get(self) -> i64 {
        self
    }
}
