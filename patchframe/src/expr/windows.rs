//! Window functions: each row's value comes from other rows of its group, or of the whole dataset.

use super::eval::WindowFunc;
use super::{Agg, Expr, Func, SortKey, Temporal, arena, count};
use crate::error::error;
use crate::schema::{Like, Number, Scalar, Value};
use std::time::Duration;

/// The row's position in its group, from 1.
pub fn row_number() -> Expr<u64> {
    count().cumulative()
}

/// One more than the number of rows of the group that `sort_by(key)` holds to be earlier. Ties
/// share a rank and leave a gap: 1, 2, 2, 4. NaN and then null rank last.
///
/// ```
/// use patchframe::expr::{dense_rank, rank};
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Call { score: u8 }
///
/// let calls = Dataset::from_rows([5, 9, 1, 5].map(|score| Call { score }))?;
/// assert_eq!(calls.column(|c| rank(c.score.desc()))?.to_vec(), [2, 1, 4, 2]);
/// assert_eq!(calls.column(|c| dense_rank(c.score.desc()))?.to_vec(), [2, 1, 3, 2]);
/// # Ok::<(), patchframe::Error>(())
/// ```
pub fn rank(key: impl SortKey) -> Expr<u64> {
    ranked(key, WindowFunc::Rank)
}

/// Like [`rank`], with no gap after a tie: 1, 2, 2, 3.
pub fn dense_rank(key: impl SortKey) -> Expr<u64> {
    ranked(key, WindowFunc::DenseRank)
}

fn ranked(key: impl SortKey, how: fn(Vec<bool>) -> WindowFunc) -> Expr<u64> {
    let mut orders = Vec::new();
    key.orders(&mut orders);
    let (keys, descending): (Vec<_>, _) = orders.into_iter().unzip();
    Expr::call(Func::Window(how(descending)), &keys)
}

/// No group has more rows than a `u32` counts.
fn reach(rows: usize) -> u32 {
    rows.try_into().unwrap_or(u32::MAX)
}

impl<T: Value> Expr<T> {
    /// The value this many rows earlier in the group, or null if there is no such row.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.column(|c| c.score.lag(1))?, [None, Some(0.2), Some(0.9)]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    #[doc(alias = "shift")]
    pub fn lag(self, rows: usize) -> Expr<Option<T::Present>> {
        self.then(Func::Window(WindowFunc::Lag(reach(rows))))
    }

    /// The value this many rows later in the group, or null if there is no such row.
    pub fn lead(self, rows: usize) -> Expr<Option<T::Present>> {
        self.then(Func::Window(WindowFunc::Lead(reach(rows))))
    }

    /// Replaces each null with the last value before it in the group, if there is one.
    pub fn fill_forward(self) -> Self {
        self.last().cumulative()
    }

    /// Replaces each null with the first value after it in the group, if there is one.
    pub fn fill_backward(self) -> Self {
        self.first().rolling_around(0, usize::MAX)
    }

    /// The total of the values so far. An integer total that does not fit is an error.
    pub fn cum_sum<N: Number>(self) -> Expr<Like<T, N::Sum>>
    where
        T: Value<Present = N>,
    {
        self.sum().cumulative()
    }

    /// The smallest value so far.
    pub fn cum_min(self) -> Self
    where
        T::Present: Scalar,
    {
        self.min().cumulative()
    }

    /// The largest value so far.
    pub fn cum_max(self) -> Self
    where
        T::Present: Scalar,
    {
        self.max().cumulative()
    }

    /// The number of values so far that are not null.
    pub fn cum_count(self) -> Expr<u64> {
        self.count().cumulative()
    }
}

impl<T: Value> Agg<T> {
    /// Gives each row this aggregate of itself and all earlier rows of its group.
    pub fn cumulative(self) -> Expr<T> {
        self.then(Func::Window(WindowFunc::Cumulative))
    }

    /// Gives each row this aggregate of the `rows` rows of its group that end with it. The first
    /// windows are shorter. The verb fails if `rows` is 0.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tick { price: f64 }
    ///
    /// let ticks = Dataset::from_rows([1.0, 3.0, 8.0].map(|price| Tick { price }))?;
    /// assert_eq!(ticks.column(|c| c.price.mean().rolling(2))?.to_vec(), [1.0, 2.0, 5.5]);
    /// let range = ticks.column(|c| (c.price.max() - c.price.min()).rolling(2))?;
    /// assert_eq!(range.to_vec(), [0.0, 2.0, 5.0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn rolling(self, rows: usize) -> Expr<T> {
        let empty = || Err(error!(InvalidArgument, "a rolling window needs at least one row"));
        match rows.checked_sub(1) {
            Some(before) => self.rolling_around(before, 0),
            None => Expr::at(arena::store(empty())),
        }
    }

    /// Gives each row this aggregate of itself, with up to so many rows of its group on each side.
    pub fn rolling_around(self, before: usize, after: usize) -> Expr<T> {
        self.then(Func::Window(WindowFunc::Rolling(reach(before), reach(after))))
    }

    /// Gives each row this aggregate of the rows of its group whose time is in `(time − span, time]`.
    ///
    /// The rows need not be sorted, and `first` and `last` go by time. The verb fails if `span` is 0.
    pub fn rolling_by(self, time: Expr<impl Temporal>, span: Duration) -> Expr<T> {
        Expr::call(Func::Window(WindowFunc::RollingBy(span)), &[self.0, time.0])
    }
}
