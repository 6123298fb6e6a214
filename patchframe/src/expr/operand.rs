//! What can stand on the other side of an operator.

use super::{Assignable, Expr, Func, Level, PerRow, arena};
use crate::schema::internal::Slot;
use crate::schema::{Column, Nullability, Required, Scalar, Value};
use crate::util::sealed::Sealed;
use std::path::{Path, PathBuf};

/// An expression or a literal that yields `T` or `Option<T>` at level `L`. Sealed.
#[diagnostic::on_unimplemented(
    message = "expected `{T}` here, found `{Self}`",
    note = "convert numbers with `.cast()`; mix rows with aggregates through `.over(key)`"
)]
pub trait Operand<T, L> {
    /// Whether it may be null.
    type Null: Nullability;
    #[doc(hidden)]
    fn slot(self) -> Slot;
}

pub fn literal<T: Value>(value: T) -> Slot {
    arena::call(Column::of([value]).map(Func::Literal), &[])
}

#[diagnostic::do_not_recommend]
impl<T: Value<Present = P>, P, L> Operand<P, L> for Expr<T, L> {
    type Null = T::Null;

    fn slot(self) -> Slot {
        self.0
    }
}

#[diagnostic::do_not_recommend]
impl<T: Scalar, L> Operand<T, L> for T {
    type Null = Required;

    fn slot(self) -> Slot {
        literal(self)
    }
}

macro_rules! borrowed {
    ($($owned:ty: $($borrowed:ty),*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl<L> Operand<$owned, L> for &$borrowed {
            type Null = Required;

            fn slot(self) -> Slot {
                literal(<$owned>::from(self))
            }
        }

        #[diagnostic::do_not_recommend]
        impl Assignable<$owned> for &$borrowed {
            type Null = Required;

            fn slot(self) -> Slot {
                literal(<$owned>::from(self))
            }
        }
    )*)*};
}
borrowed! {
    String: str, String;
    PathBuf: Path, PathBuf;
}

// Not an operand too, or rustc could not infer the type of `lit("a")`.
#[diagnostic::do_not_recommend]
impl Assignable<PathBuf> for &str {
    type Null = Required;

    fn slot(self) -> Slot {
        literal(PathBuf::from(self))
    }
}

/// A `bool` or `Option<bool>` expression. Null counts as false. Sealed.
#[diagnostic::on_unimplemented(
    message = "a condition must be true or false for each row, but this is `{Self}`",
    note = "compare with `.eq(..)`, `.gt(..)` and so on; combine with `&`, `|` and `!`"
)]
pub trait Condition<L: Level = PerRow>: Sealed {
    #[doc(hidden)]
    fn test(self) -> Slot;
}

impl<L: Level> Condition<L> for Expr<bool, L> {
    fn test(self) -> Slot {
        self.0
    }
}

impl<L: Level> Condition<L> for Expr<Option<bool>, L> {
    fn test(self) -> Slot {
        self.0
    }
}
