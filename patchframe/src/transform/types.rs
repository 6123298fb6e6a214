//! How rustc follows an array's element and dimensions through a step.

use crate::array::Element;
use crate::dims::{Dimension, Dims, Frequency, Time};
use crate::error::{Result, ensure};
use crate::expr::LazyValue;
use crate::schema::{ArrayValue, Kind};
use crate::source::{AnyLazy, ArrayInfo, Classes, Lazy};
use crate::util::sealed::Seal;
use crate::util::sealed::{Decoy, Never};
use half::f16;

/// A [`Lazy`], a [`Classes`] or an [`AnyLazy`], with the types that steps make of it. Sealed.
///
/// Each of them is `AnyLazy` for an `AnyLazy`.
pub trait LazyArray: LazyValue {
    /// With elements of type `U`, still classes if it held those.
    type Of<U: Element>: LazyArray;
    /// A `Lazy` with elements of type `U`.
    type Plain<U: Element>: LazyArray;
    /// With the dimensions `E`.
    type Along<E: Dims>: LazyArray;
    /// As classes.
    type AsClasses: LazyArray;

    #[doc(hidden)]
    fn cell(&self) -> AnyLazy;
    #[doc(hidden)]
    fn of_cell(cell: AnyLazy) -> Self;
}

macro_rules! typed {
    ($($array:ident: $of_lazy:expr;)*) => {$(
        impl<T: Element, D: Dims> LazyArray for $array<T, D> {
            type Of<U: Element> = $array<U, D>;
            type Plain<U: Element> = Lazy<U, D>;
            type Along<E: Dims> = $array<T, E>;
            type AsClasses = Classes<T, D>;

            fn cell(&self) -> AnyLazy {
                self.erase()
            }

            fn of_cell(cell: AnyLazy) -> Self {
                let of_lazy: fn(Lazy<T, D>) -> Self = $of_lazy;
                of_lazy(Lazy::assume(cell))
            }
        }

        impl<T: Element, D: Dims> StepInput for $array<T, D> {
            fn check(inputs: &[ArrayInfo]) -> Result {
                check_one::<Self>(inputs)
            }
        }

        impl<T: Element, D: Dims, Given, In> Gives<Given, In> for $array<T, D> {
            type Out = Self;
        }
    )*};
}
typed! {
    Lazy: |lazy| lazy;
    Classes: |lazy| lazy.classes();
}

impl LazyArray for AnyLazy {
    type Of<U: Element> = Self;
    type Plain<U: Element> = Self;
    type Along<E: Dims> = Self;
    type AsClasses = Self;

    fn cell(&self) -> AnyLazy {
        self.clone()
    }

    fn of_cell(cell: AnyLazy) -> Self {
        cell
    }
}

/// What a [`Transform`](super::Transform) takes: an array, a `Vec` of arrays, or a tuple of an
/// array and one or two more arrays or numbers. Sealed.
#[diagnostic::on_unimplemented(message = "a step cannot take `{Self}`")]
pub trait StepInput: crate::util::sealed::Sealed {
    #[doc(hidden)]
    fn check(inputs: &[ArrayInfo]) -> Result;
}

fn check_count(inputs: &[ArrayInfo], count: usize) -> Result {
    ensure!(
        inputs.len() == count,
        InvalidArgument,
        "it takes {count} inputs, not {}",
        inputs.len()
    );
    Ok(())
}

fn check_one<A: LazyArray>(inputs: &[ArrayInfo]) -> Result {
    check_count(inputs, 1)?;
    match A::kind() {
        Kind::Array(Some(declared)) => inputs[0].check_declared(declared.dtype, &declared.dims),
        _ => Ok(()),
    }
}

impl crate::util::sealed::Sealed for AnyLazy {}
impl StepInput for AnyLazy {
    fn check(inputs: &[ArrayInfo]) -> Result {
        check_count(inputs, 1)
    }
}

impl<T: Element> StepInput for T {
    fn check(inputs: &[ArrayInfo]) -> Result {
        check_count(inputs, 1).and_then(|()| inputs[0].check_declared(T::DTYPE, &[]))
    }
}

impl<A: LazyArray> crate::util::sealed::Sealed for Vec<A> {}
impl<A: LazyArray + StepInput> StepInput for Vec<A> {
    fn check(inputs: &[ArrayInfo]) -> Result {
        check_count(inputs, inputs.len().max(1))?;
        inputs.chunks(1).try_for_each(A::check)
    }
}

impl<A: LazyArray + StepInput, B: StepInput> StepInput for (A, B) {
    fn check(inputs: &[ArrayInfo]) -> Result {
        check_count(inputs, 2)?;
        A::check(&inputs[..1]).and(B::check(&inputs[1..]))
    }
}

impl<A: LazyArray + StepInput, B: StepInput, C: StepInput> StepInput for (A, B, C) {
    fn check(inputs: &[ArrayInfo]) -> Result {
        check_count(inputs, 3)?;
        <(A, B)>::check(&inputs[..2]).and(C::check(&inputs[2..]))
    }
}

