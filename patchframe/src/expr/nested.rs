//! The insides of newtypes, nested structs and arrays of a fixed length.

use super::{Expr, Func, Level, arena};
use crate::schema::internal::{Cursor, Layout, Slot, View};
use crate::schema::{Like, ListItem, Newtype, OrNull, Present, Record, Value};

impl<T: Value, L: Level> Expr<T, L> {
    /// The value that a newtype wraps, or that another crate's instant, date or span is stored as.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Value)]
    /// struct Km(f64);
    /// #[derive(Schema)]
    /// struct Leg { done: Km, whole: Km }
    ///
    /// let legs = Dataset::from_rows([Leg { done: Km(1.0), whole: Km(4.0) }])?;
    /// assert_eq!(legs.column(|c| c.done.inner() / c.whole.inner())?[0], 0.25);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn inner<N: Newtype>(self) -> Expr<Like<T, N::Inner>, L>
    where
        T: Value<Present = N>,
    {
        Expr::at(self.0)
    }

    /// The value in the newtype `N`: `c.distance.wrap::<Km>()`.
    pub fn wrap<N: Newtype<Inner = T::Present>>(self) -> Expr<Like<T, N>, L> {
        Expr::at(self.0)
    }

    /// An array of a fixed length as a list, for the functions of lists.
    pub fn to_list<I: Value<Present: ListItem>, const N: usize>(self) -> Expr<Like<T, Vec<I>>, L>
    where
        T: Value<Present = [I; N]>,
    {
        Expr::at(self.0)
    }
}

fn members<S: Record, V: View>(of: Slot) -> S::Fields<V> {
    let mut layout = Layout::default();
    S::describe(&mut layout);
    let slot = &|at: usize| arena::call(Ok(Func::Member(layout.fields[at].name.clone())), &[of]);
    S::handles::<V>(&mut Cursor { fields: &layout.fields, slot, at: 0 })
}

impl<S: Present + Record, L: Level> Expr<S, L> {
    /// A handle for each member of a nested struct, which derives `Schema` as well as `Value`.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Value, Schema)]
    /// struct Answer { text: String, start: i64 }
    /// #[derive(Schema)]
    /// struct Question { answer: Answer }
    ///
    /// let answer = Answer { text: "Paris".into(), start: 12 };
    /// let questions = Dataset::from_rows([Question { answer }])?;
    /// assert_eq!(questions.column(|c| c.answer.fields().start)?[0], 12);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn fields(self) -> S::Fields<L> {
        members::<S, L>(self.0)
    }
}

impl<S: Present + Record, L: Level> Expr<Option<S>, L> {
    /// Like [`fields`](Expr::fields). Each is an `Option`, and null where the struct is.
    pub fn optional_fields(self) -> S::Fields<OrNull<L>> {
        members::<S, OrNull<L>>(self.0)
    }
}
