//! Turns lookups of names into bounds that fail with one sentence.

use super::{ArrayValue, Optional, Required, Schema, SliceValue, Value};
use crate::dims::{AnySlice, Within};
use crate::source::AnyLazy;
use crate::util::names::{Both, Empty, Found, Leaf, Lookup, Missing, Node, Twice};
use std::marker::PhantomData;

/// In an error message: the schema has no field of that name.
#[derive(Debug)]
pub enum Absent {}

/// In an error message: the schema has two fields of that name.
#[derive(Debug)]
pub enum Ambiguous {}

/// The type that an error message shows for a lookup's answer.
pub trait Answer {
    type Type;
}
impl Answer for Missing {
    type Type = Absent;
}
impl Answer for Twice {
    type Type = Ambiguous;
}
impl<T> Answer for Found<T> {
    type Type = T;
}

/// A column of this type can fill a field of type `T`.
pub trait Fits<T> {}
impl<T> Fits<T> for T {}
impl<T> Fits<Option<T>> for T {}

/// Implemented by each field's marker when `Have: Fits<Want>`. It goes through a trait derived
/// for that field, whose error message spells the field's name.
pub trait Demand<S, Have, Want> {}

type TypeIn<S, K> = <<<S as Schema>::Names as Lookup<K, K>>::Out as Answer>::Type;

/// Every name in this map is in `S`, once, with a fitting type.
pub trait AllIn<S> {}

impl<S: Schema, K, T, Marker> AllIn<S> for Leaf<K, T, Marker>
where
    S::Names: Lookup<K, K, Out: Answer>,
    Marker: Demand<S, TypeIn<S, K>, T>,
{
}

/// No name in this map is in `S`.
pub trait NoneIn<S> {}

impl<S: Schema, K, T, Marker> NoneIn<S> for Leaf<K, T, Marker>
where
    S::Names: Lookup<K, K, Out: Answer>,
    Marker: Demand<S, TypeIn<S, K>, Absent>,
{
}

macro_rules! walk {
    ($($check:ident),*) => {$(
        impl<S> $check<S> for Empty {}
        impl<S, L: $check<S>, R: $check<S>> $check<S> for Both<L, R> {}
        impl<S, A, B, C, D> $check<S> for Node<A, B, C, D>
        where A: $check<S>, B: $check<S>, C: $check<S>, D: $check<S> {}
    )*};
}
walk!(AllIn, NoneIn);

/// Compiles only if no name reaches `S` twice through `flatten`.
pub fn names_are_unique<S: Schema<Names: AllIn<S>>>() {}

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
}

/// The answer of [`CanCut`] for every other pair of types.
pub trait CannotCut {
    /// It could not.
    const CUTS: bool = false;
}
impl<W, T> CannotCut for CanCut<W, T> {}
