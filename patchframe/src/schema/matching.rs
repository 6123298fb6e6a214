//! Matches the fields that one struct wants against the names of a schema, for rustc.
//!
//! A wanted field is spelt `fn(Marker) -> Type`, and several are a tuple. Error messages show these,
//! so they hold no keys and no private types.

use super::{Record, Schema, Value};
use crate::util::names::*;
use crate::util::sealed::for_tuples;
use std::marker::PhantomData;

/// In an error message: the schema has no field of that name.
#[derive(Debug)]
pub enum Absent {}

/// In an error message: the schema has two fields of that name.
#[derive(Debug)]
pub enum Ambiguous {}

/// In an error message: the fields of `S`, flattened under a prefix. They are matched as one.
#[derive(Debug)]
pub struct Prefixed<S>(PhantomData<S>);

impl<T: Value> MakeNull for Found<T> {
    type Out = Found<Option<T::Present>>;
}
impl<S> MakeNull for Found<Prefixed<S>> {
    type Out = Found<Option<Prefixed<S>>>;
}
impl<S> MakeNull for Found<Option<Prefixed<S>>> {
    type Out = Self;
}

/// A column of this type can fill a field of type `T`.
pub trait Fits<T> {}
impl<T> Fits<T> for T {}
impl<T> Fits<Option<T>> for T {}
// An `Option` field of a struct that is itself flattened under `Option`.
impl<T> Fits<Option<Option<T>>> for T {}

/// What an error message shows for a name.
pub trait Find<K> {
    type Type;
    /// What it shows once a field of that name and of type `T` is added.
    type Beside<T>;
}

/// The name is there once, with a type that fits `T`.
pub trait Holds<K, T>: Find<K> {}

impl<K> Find<K> for Missing {
    type Type = Absent;
    type Beside<T> = T;
}
impl<K> Find<K> for Twice {
    type Type = Ambiguous;
    type Beside<T> = Ambiguous;
}
impl<K, U> Find<K> for Found<U> {
    type Type = U;
    type Beside<T> = Ambiguous;
}

macro_rules! maps {
    ($([$($param:ident)*] $map:ty,)*) => {$(
        impl<K, $($param),*> Find<K> for $map where Self: Lookup<K, K, Out: Find<K>> {
            type Type = <<Self as Lookup<K, K>>::Out as Find<K>>::Type;
            type Beside<T> = <<Self as Lookup<K, K>>::Out as Find<K>>::Beside<T>;
        }
        impl<K, T, $($param),*> Holds<K, T> for $map where Self: Find<K, Type: Fits<T>> {}
    )*};
}
maps! {
    [] Empty,
    [Own U] Leaf<Own, U>,
    [A B C D] Node<A, B, C, D>,
    [L R P] Both<L, R, P>,
    [M] Nulled<M>,
}

/// The answer `A` of the added fields, over the map `L`. It asks of `L` only what a bound implies.
pub struct Over<A, L>(PhantomData<(A, L)>);

impl<L: Find<K>, K> Find<K> for Over<Missing, L> {
    type Type = L::Type;
    type Beside<T> = L::Beside<T>;
}
impl<L: Holds<K, T>, K, T> Holds<K, T> for Over<Missing, L> {}

impl<L: Find<K>, K, U> Find<K> for Over<Found<U>, L> {
    type Type = L::Beside<U>;
    type Beside<T> = Ambiguous;
}
impl<L: Holds<K, Absent>, K, U: Fits<T>, T> Holds<K, T> for Over<Found<U>, L> {}

impl<L, R: Lookup<K, K>, K> Find<K> for Added<L, R>
where
    Over<R::Out, L>: Find<K>,
{
    type Type = <Over<R::Out, L> as Find<K>>::Type;
    type Beside<T> = <Over<R::Out, L> as Find<K>>::Beside<T>;
}
impl<L, R: Lookup<K, K>, K, T> Holds<K, T> for Added<L, R> where Over<R::Out, L>: Holds<K, T> {}

/// How the fields of a struct are wanted.
pub trait Want {
    type Of<T>;
    /// The same, under `Option`.
    type Optional: Want;
}

pub enum AsDeclared {}
pub enum AsOptions {}
pub enum NotAtAll {}

impl Want for AsDeclared {
    type Of<T> = T;
    type Optional = AsOptions;
}
impl Want for AsOptions {
    type Of<T> = Option<T>;
    type Optional = Self;
}
impl Want for NotAtAll {
    type Of<T> = Absent;
    type Optional = Self;
}