/// The type that a step from `In` to `Self` gives for an array of type `Given`. Sealed.
pub trait Gives<Given, In>: LazyArray {
    /// `Self`, unless that is `AnyLazy`: then the type given.
    type Out: LazyArray;
}

impl<Given: LazyArray, In> Gives<Given, In> for AnyLazy {
    type Out = Given;
}

/// An array that a step which takes `In` can be given.
#[diagnostic::on_unimplemented(message = "the step takes `{In}`, and this array is `{Self}`")]
pub trait Suits<In> {}
#[diagnostic::do_not_recommend]
impl<A: LazyArray> Suits<AnyLazy> for A {}
#[diagnostic::do_not_recommend]
impl<T: Element, D: Dims> Suits<Self> for Lazy<T, D> {}
#[diagnostic::do_not_recommend]
impl<T: Element, D: Dims> Suits<Self> for Classes<T, D> {}
#[diagnostic::do_not_recommend]
impl<T: Element, D: Dims> Suits<Lazy<T, D>> for AnyLazy {}
#[diagnostic::do_not_recommend]
impl<T: Element, D: Dims> Suits<Classes<T, D>> for AnyLazy {}

/// An element that is not complex. Sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a real number")]
pub trait Real: Element {
    /// What a quotient, a root or a mean is: `f32` if that holds every value, or else `f64`.
    type Float: Real;
    /// What a model takes: `f16` stays, and the others become `f32`.
    type Single: Real;
}

macro_rules! reals {
    ($($($ty:ty),* => $float:ty, $single:ty;)*) => {$($(
        impl Real for $ty {
            type Float = $float;
            type Single = $single;
        }
    )*)*};
}
reals! {
    bool, u8, i8, u16, i16, f32 => f32, f32;
    u32, i32, u64, i64, f64 => f64, f32;
    f16 => f32, f16;
}

/// An array of real numbers that are not declared to be classes. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not hold real quantities",
    note = "classes are never normalised, blurred or computed with; `remap` changes their numbers"
)]
pub trait Quantities: LazyArray {
    /// With elements of its [`Real::Float`].
    type Float: Quantities;
    /// With elements of its [`Real::Single`].
    type Single: Quantities;
}

impl<T: Real, D: Dims> Quantities for Lazy<T, D> {
    type Float = Lazy<T::Float, D>;
    type Single = Lazy<T::Single, D>;
}

impl Quantities for AnyLazy {
    type Float = Self;
    type Single = Self;
}

/// An element that can be converted to `U`: any real number to a float, which rounds to the
/// nearest, or an integer to one that holds all its values. Sealed.
#[diagnostic::on_unimplemented(
    message = "an array of `{Self}` cannot be converted to `{U}`",
    note = "convert to a float or to an integer that holds every value, or round with `quantize`"
)]
pub trait ConvertsTo<U>: Element {
    #[doc(hidden)]
    const SEAL: Seal;
}

macro_rules! conversions {
    ($($to:ty: $($from:ty),*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl ConvertsTo<$to> for $from {
            const SEAL: Seal = Seal(());
        }
    )*)*};
}
conversions! {
    f16: bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64;
    f32: bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64;
    f64: bool, i8, i16, i32, i64, u8, u16, u32, u64, f16, f32, f64;
    u8: bool, u8;
    u16: bool, u8, u16;
    i16: bool, i8, i16, u8;
    i32: bool, i8, i16, i32, u8, u16;
    i64: bool, i8, i16, i32, i64, u8, u16, u32;
}

/// An array whose element [`ConvertsTo`] `U`. Sealed.
pub trait Converts<U>: LazyArray {}
impl<A: LazyArray + ArrayValue<Element: ConvertsTo<U>>, U> Converts<U> for A {}
impl<U> Converts<U> for AnyLazy {}

/// An array that has the dimension `A` and another. rustc infers `At`. Sealed.
pub trait Drops<A, At>: LazyArray {
    /// Without it.
    type Out: LazyArray;
}

impl<V: LazyArray + ArrayValue<Dims: Without<A, At>>, A, At> Drops<A, At> for V {
    type Out = V::Along<<V::Dims as Without<A, At>>::Rest>;
}

impl<A> Drops<A, Position<0>> for AnyLazy {
    type Out = Self;
}

/// An array that can take `A` as a new first dimension, and is then `Out`. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take `{A}` as a new dimension",
    note = "the dimensions of an array all differ, and there are at most five"
)]
pub trait Gains<A, Out>: LazyArray {}

#[diagnostic::do_not_recommend]
impl<V, A, All: Dims, Out: LazyArray> Gains<A, Out> for V where
    V: LazyArray<Along<All> = Out> + ArrayValue<Dims: After<A, All = All>>
{
}
#[diagnostic::do_not_recommend]
impl<V: LazyArray, A: Never> Gains<A, Decoy> for V {}
#[diagnostic::do_not_recommend]
impl<A> Gains<A, Self> for AnyLazy {}

