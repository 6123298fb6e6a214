//! The operators `+ - * / % & | !`. Nulls propagate, and numbers never convert silently.

use super::operand::literal;
use super::{Arithmetic, Condition, Expr, Func, Level, Operand};
use crate::schema::{Like, Numeric, Propagate, Value};
use std::ops;

type Same<N> = N;
type Quotient<N> = <N as Numeric>::Ratio;
/// A newtype is scaled by a bare number.
type Factor<N> = <N as Numeric>::Plain;

macro_rules! arithmetic {
    ($($op:ident $method:ident $right:ident $left:ident -> $out:ident,)*) => {$(
        impl<T, L, R> ops::$op<R> for Expr<T, L>
        where
            T: Value<Present: Numeric>,
            L: Level,
            R: Operand<$right<T::Present>, L>,
        {
            type Output = Expr<Propagate<T, R::Null, $out<T::Present>>, L>;

            fn $method(self, other: R) -> Self::Output {
                Expr::call(Func::Arithmetic(Arithmetic::$op), &[self.0, other.slot()])
            }
        }
        arithmetic!(@literal $op $method $left $out: i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);
    )*};
    (@literal $op:ident $method:ident Same $out:ident: $($ty:ty),*) => {$(
        arithmetic!(@one $op $method $out $ty [Present = $ty]);
    )*};
    (@literal $op:ident $method:ident Factor $out:ident: $($ty:ty),*) => {$(
        arithmetic!(@one $op $method $out $ty [Present: Numeric<Plain = $ty>]);
    )*};
    (@one $op:ident $method:ident $out:ident $ty:ty [$($bound:tt)*]) => {
        impl<T: Value<$($bound)*>, L: Level> ops::$op<Expr<T, L>> for $ty {
            type Output = Expr<Like<T, $out<T::Present>>, L>;

            fn $method(self, other: Expr<T, L>) -> Self::Output {
                Expr::call(Func::Arithmetic(Arithmetic::$op), &[literal(self), other.0])
            }
        }
    };
}
arithmetic! {
    Add add Same Same -> Same,
    Sub sub Same Same -> Same,
    Mul mul Factor Factor -> Same,
    Div div Factor Same -> Quotient,
    Rem rem Same Same -> Same,
}

macro_rules! logic {
    ($($op:ident $method:ident $func:ident),*) => {$(
        impl<T: Value, L: Level, R: Operand<bool, L>> ops::$op<R> for Expr<T, L>
        where
            Self: Condition<L>,
        {
            type Output = Expr<Propagate<T, R::Null, bool>, L>;

            fn $method(self, other: R) -> Self::Output {
                Expr::call(Func::$func, &[self.0, other.slot()])
            }
        }
    )*};
}
logic!(BitAnd bitand And, BitOr bitor Or);

impl<T, L: Level> ops::Not for Expr<T, L>
where
    Self: Condition<L>,
{
    type Output = Self;

    fn not(self) -> Self {
        self.then(Func::Not)
    }
}

impl<T: Value<Present: Numeric>, L> ops::Neg for Expr<T, L> {
    type Output = Self;

    fn neg(self) -> Self {
        self.then(Func::Negate)
    }
}