#[diagnostic::on_unimplemented(
    message = "no bound says which fields `{Self}` has",
    note = "`Contains<T>` says that it has those of `T`, and `Lacks<T>` that `extend` may add them"
)]
pub trait Knows<Marker> {
    type Type;
}

#[diagnostic::do_not_recommend]
impl<S: Schema<Names: Find<M::Key>>, M: Name> Knows<M> for S {
    type Type = <S::Names as Find<M::Key>>::Type;
}

/// The schema has the field of this marker, with a type that fits `T`.
pub trait HasField<Marker, T> {}
impl<S: Schema<Names: Holds<M::Key, T>>, M: Name, T> HasField<M, T> for S {}

/// In an error message: a field's demand that `S`, in which its name has the type `Have`, can fill it.
///
/// The derive implements this through a trait for each field, whose message spells the name.
pub trait Demand<S, Have, Want> {}

/// In an error message: each field has a name of its own, also after `flatten`.
pub trait Unique {}
impl<S: Record<Wanted: AllIn<S, AsDeclared>>> Unique for S {}

/// `S` has each of these fields as `W` wants it.
pub trait AllIn<S, W> {}

impl<S: Knows<M>, M: Demand<S, S::Type, W::Of<T>>, T, W: Want> AllIn<S, W> for fn(M) -> T {}
impl<S, W: Want, Fields: AllIn<S, W::Optional>> AllIn<S, W> for Option<Fields> {}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        impl<S, W, $($t: AllIn<S, W>),*> AllIn<S, W> for ($($t,)*) {}
    };
}
for_tuples!(tuple);

/// The first wanted fields, as `(first, rest)`. After its end, `()` wants a name to be absent that
/// no field has.
pub trait List {
    /// The key of the first.
    type Key;
    /// Its type.
    type Type;
    /// The others.
    type Rest: List;
}

impl<M: Name, T, Rest: List> List for (fn(M) -> T, Rest) {
    type Key = M::Key;
    type Type = T;
    type Rest = Rest;
}

type Five<Rest> = D0<D0<D0<D0<D0<Rest>>>>>;

impl List for () {
    type Key = Five<Five<Five<Five<End>>>>;
    type Type = Absent;
    type Rest = ();
}

// Only supertraits follow from a bound, and their number is fixed. So this chain of them is what
// lets `S: Contains<Ab>` prove `S: Contains<A>`, for the first 16 fields of `Ab`.
macro_rules! holds {
    ($last:ident) => {
        pub trait $last<L, W> {}
        impl<N, L, W> $last<L, W> for N {}
    };
    ($link:ident $next:ident $($rest:ident)*) => {
        pub trait $link<L: List, W: Want>: Holds<L::Key, W::Of<L::Type>> + $next<L::Rest, W> {}
        impl<N: Holds<L::Key, W::Of<L::Type>> + $next<L::Rest, W>, L: List, W: Want> $link<L, W> for N {}
        holds!($next $($rest)*);
    };
}
holds!(H16 H15 H14 H13 H12 H11 H10 H9 H8 H7 H6 H5 H4 H3 H2 H1 H0);

// rustc reports a failed bound by the shortest way to it. These links make that the way through
// `AllIn`, whose message names the field.
macro_rules! longer {
    ($last:ident) => {};
    ($link:ident $next:ident $($rest:ident)*) => {
        pub trait $link<L: List, W: Want>: $next<L, W> {}
        impl<N: $next<L, W>, L: List, W: Want> $link<L, W> for N {}
        longer!($next $($rest)*);
    };
}
longer!(L9 L8 L7 L6 L5 L4 L3 L2 L1 H16);

#[diagnostic::on_unimplemented(
    message = "no bound says which fields this schema has",
    note = "`Contains<T>` says that it has those of `T`, and `Lacks<T>` that `extend` may add them"
)]
pub trait Implies<L: List, W: Want>: L9<L, W> {}
#[diagnostic::do_not_recommend]
impl<N: L9<(), W>, W: Want> Implies<(), W> for N {}
// Two impls, so that rustc follows neither until it has inferred the list.
#[diagnostic::do_not_recommend]
impl<N: L9<(F, Rest), W>, F, Rest, W: Want> Implies<(F, Rest), W> for N where (F, Rest): List {}
