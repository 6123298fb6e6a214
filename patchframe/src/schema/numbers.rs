//! The values that expressions compute with: numbers, text, and newtypes of them.

use super::{Present, Scalar};
use crate::array::Element;
use half::f16;
use std::path::PathBuf;

/// A value that is stored as another, and has that one's arithmetic or methods of text.
///
/// `#[derive(Value)]` implements it for a newtype. [`inner`](crate::Expr::inner) gives the other.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a newtype with `#[derive(Value)]`")]
pub trait Newtype: Present {
    /// What it is stored as.
    type Inner: Present;
}

/// A [`Number`], or a [`Newtype`] of one.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a number")]
pub trait Numeric: Scalar {
    /// The number inside.
    type Plain: Number;
    /// The type of a sum: this one, unless its number widens.
    type Total: Present;
    /// The type of a quotient or a mean: this one, unless its number becomes a float.
    type Ratio: Present;
    #[doc(hidden)]
    type TotalOf<N: Present>: Present;
    #[doc(hidden)]
    type RatioOf<N: Present>: Present;
}

#[diagnostic::do_not_recommend]
impl<T: Newtype<Inner: Numeric> + Scalar> Numeric for T {
    type Plain = <T::Inner as Numeric>::Plain;
    type Total = Self::TotalOf<T>;
    type Ratio = Self::RatioOf<T>;
    type TotalOf<N: Present> = <T::Inner as Numeric>::TotalOf<N>;
    type RatioOf<N: Present> = <T::Inner as Numeric>::RatioOf<N>;
}

/// An integer or a float. Sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number",
    note = "`.inner()` gives the number in a newtype"
)]
pub trait Number:
    Element + Numeric<Plain = Self, Total = <Self as Number>::Sum, Ratio = <Self as Number>::Float>
{
    /// The type of a sum: integers widen to 64 bits.
    type Sum: Number;
    /// The type of a quotient, a mean or a root: `f32` stays, the rest become `f64`.
    type Float: Number;

    #[doc(hidden)]
    fn nearest_f64(self) -> f64;
}

/// `N` stands for the type itself.
macro_rules! numbers {
    ($($($ty:ty),* => $sum:ty, $float:ty;)*) => {$($(
        impl Numeric for $ty {
            type Plain = Self;
            type Total = Self::TotalOf<Self>;
            type Ratio = Self::RatioOf<Self>;
            type TotalOf<N: Present> = $sum;
            type RatioOf<N: Present> = $float;
        }

        impl Number for $ty {
            type Sum = Self::Total;
            type Float = Self::Ratio;

            fn nearest_f64(self) -> f64 {
                num_traits::AsPrimitive::as_(self)
            }
        }
    )*)*};
}
numbers! {
    i8, i16, i32 => i64, f64;
    u8, u16, u32 => u64, f64;
    i64, u64 => N, f64;
    f16 => f64, f64;
    f32, f64 => N, N;
}

/// A `String`, a `PathBuf`, or a [`Newtype`] of one.
#[diagnostic::on_unimplemented(message = "`{Self}` is not text")]
pub trait Text: Scalar {}

impl Text for String {}
impl Text for PathBuf {}
#[diagnostic::do_not_recommend]
impl<T: Newtype<Inner: Text> + Scalar> Text for T {}
