//! Bounds on schemas and their fields, each of which fails with one sentence.

use super::value::{ByField, InTable};
use super::{
    ArrayValue, Key, Nullability, Optional, Prefixed, Required, Schema, SliceValue, Value,
};
use crate::dims::{AnySlice, Within};
use crate::source::AnyLazy;
use crate::util::names::{Added, Both, Empty, Leaf, Node, Nulled};
use crate::util::sealed::Seal;
use std::marker::PhantomData;

/// A schema that a table file can hold: one with no field of arrays or datasets. Sealed.
#[diagnostic::on_unimplemented(
    message = "a table file cannot hold `{Self}`, which has a field of arrays or datasets",
    note = "keep paths in the table, and open them with `c.path.open_in(..)`; or `save` and `load` the dataset",
    note = "in generic code, add the bound `patchframe::schema::Tabular`"
)]
pub trait Tabular: Schema {
    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<S: Schema<Names: AllInTable>> Tabular for S {
    const SEAL: Seal = Seal(());
}

pub trait AllInTable {}
impl AllInTable for Empty {}
impl<K, T: Value<Place: InTable>> AllInTable for Leaf<K, T> {}
impl<K, S: Tabular> AllInTable for Leaf<K, Prefixed<S>> {}
impl<K, S: Tabular> AllInTable for Leaf<K, Option<Prefixed<S>>> {}
impl<A: AllInTable, B: AllInTable, C: AllInTable, D: AllInTable> AllInTable for Node<A, B, C, D> {}
impl<L: AllInTable, R: AllInTable, P> AllInTable for Both<L, R, P> {}
impl<L: AllInTable, R: AllInTable> AllInTable for Added<L, R> {}
impl<M: AllInTable> AllInTable for Nulled<M> {}

/// A schema whose index is a field, or an [`Erased`](super::Erased) one. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no index, by which its rows could be found in a file",
    note = "mark the field that identifies a row `#[patchframe(index)]`",
    note = "in generic code, add the bound `patchframe::schema::Indexed`"
)]
pub trait Indexed: Schema {
    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<S: Schema<Index: Key<Labels: ByField>>> Indexed for S {
    const SEAL: Seal = Seal(());
}

#[diagnostic::on_unimplemented(
    message = "this can be null, so the `{T}` field that depends on it must be an `Option`"
)]
pub trait NullFits<T> {}
impl<T> NullFits<T> for Required {}
impl<T> NullFits<Option<T>> for Optional {}

/// An array that slices of type `W` can cut.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `Lazy` array, so it cannot be sliced")]
pub trait CutBy<W> {}
impl<A: ArrayValue, W: SliceValue<Axes: Within<A::Dims>>> CutBy<W> for A {}
#[diagnostic::do_not_recommend]
impl<W: SliceValue> CutBy<W> for AnyLazy {}
#[diagnostic::do_not_recommend]
impl CutBy<AnySlice> for AnyLazy {}

/// An array field that a slice field of type `W` can drive.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a `Lazy` array, so it cannot be sliced")]
pub trait SlicedBy<W> {}
impl<T: Value<Present: CutBy<W::Present>>, W: Value<Null: NullFits<T>>> SlicedBy<W> for T {}

/// `CUTS` tells a derived constant whether a field of type `W` could slice one of type `T`. Where
/// the bounds of the inherent constant fail, rustc takes that of [`CannotCut`].
pub struct CanCut<W, T>(PhantomData<(W, T)>);

impl<W: Value, T: Value<Present: CutBy<W::Present>>> CanCut<W, T> {
    /// It could.
    pub const CUTS: bool = true;
    /// The slice may be null, and the array may not.
    pub const LOSES_NULLS: bool = W::Null::NULLABLE && !T::Null::NULLABLE;
}

/// The answer of [`CanCut`] for every other pair of types.
pub trait CannotCut {
    /// It could not.
    const CUTS: bool = false;
    /// So no null is lost.
    const LOSES_NULLS: bool = false;
}
impl<W, T> CannotCut for CanCut<W, T> {}
