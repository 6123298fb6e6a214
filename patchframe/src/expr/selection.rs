//! One expression or a tuple of them, as verbs take them.

use super::{
    Agg, Aggregate, Arguments, Computed, Expr, Func, Function, Node, Origin, PerRow, arena,
};
use crate::error::Result;
use crate::schema::internal::{BatchReader, RowReader, Slot};
use crate::schema::{Key, Scalar, Value};
use crate::util::debug::opaque_debug;
use crate::util::sealed::{Sealed, for_tuples};
use std::panic::Location;

/// Something to read from each row: an expression, a whole `Cols`, or a tuple of these. Sealed.
#[diagnostic::on_unimplemented(message = "expected a field or a tuple of fields, found `{Self}`")]
pub trait Selection: Sealed + Sized {
    /// What one row yields. An array field is read; a whole `Cols` yields the row, arrays unread.
    type Loaded: Send + 'static;
    /// What many rows yield.
    type Batch: Send + 'static;

    #[doc(hidden)]
    fn slots(self, out: &mut Vec<Slot>);
    #[doc(hidden)]
    fn load(row: &mut RowReader<'_>) -> Result<Self::Loaded>;
    #[doc(hidden)]
    fn stack(batch: &mut BatchReader<'_>) -> Result<Self::Batch>;

    /// The tree of each column selected, in order.
    #[doc(hidden)]
    fn selected(self) -> Result<Vec<Node>> {
        let mut slots = Vec::new();
        self.slots(&mut slots);
        arena::nodes(&slots)
    }

    /// Runs Rust code on each row's values.
    ///
    /// As a field this is a coupling: it runs whenever the field is read, until
    /// [`consume`](crate::Dataset::consume) stores it. A closure cannot be saved; a function
    /// that you [`call`](Self::call) can.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// let names = calls.column(|c| (c.site, c.score).apply(|(site, score): (String, f64)| format!("{site} {score}")))?;
    /// assert_eq!(names[1], "oak 0.9");
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[track_caller]
    fn apply<U: Value>(self, f: impl Fn(Self::Loaded) -> U + Send + Sync + 'static) -> Expr<U> {
        self.try_apply(move |values| Ok(f(values)))
    }

    /// Like [`apply`](Self::apply), for code that can fail.
    #[track_caller]
    fn try_apply<U: Value>(
        self,
        f: impl Fn(Self::Loaded) -> Result<U> + Send + Sync + 'static,
    ) -> Expr<U> {
        let mut inputs = Vec::new();
        self.slots(&mut inputs);
        let closure = Computed::new::<Self, U>(Origin::Closure(Location::caller()), f);
        Expr::call(Func::Computed(closure), &inputs)
    }

    /// Like [`apply`](Self::apply), with a named function, which can be saved.
    fn call<In: Arguments<Exprs = Self>, U: Value>(self, function: Function<In, U>) -> Expr<U> {
        let mut inputs = Vec::new();
        self.slots(&mut inputs);
        Expr::call(Func::Computed(function.computed()), &inputs)
    }
}

impl<T: Value> Selection for Expr<T> {
    type Loaded = T::Loaded;
    type Batch = T::Batch;

    fn slots(self, out: &mut Vec<Slot>) {
        out.push(self.0);
    }

    fn load(row: &mut RowReader<'_>) -> Result<T::Loaded> {
        row.load::<T>()
    }

    fn stack(batch: &mut BatchReader<'_>) -> Result<T::Batch> {
        batch.take::<T>()
    }
}

/// What rows can be grouped by: a key, or a tuple of keys. Null is a group of its own. Sealed.
#[diagnostic::on_unimplemented(message = "cannot group by `{Self}`")]
pub trait GroupKey: Sealed + Sized {
    /// The same key, seen from its group.
    type PerGroup;

    #[doc(hidden)]
    fn keys(self, out: &mut Vec<Slot>);
    /// The next keys of `slots`, seen from their groups.
    #[doc(hidden)]
    fn per_group(slots: &mut dyn FnMut() -> Slot) -> Self::PerGroup;

    /// The tree of each key, in order.
    #[doc(hidden)]
    fn key_nodes(self) -> Result<Vec<Node>> {
        let mut slots = Vec::new();
        self.keys(&mut slots);
        arena::nodes(&slots)
    }
}

impl<T: Value<Present: Key>> GroupKey for Expr<T> {
    type PerGroup = Agg<T>;

    fn keys(self, out: &mut Vec<Slot>) {
        out.push(self.0);
    }

    fn per_group(slots: &mut dyn FnMut() -> Slot) -> Agg<T> {
        Expr::call(Func::Aggregate(Aggregate::First), &[slots()])
    }
}

/// An expression to sort by, large values first.
#[must_use]
pub struct Order<L = PerRow>(pub(crate) Expr<(), L>);
opaque_debug!(Order<L>);

/// What rows can be sorted by: an expression, its [`desc`](Expr::desc), or a tuple. Sealed.
#[diagnostic::on_unimplemented(message = "cannot sort by `{Self}`")]
pub trait SortKey: Sealed {
    /// Lists each key, and whether it descends.
    #[doc(hidden)]
    fn orders(self, out: &mut Vec<(Slot, bool)>);
}

impl<L> Sealed for Order<L> {}
impl SortKey for Order {
    fn orders(self, out: &mut Vec<(Slot, bool)>) {
        out.push((self.0.0, true));
    }
}

impl<T: Value<Present: Scalar>> SortKey for Expr<T> {
    fn orders(self, out: &mut Vec<(Slot, bool)>) {
        out.push((self.0, false));
    }
}

macro_rules! tuple {
    ($($t:ident $i:tt),*) => {
        impl<$($t: Selection),*> Selection for ($($t,)*) {
            type Loaded = ($($t::Loaded,)*);
            type Batch = ($($t::Batch,)*);

            fn slots(self, out: &mut Vec<Slot>) {
                $(self.$i.slots(out);)*
            }

            fn load(row: &mut RowReader<'_>) -> Result<Self::Loaded> {
                Ok(($($t::load(row)?,)*))
            }

            fn stack(batch: &mut BatchReader<'_>) -> Result<Self::Batch> {
                Ok(($($t::stack(batch)?,)*))
            }
        }

        impl<$($t: GroupKey),*> GroupKey for ($($t,)*) {
            type PerGroup = ($($t::PerGroup,)*);

            fn keys(self, out: &mut Vec<Slot>) {
                $(self.$i.keys(out);)*
            }

            fn per_group(slots: &mut dyn FnMut() -> Slot) -> Self::PerGroup {
                ($($t::per_group(slots),)*)
            }
        }

        impl<$($t: SortKey),*> SortKey for ($($t,)*) {
            fn orders(self, out: &mut Vec<(Slot, bool)>) {
                $(self.$i.orders(out);)*
            }
        }
    };
}
for_tuples!(tuple);
