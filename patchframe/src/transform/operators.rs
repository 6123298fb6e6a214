//! The operators `+ - * / & | !` on arrays, and on expressions of them.

use super::elementwise::{Elementwise, Operation};
use super::holder::operands;
use super::steps::operate;
use super::{Argument, Holder, Quantities, Real, erased};
use crate::dims::Dims;
use crate::expr::Expr;
use crate::source::{AnyLazy, Lazy};
use std::borrow::Borrow;
use std::ops;

type Same<H> = <H as Holder>::With<<H as Holder>::Array>;
type Float<H> = <H as Holder>::With<<<H as Holder>::Array as Quantities>::Float>;

/// Calls `$each!` with each type that holds `$array`: the operand, and the holder behind it.
macro_rules! holders {
    ($each:ident $arguments:tt $generics:tt $array:ty) => {
        $each!($arguments $generics $array, $array);
        $each!($arguments $generics &$array, $array);
        $each!($arguments $generics Expr<$array>, Expr<$array>);
        $each!($arguments $generics Expr<Option<$array>>, Expr<Option<$array>>);
    };
}

macro_rules! binary {
    (($op:ident $method:ident $operation:ident $out:ident) [$($generics:tt)*] $operand:ty, $holder:ty) => {
        impl<$($generics)* R: Argument<$holder, <$holder as Holder>::Array>> ops::$op<R> for $operand {
            type Output = $out<$holder>;

            fn $method(self, other: R) -> Self::Output {
                operate::<$holder, _>(self.borrow(), Operation::$operation, operands(other))
            }
        }
    };
}

macro_rules! unary {
    (($op:ident $method:ident $operation:ident) [$($generics:tt)*] $operand:ty, $holder:ty) => {
        impl<$($generics)*> ops::$op for $operand {
            type Output = Same<$holder>;

            fn $method(self) -> Self::Output {
                operate::<$holder, _>(self.borrow(), Operation::$operation, Vec::new())
            }
        }
    };
}

macro_rules! number_first {
    (($op:ident $method:ident $operation:ident $out:ident $number:ty) [$($generics:tt)*] $operand:ty, $holder:ty) => {
        impl<$($generics)*> ops::$op<$operand> for $number {
            type Output = $out<$holder>;

            fn $method(self, array: $operand) -> Self::Output {
                let step = erased(Elementwise { operation: Operation::$operation, is_reversed: true });
                <$holder>::derive(array.borrow(), vec![step], operands::<$holder, AnyLazy>(self))
            }
        }
    };
}

macro_rules! arithmetic {
    ($($op:ident $method:ident -> $out:ident),*) => {$(
        holders!(binary ($op $method $op $out) [T: Real, D: Dims,] Lazy<T, D>);
        holders!(binary ($op $method $op $out) [] AnyLazy);
        holders!(number_first ($op $method $op $out f32) [D: Dims] Lazy<f32, D>);
        holders!(number_first ($op $method $op $out f64) [D: Dims] Lazy<f64, D>);
    )*};
}
arithmetic!(Add add -> Same, Sub sub -> Same, Mul mul -> Same, Div div -> Float);

holders!(unary (Neg neg Neg) [T: Real, D: Dims] Lazy<T, D>);
holders!(unary (Neg neg Neg) [] AnyLazy);
holders!(unary (Not not Not) [D: Dims] Lazy<bool, D>);
holders!(binary (BitAnd bitand Least Same) [D: Dims,] Lazy<bool, D>);
holders!(binary (BitOr bitor Greatest Same) [D: Dims,] Lazy<bool, D>);
