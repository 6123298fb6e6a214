//! Functions of numbers, and the lesser or greater of two values.

use super::eval::Maths;
use super::scalar::PropagateBoth;
use super::{Expr, Func, Level, Operand};
use crate::array::Element;
use crate::schema::{Like, Number, Numeric, Propagate, Scalar, Value};

macro_rules! of_floats {
    ($($name:ident $func:ident $doc:literal,)*) => {$(
        #[doc = $doc]
        pub fn $name(self) -> Expr<Like<T, N::Float>, L> where N: Number {
            self.then(Func::Maths(Maths::$func))
        }
    )*};
}

// Each method has the bound, so that rustc says of text that it is no number, and does not go on to
// the step of the same name on arrays.
impl<T: Value<Present = N>, N: Scalar, L: Level> Expr<T, L> {
    of_floats! {
        exp Exp "`e` to this power.",
        ln Ln "The natural logarithm.",
        log2 Log2 "The logarithm to base 2.",
        log10 Log10 "The logarithm to base 10.",
        sin Sin "The sine of an angle in radians.",
        cos Cos "The cosine of an angle in radians.",
        tan Tan "The tangent of an angle in radians.",
        asin Asin "The arcsine, in radians.",
        acos Acos "The arccosine, in radians.",
        atan Atan "The arctangent, in radians.",
    }

    /// The magnitude.
    pub fn abs(self) -> Self
    where
        N: Numeric,
    {
        self.then(Func::Abs)
    }

    /// The square root.
    pub fn sqrt(self) -> Expr<Like<T, N::Float>, L>
    where
        N: Number,
    {
        self.then::<(), L>(Func::Cast(N::Float::DTYPE)).then(Func::Sqrt)
    }

    /// The angle of the point `(x, self)`, in radians from −π to π.
    pub fn atan2<R: Operand<N, L>>(self, x: R) -> Expr<Propagate<T, R::Null, N::Float>, L>
    where
        N: Number,
    {
        Expr::call(Func::Maths(Maths::Atan2), &[self.0, x.slot()])
    }

    /// This to the power of `exponent`, as a float.
    pub fn pow<R>(self, exponent: R) -> Expr<Propagate<T, R::Null, N::Float>, L>
    where
        N: Number,
        R: Operand<N::Float, L>,
    {
        Expr::call(Func::Maths(Maths::Pow), &[self.0, exponent.slot()])
    }

    /// Rounds down to a whole number.
    pub fn floor(self) -> Self
    where
        N: Numeric,
    {
        self.then(Func::Maths(Maths::Floor))
    }

    /// Rounds up to a whole number.
    pub fn ceil(self) -> Self
    where
        N: Numeric,
    {
        self.then(Func::Maths(Maths::Ceil))
    }

    /// Rounds to the nearest whole number, and a half away from zero.
    pub fn round(self) -> Self
    where
        N: Numeric,
    {
        self.round_to(0)
    }

    /// Like [`round`](Self::round), keeping this many decimals.
    pub fn round_to(self, decimals: u8) -> Self
    where
        N: Numeric,
    {
        self.then(Func::Maths(Maths::Round(decimals)))
    }

    /// Whether the value is NaN; null if it is null.
    pub fn is_nan(self) -> Expr<Like<T, bool>, L>
    where
        N: Numeric,
    {
        self.then(Func::Maths(Maths::IsNan))
    }

    /// Whether the value is neither NaN nor infinite; null if it is null.
    pub fn is_finite(self) -> Expr<Like<T, bool>, L>
    where
        N: Numeric,
    {
        self.then(Func::Maths(Maths::IsFinite))
    }
}

impl<T: Value<Present = P>, P: Scalar, L: Level> Expr<T, L> {
    /// The lesser of two values; null if either is, and else NaN if either is.
    pub fn least<R: Operand<P, L>>(self, other: R) -> Expr<Propagate<T, R::Null, P>, L> {
        Expr::call(Func::Maths(Maths::Least), &[self.0, other.slot()])
    }

    /// The greater of two values; null if either is, and else NaN if either is.
    pub fn greatest<R: Operand<P, L>>(self, other: R) -> Expr<Propagate<T, R::Null, P>, L> {
        Expr::call(Func::Maths(Maths::Greatest), &[self.0, other.slot()])
    }

    /// `self.greatest(low).least(high)`. The verb fails where `low` is above `high`.
    pub fn clamp<A, B>(self, low: A, high: B) -> Expr<PropagateBoth<T, A::Null, B::Null, P>, L>
    where
        A: Operand<P, L>,
        B: Operand<P, L>,
    {
        Expr::call(Func::Maths(Maths::Clamp), &[self.0, low.slot(), high.slot()])
    }
}
