//! Comparisons, null handling, choices, casts and references.

use super::{Castable, Comparison, Condition, Expr, Func, Level, Operand, Order, arena};
use crate::error::{Result, bail};
use crate::schema::checks::NullFits;
use crate::schema::internal::Slot;
use crate::schema::{
    Column, Filled, Like, Nullability, Number, Present, Propagate, Ref, Required, Scalar, Schema,
    Value,
};
use crate::util::debug::opaque_debug;
use std::marker::PhantomData;

/// The same value in every row. Where nothing else gives its type, a suffix does: `lit(3_i64)`.
pub fn lit<T: Scalar, L: Level>(value: impl Operand<T, L, Null = Required>) -> Expr<T, L> {
    Expr::at(value.slot())
}

/// Null in every row, of the type that its place asks for: `if_else(c.bad, null(), c.price)`.
pub fn null<T: Present, L: Level>() -> Expr<Option<T>, L> {
    Expr::call(Func::Literal(Column::nulls(&T::kind(), 1)), &[])
}

/// These values, one for each row in order. The verb fails if their number is not the rows'.
pub fn column<T: Value>(values: impl IntoIterator<Item = T>) -> Expr<T> {
    Expr::at(arena::call(Column::of(values).map(Func::Values), &[]))
}

/// Starts a choice: `when(test, value).otherwise(other)`.
///
/// A branch is evaluated only on the rows that take it, so it cannot fail on the others.
///
/// ```
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Call { site: String, score: f64 }
///
/// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
/// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
/// let grade = |c: Cols<Call>| when(c.score.gt(0.8), lit(2_i64)).when(c.score.gt(0.4), lit(1));
/// let grades = calls.column(|c| grade(c).otherwise(0))?;
/// assert_eq!(grades.to_vec(), [0, 2, 1]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub fn when<T: Value, L: Level>(test: impl Condition<L>, value: Expr<T, L>) -> When<T, L> {
    When(vec![(test.test(), value.0)], PhantomData)
}

/// `yes` where `test` is true, and `no` where it is false or null.
///
/// Each is evaluated only on the rows that take it. For more branches, see [`when`].
///
/// ```
/// use patchframe::expr::if_else;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Batch { cost: i32, items: i32 }
///
/// let rows = Dataset::from_rows([Batch { cost: 6, items: 4 }, Batch { cost: 1, items: 0 }])?;
/// let each = rows.column(|c| if_else(c.items.gt(0), c.cost / c.items, 0.0))?;
/// assert_eq!(each.to_vec(), [1.5, 0.0]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub fn if_else<T: Present, L: Level, A: Operand<T, L>, B: Operand<T, L>>(
    test: impl Condition<L>,
    yes: A,
    no: B,
) -> Expr<PropagateBoth<T, A::Null, B::Null, T>, L> {
    Expr::call(Func::When, &[test.test(), yes.slot(), no.slot()])
}

/// `U`, made an `Option` when `T` is one, or `A` or `B` may be null.
pub(super) type PropagateBoth<T, A, B, U> = Propagate<T, <A as Nullability>::Or<B>, U>;

/// A choice that still needs its last branch.
#[must_use]
pub struct When<T, L>(Vec<(Slot, Slot)>, PhantomData<Expr<T, L>>);
opaque_debug!(When<T, L>);

impl<T: Value, L: Level> When<T, L> {
    /// Adds a branch.
    pub fn when(mut self, test: impl Condition<L>, value: Expr<T, L>) -> Self {
        self.0.push((test.test(), value.0));
        self
    }

    /// The value where no test holds.
    pub fn otherwise(self, value: impl Operand<T::Present, L, Null: NullFits<T>>) -> Expr<T, L> {
        let branches = self.0.into_iter().flat_map(<[Slot; 2]>::from);
        Expr::call(Func::When, &branches.chain([value.slot()]).collect::<Vec<_>>())
    }
}

/// The literals in `slots`, as one column.
fn constants<T: Value>(slots: impl Iterator<Item = Slot>) -> Result<Column> {
    let mut values = vec![Column::nulls(&T::kind(), 0)];
    for slot in slots {
        match arena::node(slot)?.func() {
            Func::Literal(value) => values.push(value.clone()),
            _ => bail!(InvalidArgument, "a set of values holds constants, not expressions"),
        }
    }
    Column::concat(&values.iter().collect::<Vec<_>>())
}

macro_rules! comparisons {
    ($($name:ident $how:ident $symbol:literal),*) => {$(
        #[doc = concat!("`self ", $symbol, " other`; null if either is.")]
        pub fn $name<R>(self, other: R) -> Expr<Propagate<T, R::Null, bool>, L>
        where
            R: Operand<T::Present, L>,
        {
            Expr::call(Func::Compare(Comparison::$how), &[self.0, other.slot()])
        }
    )*};
}

