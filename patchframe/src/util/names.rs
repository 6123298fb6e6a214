//! A type-level map from names to types.
//!
//! A name's key is a list of base-4 hash digits. Lookup is total: it answers [`Missing`],
//! [`Found`] or [`Twice`], which is what lets two maps be searched at once.

#![allow(missing_docs)]

use std::marker::PhantomData;

/// Gives a dimension or a field its key.
pub trait Name {
    type Key;
}

pub struct End;
pub struct D0<Rest>(Rest);
pub struct D1<Rest>(Rest);
pub struct D2<Rest>(Rest);
pub struct D3<Rest>(Rest);

pub struct Empty;
/// It holds a [`Name`], not the long key, since rustc copies a whole map at each step of a search.
pub struct Leaf<N, T>(PhantomData<(N, T)>);
pub struct Node<A, B, C, D>(PhantomData<(A, B, C, D)>);
/// Two maps side by side; `P` settles a name that is in both.
pub struct Both<L, R, P = Refuse>(PhantomData<(L, R, P)>);
/// Like [`Both`], where `L` may be a type parameter, of which only some names are known.
pub struct Added<L, R>(PhantomData<(L, R)>);
/// A map whose types all become `Option`.
pub struct Nulled<M>(PhantomData<M>);

pub struct Missing;
pub struct Found<T>(PhantomData<T>);
pub struct Twice;

/// `Found<T>` when the two keys are equal, otherwise `Missing`.
pub trait IfSame<Key, T> {
    type Out;
}

impl<T> IfSame<End, T> for End {
    type Out = Found<T>;
}

/// Follows `Path` down the trie, then compares the whole `Key` at the leaf.
pub trait Lookup<Path, Key> {
    type Out;
}

macro_rules! digit {
    ($digit:ident, $child:ident, [$($other:ident),*]) => {
        impl<R: IfSame<K, T>, K, T> IfSame<$digit<K>, T> for $digit<R> {
            type Out = R::Out;
        }
        $(impl<R, K, T> IfSame<$other<K>, T> for $digit<R> {
            type Out = Missing;
        })*
        impl<A, B, C, D, P, K> Lookup<$digit<P>, K> for Node<A, B, C, D> where $child: Lookup<P, K> {
            type Out = <$child as Lookup<P, K>>::Out;
        }
    };
}
digit!(D0, A, [D1, D2, D3]);
digit!(D1, B, [D0, D2, D3]);
digit!(D2, C, [D0, D1, D3]);
digit!(D3, D, [D0, D1, D2]);

impl<P, K> Lookup<P, K> for Empty {
    type Out = Missing;
}

impl<Own: Name<Key: IfSame<K, T>>, T, P, K> Lookup<P, K> for Leaf<Own, T> {
    type Out = <Own::Key as IfSame<K, T>>::Out;
}

impl<L: Lookup<P, K>, R: Lookup<P, K>, Policy, P, K> Lookup<P, K> for Both<L, R, Policy>
where
    (L::Out, R::Out): Combine<Policy>,
{
    type Out = <(L::Out, R::Out) as Combine<Policy>>::Out;
}

impl<L, R, P, K> Lookup<P, K> for Added<L, R>
where
    Both<L, R>: Lookup<P, K>,
{
    type Out = <Both<L, R> as Lookup<P, K>>::Out;
}

impl<M: Lookup<P, K, Out: MakeNull>, P, K> Lookup<P, K> for Nulled<M> {
    type Out = <M::Out as MakeNull>::Out;
}

pub trait Combine<Policy> {
    type Out;
}
impl<R, P> Combine<P> for (Missing, R) {
    type Out = R;
}
impl<R, P> Combine<P> for (Twice, R) {
    type Out = Twice;
}
impl<T, P> Combine<P> for (Found<T>, Missing) {
    type Out = Found<T>;
}
impl<T, P> Combine<P> for (Found<T>, Twice) {
    type Out = Twice;
}
impl<L, R, P: Settle<L, R>> Combine<P> for (Found<L>, Found<R>) {
    type Out = P::Out;
}

/// What a collision policy makes of a name typed `L` on one side and `R` on the other.
pub trait Settle<L, R> {
    type Out;
}

pub struct Refuse;

impl<L, R> Settle<L, R> for Refuse {
    type Out = Twice;
}

/// Turns the type that a lookup found into an `Option`.
pub trait MakeNull {
    type Out;
}
impl MakeNull for Missing {
    type Out = Missing;
}
impl MakeNull for Twice {
    type Out = Twice;
}
