//! The traits behind `#[derive(Schema)]`.

use super::cursor::{BatchReader, Cursor, RowReader, RowWriter, Slot, Slots};
use super::layout::Layout;
use super::matching::List;
use super::{Key, Value};
use crate::error::Result;
use crate::util::names::Added;
use std::marker::PhantomData;
use std::ops::Deref;

/// Seals [`Schema`].
#[doc(hidden)]
pub trait Derived {}

/// The row type of a dataset: a derived struct, a pair, a [`With`] or [`Erased`](super::Erased).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a schema",
    note = "add `#[derive(Schema)]` to the struct"
)]
pub trait Schema: Derived + Sized + Send + Sync + 'static {
    /// The type of the index field, or [`RowId`](super::RowId).
    type Index: Key;
    /// What plans over these rows point at: this schema without the fields that `extend` added.
    type Root: Schema<Index = Self::Index>;
    #[doc(hidden)]
    type Fields<V: View>: Copy;
    #[doc(hidden)]
    type Names;

    #[doc(hidden)]
    fn handles<V: View>(cursor: &mut Cursor<'_>) -> Self::Fields<V>;
    /// Lists what the handles of the fields that rustc knows stand for.
    #[doc(hidden)]
    fn slots<V: View>(fields: Self::Fields<V>, out: &mut Slots);
    #[doc(hidden)]
    fn read(row: &mut RowReader<'_>) -> Result<Self>;
}

/// A schema declared as a struct.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a struct with `#[derive(Schema)]`")]
pub trait Record: Schema<Root = Self> {
    #[doc(hidden)]
    type Batch: Send + 'static;
    /// Its fields, as another schema is asked for them.
    #[doc(hidden)]
    type Wanted;
    /// The first of those, and then `Rest`.
    #[doc(hidden)]
    type Listed<Rest: List>: List;
    /// The handles, with those of `Base` behind them.
    #[doc(hidden)]
    type Over<V: View, Base: Copy>: Copy + Deref<Target = Base>;

    #[doc(hidden)]
    fn over<V: View, Base: Copy>(fields: Self::Fields<V>, base: Base) -> Self::Over<V, Base>;
    #[doc(hidden)]
    fn own<V: View, Base: Copy>(over: Self::Over<V, Base>) -> Self::Fields<V>;
    #[doc(hidden)]
    fn describe(layout: &mut Layout);
    #[doc(hidden)]
    fn write(self, row: &mut RowWriter);
    #[doc(hidden)]
    fn stack(batch: &mut BatchReader<'_>) -> Result<Self::Batch>;
}

/// `S` with each field replaced by many values, stacked.
pub type Batch<S> = <S as Record>::Batch;

/// What stands for each field in a struct of handles.
#[doc(hidden)]
pub trait View: 'static {
    /// Whether every field is seen as an `Option`.
    const OPTIONAL: bool = false;
    type Handle<T: Value>: Copy;
    fn handle<T: Value>(slot: Slot) -> Self::Handle<T>;
    fn slot<T: Value>(handle: Self::Handle<T>) -> Slot;

    /// The slot of the labels that an index of several fields makes of `parts`.
    fn composite(_parts: &[Slot]) -> Slot {
        Slot { scope: 0, index: u32::MAX }
    }
}

/// The view of a side, or of a flattened struct, that may be missing.
#[derive(Debug)]
pub struct OrNull<V>(PhantomData<V>);

impl<V: View> View for OrNull<V> {
    const OPTIONAL: bool = true;
    type Handle<T: Value> = V::Handle<Option<T::Present>>;

    fn handle<T: Value>(slot: Slot) -> Self::Handle<T> {
        V::handle(slot)
    }

    fn slot<T: Value>(handle: Self::Handle<T>) -> Slot {
        V::slot(handle)
    }

    fn composite(parts: &[Slot]) -> Slot {
        V::composite(parts)
    }
}

/// `S` plus the fields of `T`. Closures see both sets side by side; the index is that of `S`.
#[derive(Clone, Debug, PartialEq)]
pub struct With<S, T>(pub S, pub T);

impl<S, T> Derived for With<S, T> {}
impl<S: Schema, T: Record> Schema for With<S, T> {
    type Index = S::Index;
    type Root = S::Root;
    type Fields<V: View> = T::Over<V, S::Fields<V>>;
    type Names = Added<S::Names, T::Names>;

    fn handles<V: View>(cursor: &mut Cursor<'_>) -> Self::Fields<V> {
        let base = S::handles(cursor);
        T::over(T::handles(cursor), base)
    }

    fn slots<V: View>(fields: Self::Fields<V>, out: &mut Slots) {
        S::slots(*fields, out);
        T::slots(T::own(fields), out);
    }

    fn read(row: &mut RowReader<'_>) -> Result<Self> {
        Ok(Self(S::read(row)?, T::read(row)?))
    }
}
