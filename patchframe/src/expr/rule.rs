//! Statements that tie one field to others.

use super::arrays::on_any_grid;
use super::operand::literal;
use super::{Expr, Func, Node, arena};
use crate::error::{Result, bail};
use crate::schema::checks::{NullFits, SlicedBy};
use crate::schema::internal::Slot;
use crate::schema::{Nullability, Optional, Present, Required, Value};
use crate::util::debug::opaque_debug;
use crate::util::sealed::{Sealed, for_tuples};

/// "This field takes that value": run once by `assign`, or on every read by `couple`.
#[derive(Clone, Copy)]
#[must_use]
pub struct Rule {
    field: Expr<()>,
    value: Expr<()>,
}
opaque_debug!(Rule);

impl Rule {
    /// [`Expr::any_grid`], for a rule from [`slice_by`](Expr::slice_by).
    pub fn any_grid(self) -> Self {
        Self { value: Expr::at(on_any_grid(self.value.0)), ..self }
    }
}

/// What a field of `T` or `Option<T>` can be [`set`](Expr::set) to: an expression, a value, or an
/// `Option` of a value. Sealed.
#[diagnostic::on_unimplemented(
    message = "expected `{T}` here, found `{Self}`",
    note = "convert numbers with `.cast()`; mix rows with aggregates through `.over(key)`",
    note = "text inside `Some(..)` is a `String`"
)]
pub trait Assignable<T> {
    /// Whether it may be null.
    type Null: Nullability;
    #[doc(hidden)]
    fn slot(self) -> Slot;
}

#[diagnostic::do_not_recommend]
impl<T: Value<Present = P>, P> Assignable<P> for Expr<T> {
    type Null = T::Null;

    fn slot(self) -> Slot {
        self.0
    }
}

#[diagnostic::do_not_recommend]
impl<T: Present> Assignable<T> for T {
    type Null = Required;

    fn slot(self) -> Slot {
        literal(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Present> Assignable<T> for Option<T> {
    type Null = Optional;

    fn slot(self) -> Slot {
        literal(self)
    }
}

impl<T: Value> Expr<T> {
    /// This field takes `value`, which for an `Option` may be `None` or `Some(..)`.
    /// The verb fails unless `self` is a field's own handle.
    pub fn set(self, value: impl Assignable<T::Present, Null: NullFits<T>>) -> Rule {
        Rule { field: Expr::at(self.0), value: Expr::at(value.slot()) }
    }

    /// This array is seen through `window`.
    ///
    /// Arrays that share one slice in samples must lie on one grid, or reading them is an error.
    pub fn slice_by<W>(self, window: Expr<W>) -> Rule
    where
        T: SlicedBy<W>,
    {
        let value = Expr::call(Func::Slice { any_grid: false }, &[self.0, window.0]);
        Rule { field: Expr::at(self.0), value }
    }
}

/// One [`Rule`] or a tuple of them. Sealed.
#[diagnostic::on_unimplemented(
    message = "expected `field.set(..)` or `field.slice_by(..)`, found `{Self}`"
)]
pub trait Rules: Sealed {
    /// Lists each rule's field and value.
    #[doc(hidden)]
    fn rules(self, out: &mut Vec<(usize, Node)>) -> Result;
}

impl Sealed for Rule {}
impl Rules for Rule {
    fn rules(self, out: &mut Vec<(usize, Node)>) -> Result {
        let Some(field) = arena::node(self.field.0)?.as_handle() else {
            bail!(InvalidArgument, "only a field can be set, not an expression made from one");
        };
        out.push((field, arena::node(self.value.0)?));
        Ok(())
    }
}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        impl<$($t: Rules),*> Rules for ($($t,)*) {
            fn rules(self, out: &mut Vec<(usize, Node)>) -> Result {
                $(self.$i.rules(out)?;)*
                Ok(())
            }
        }
    };
}
for_tuples!(tuple);