/// An array with `Time`, before which `Frequency` can be put. rustc infers `At`. Sealed.
pub trait Framed<At>: LazyArray {
    /// With both.
    type Out: LazyArray;
}

impl<V: LazyArray + ArrayValue<Dims: BeforeTime<At, All: Dims>>, At> Framed<At> for V {
    type Out = V::Along<<V::Dims as BeforeTime<At>>::All>;
}

impl Framed<Position<0>> for AnyLazy {
    type Out = Self;
}

#[diagnostic::on_unimplemented(
    message = "a spectrogram needs the dimension `Time`, and `{Self}` lacks it"
)]
pub trait BeforeTime<At> {
    type All;
}

macro_rules! before_time {
    ($($at:literal [$($before:ident)*] [$($after:ident)*],)*) => {$(
        #[diagnostic::do_not_recommend]
        #[allow(unused_parens)]
        impl<$($before,)* $($after,)*> BeforeTime<Position<$at>> for ($($before,)* Time $(, $after)*) {
            type All = ($($before,)* Frequency, Time, $($after,)*);
        }
    )*};
}
before_time! {
    0 [] [], 0 [] [A], 1 [A] [], 0 [] [A B], 1 [A] [B], 2 [A B] [],
    0 [] [A B C], 1 [A] [B C], 2 [A B] [C], 3 [A B C] [],
}

pub struct Position<const AT: usize>;

#[diagnostic::on_unimplemented(
    message = "`{A}` is not one of several dimensions in `{Self}`",
    note = "`reduce` makes a number of an array that has only one"
)]
pub trait Without<A, At> {
    type Rest: Dims;
}

#[diagnostic::on_unimplemented(message = "`{Self}` cannot take one more dimension")]
pub trait After<A> {
    type All;
}

impl<A, B: Dimension> After<A> for B {
    type All = (A, B);
}

macro_rules! tuples {
    ($($all:ident)*: $($at:literal $dim:ident => $rest:ty),*) => {
        tuples!(@each ($($all),*) $($at $dim $rest,)*);
    };
    (@each $all:tt $($at:literal $dim:ident $rest:ty,)*) => {$(tuples!(@one $all $at $dim $rest);)*};
    (@one ($($all:ident),*) $at:literal $dim:ident $rest:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($all),*> Without<$dim, Position<$at>> for ($($all,)*) where $rest: Dims {
            type Rest = $rest;
        }
    };
}
tuples!(A B: 0 A => B, 1 B => A);
tuples!(A B C: 0 A => (B, C), 1 B => (A, C), 2 C => (A, B));
tuples!(A B C D: 0 A => (B, C, D), 1 B => (A, C, D), 2 C => (A, B, D), 3 D => (A, B, C));
tuples!(A B C D E: 0 A => (B, C, D, E), 1 B => (A, C, D, E), 2 C => (A, B, D, E), 3 D => (A, B, C, E), 4 E => (A, B, C, D));

impl<N, A, B> After<N> for (A, B) {
    type All = (N, A, B);
}
impl<N, A, B, C> After<N> for (A, B, C) {
    type All = (N, A, B, C);
}
impl<N, A, B, C, D> After<N> for (A, B, C, D) {
    type All = (N, A, B, C, D);
}

/// An array whose dimensions are those of `E`, in any order.
#[diagnostic::on_unimplemented(
    message = "`{E}` is not the dimensions of `{Self}` in another order"
)]
pub trait Reorders<E>: LazyArray {}
#[diagnostic::do_not_recommend]
impl<
    V: LazyArray + ArrayValue<Dims: crate::dims::Within<E>>,
    E: Dims + crate::dims::Within<V::Dims>,
> Reorders<E> for V
{
}
impl<E> Reorders<E> for AnyLazy {}

/// An array with as many dimensions as `E`.
#[diagnostic::on_unimplemented(message = "`{E}` does not name each dimension of `{Self}` once")]
pub trait HasRankOf<E>: LazyArray {}
#[diagnostic::do_not_recommend]
impl<V: LazyArray + ArrayValue<Dims: Dims<Rank: Is<E::Rank>>>, E: Dims> HasRankOf<E> for V {}

pub trait Is<T> {}
impl<T> Is<T> for T {}

impl<E> HasRankOf<E> for AnyLazy {}

/// An array that has the dimensions `A`. Sealed.
#[diagnostic::on_unimplemented(message = "this step works along `{A}`, which `{Self}` lacks")]
pub trait Has<A>: LazyArray {}
#[diagnostic::do_not_recommend]
impl<V: LazyArray + ArrayValue, A: crate::dims::Within<V::Dims>> Has<A> for V {}
#[diagnostic::do_not_recommend]
impl<A> Has<A> for AnyLazy {}

/// Two different dimensions.
#[diagnostic::on_unimplemented(message = "a turn needs two different dimensions, not `{Self}`")]
pub trait Plane {}
#[diagnostic::do_not_recommend]
impl<A, B> Plane for (A, B) where Self: Dims {}
