//! Functions of lists, and those that lists share with text.

use super::eval::{ListFunc, TextFunc};
use super::{Aggregate, Expr, Func, Level, Operand};
use crate::schema::{Like, ListItem, Number, Present, Propagate, Scalar, Text, Value};
use crate::util::sealed::Seal;

/// Text or a list. Sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither text nor a list")]
pub trait Sequence {
    /// What can be looked for in it: text in text, and an item in a list.
    type Part: Present;
    #[doc(hidden)]
    const IS_LIST: (bool, Seal);
}

#[diagnostic::do_not_recommend]
impl<T: Text> Sequence for T {
    type Part = String;
    const IS_LIST: (bool, Seal) = (false, Seal(()));
}

impl<T: Value<Present: ListItem>> Sequence for Vec<T> {
    type Part = T::Present;
    const IS_LIST: (bool, Seal) = (true, Seal(()));
}

impl<T: Value<Present = S>, S: Sequence, L: Level> Expr<T, L> {
    /// The number of characters in text, or of items in a list.
    pub fn len(self) -> Expr<Like<T, u64>, L> {
        self.then(if S::IS_LIST.0 { Func::List(ListFunc::Len) } else { Func::Text(TextFunc::Len) })
    }

    /// Whether text has `part` in it, or a list has an item equal to it; null if either is.
    pub fn contains<R>(self, part: R) -> Expr<Propagate<T, R::Null, bool>, L>
    where
        S::Part: Scalar,
        R: Operand<S::Part, L>,
    {
        let func = match S::IS_LIST.0 {
            true => Func::List(ListFunc::Contains),
            false => Func::Text(TextFunc::Contains),
        };
        Expr::call(func, &[self.0, part.slot()])
    }
}

impl<T: Value<Present = Vec<I>>, I: Value, L: Level> Expr<T, L> {
    fn reduce_items<U>(self, which: Aggregate) -> Expr<U, L> {
        self.then(Func::List(ListFunc::Reduce(which)))
    }

    /// The item at `position`, which counts from 0, or from the end if it is negative. Null if
    /// there is none.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip { votes: Vec<u8> }
    ///
    /// let clips = Dataset::from_rows([vec![200, 100], vec![]].map(|votes| Clip { votes }))?;
    /// assert_eq!(clips.column(|c| c.votes.get(-1))?, [Some(100), None]);
    /// assert_eq!(clips.column(|c| c.votes.list_sum())?, [Some(300), None]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn get(self, position: impl Operand<i64, L>) -> Expr<Option<I::Present>, L> {
        Expr::call(Func::List(ListFunc::Get), &[self.0, position.slot()])
    }

    /// The items that are not null, with `separator` between them.
    pub fn join(self, separator: &str) -> Expr<Like<T, String>, L>
    where
        I: Value<Present = String>,
    {
        self.then(Func::List(ListFunc::Join(separator.into())))
    }

    /// The [`sum`](Expr::sum) of each list, or null if it has no values.
    pub fn list_sum<N: Number>(self) -> Expr<Option<N::Sum>, L>
    where
        I: Value<Present = N>,
    {
        self.reduce_items(Aggregate::Sum)
    }

    /// The mean of each list, or null if it has no values.
    pub fn list_mean<N: Number>(self) -> Expr<Option<N::Float>, L>
    where
        I: Value<Present = N>,
    {
        self.reduce_items(Aggregate::Mean)
    }

    /// The smallest item of each list, or null if it has no values.
    pub fn list_min(self) -> Expr<Option<I::Present>, L>
    where
        I::Present: Scalar,
    {
        self.reduce_items(Aggregate::Min)
    }

    /// The largest item of each list, or null if it has no values.
    pub fn list_max(self) -> Expr<Option<I::Present>, L>
    where
        I::Present: Scalar,
    {
        self.reduce_items(Aggregate::Max)
    }
}