#[allow(clippy::should_implement_trait, clippy::wrong_self_convention)]
impl<T: Value<Present: Scalar>, L: Level> Expr<T, L> {
    comparisons!(eq Eq "==", ne Ne "!=", lt Lt "<", le Le "<=", gt Gt ">", ge Ge ">=");
}

impl<T: Value, L: Level> Expr<T, L> {
    /// `low <= self <= high`: both ends count.
    pub fn between<A, B>(self, low: A, high: B) -> Expr<PropagateBoth<T, A::Null, B::Null, bool>, L>
    where
        T::Present: Scalar,
        A: Operand<T::Present, L>,
        B: Operand<T::Present, L>,
    {
        Expr::call(Func::And, &[self.ge(low).0, self.le(high).0])
    }

    /// Whether the value equals one of `values`.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.filter(|c| c.site.is_in(["oak", "elm"]))?.len(), 1);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "isin")]
    pub fn is_in(
        self,
        values: impl IntoIterator<Item: Operand<T::Present, L>>,
    ) -> Expr<Like<T, bool>, L>
    where
        T::Present: Scalar,
    {
        let values = constants::<T>(values.into_iter().map(Operand::slot));
        Expr::at(arena::call(values.map(Func::IsIn), &[self.0]))
    }

    /// Where the value first stands in `values`, or null. It turns names into class numbers.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.column(|c| c.site.position_in(["oak", "fen"]).required())?.to_vec(), [1, 0, 1]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn position_in(
        self,
        values: impl IntoIterator<Item: Operand<T::Present, L>>,
    ) -> Expr<Option<i64>, L>
    where
        T::Present: Scalar,
    {
        let values = constants::<T>(values.into_iter().map(Operand::slot));
        Expr::at(arena::call(values.map(Func::PositionIn), &[self.0]))
    }

    /// Sorts large values first. NaN and then null stay last.
    pub fn desc(self) -> Order<L>
    where
        T::Present: Scalar,
    {
        Order(Expr::at(self.0))
    }

    /// Whether the value is null. NaN is not.
    #[doc(alias = "isna")]
    pub fn is_null(self) -> Expr<bool, L> {
        self.then(Func::IsNull)
    }

    /// Replaces nulls with `other`.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Day { rain: Option<f64> }
    ///
    /// let days = Dataset::from_rows([Some(2.0), None, Some(2.0)].map(|rain| Day { rain }))?;
    /// assert_eq!(days.column(|c| c.rain.or(0.0))?.to_vec(), [2.0, 0.0, 2.0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "fillna", alias = "fill_null")]
    pub fn or<R>(self, other: R) -> Expr<Filled<T, R::Null, T::Present>, L>
    where
        R: Operand<T::Present, L>,
    {
        Expr::call(Func::Coalesce, &[self.0, other.slot()])
    }

    /// Drops the `Option`; the verb fails if it meets a null.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Day { rain: Option<f64> }
    ///
    /// let days = Dataset::from_rows([Some(2.0), None, Some(2.0)].map(|rain| Day { rain }))?;
    /// assert!(days.column(|c| c.rain.required()).is_err());
    /// assert_eq!(days.drop_nulls()?.column(|c| c.rain.required())?.to_vec(), [2.0, 2.0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn required(self) -> Expr<T::Present, L> {
        let name = arena::fields(self.0, 1, |fields| Ok(fields[0].name.clone()));
        self.then(Func::Required(name.ok()))
    }

    /// Adds an `Option`.
    pub fn optional(self) -> Expr<Option<T::Present>, L> {
        Expr::at(self.0)
    }

    /// Converts between numbers, or a `bool` to 0 or 1. The verb fails if a value is out of range,
    /// or if a cast to an integer would change it.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Item { number: u32 }
    ///
    /// let items = Dataset::from_rows((0..6).map(|number| Item { number }))?;
    /// assert_eq!(items.column(|c| c.number.cast::<f64>() * 0.5)?[3], 1.5);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "astype")]
    pub fn cast<U: Number>(self) -> Expr<Like<T, U>, L>
    where
        T::Present: Castable,
    {
        self.then(Func::Cast(U::DTYPE))
    }

    /// The index value that a reference points at.
    pub fn label<S: Schema>(self) -> Expr<Like<T, S::Index>, L>
    where
        T: Value<Present = Ref<S>>,
    {
        self.then(Func::Dereference)
    }
}

impl<S: Schema> Ref<S> {
    /// Turns a column of index values into a column of references.
    pub fn to<T: Value<Present = S::Index>>(labels: Expr<T>) -> Expr<Like<T, Self>> {
        labels.then(Func::Refer)
    }
}
