//! From rows to groups, and back. Aggregates skip nulls and propagate NaN.

use super::{Agg, Aggregate, Expr, Func, GroupKey, Node, arena};
use crate::schema::{Like, Number, Numeric, Scalar, Value};

/// The number of rows in the group.
pub fn count() -> Agg<u64> {
    Expr::call(Func::Aggregate(Aggregate::Count), &[])
}

impl<T: Value> Expr<T> {
    /// The total, or null if there are no values. An integer total that does not fit is an error.
    pub fn sum<N: Numeric>(self) -> Agg<Like<T, N::Total>>
    where
        T: Value<Present = N>,
    {
        self.then(Func::Aggregate(Aggregate::Sum))
    }

    /// The arithmetic mean, or null if there are no values.
    pub fn mean<N: Numeric>(self) -> Agg<Like<T, N::Ratio>>
    where
        T: Value<Present = N>,
    {
        self.then(Func::Aggregate(Aggregate::Mean))
    }

    /// The smallest value.
    pub fn min(self) -> Agg<T>
    where
        T::Present: Scalar,
    {
        self.then(Func::Aggregate(Aggregate::Min))
    }

    /// The largest value.
    pub fn max(self) -> Agg<T>
    where
        T::Present: Scalar,
    {
        self.then(Func::Aggregate(Aggregate::Max))
    }

    /// The first value in row order.
    pub fn first(self) -> Agg<T> {
        self.then(Func::Aggregate(Aggregate::First))
    }

    /// The last value in row order.
    pub fn last(self) -> Agg<T> {
        self.then(Func::Aggregate(Aggregate::Last))
    }

    /// The number of values that are not null.
    pub fn count(self) -> Agg<u64> {
        self.then(Func::Aggregate(Aggregate::Count))
    }

    /// The number of different values. Null is none, and all NaNs are one.
    pub fn n_distinct(self) -> Agg<u64>
    where
        T::Present: Scalar,
    {
        self.then(Func::Aggregate(Aggregate::NDistinct))
    }

    /// The middle value, or the mean of the two middle ones.
    pub fn median<N: Numeric>(self) -> Agg<Like<T, N::Ratio>>
    where
        T: Value<Present = N>,
    {
        self.quantile(0.5)
    }

    /// The value at position `q × (n − 1)` among the `n` sorted values, interpolated linearly.
    /// The verb fails unless `q` is from 0 to 1.
    pub fn quantile<N: Numeric>(self, q: f64) -> Agg<Like<T, N::Ratio>>
    where
        T: Value<Present = N>,
    {
        self.then(Func::Aggregate(Aggregate::Quantile(q)))
    }

    /// The sample variance, which divides by `n − 1`, or null for fewer than two values.
    pub fn variance<N: Number>(self) -> Agg<Option<N::Float>>
    where
        T: Value<Present = N>,
    {
        self.then(Func::Aggregate(Aggregate::Variance))
    }

    /// The sample standard deviation, or null for fewer than two values.
    pub fn std<N: Number>(self) -> Agg<Option<N::Float>>
    where
        T: Value<Present = N>,
    {
        self.variance().then(Func::Sqrt)
    }

    /// Whether any value is true, or null if there are no values.
    pub fn any(self) -> Agg<T>
    where
        T: Value<Present = bool>,
    {
        self.max()
    }

    /// Whether every value is true, or null if there are no values.
    pub fn all(self) -> Agg<T>
    where
        T: Value<Present = bool>,
    {
        self.min()
    }
}

impl<T: Value> Agg<T> {
    /// Gives each row the aggregate of the rows that share its `key`.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// let best = calls.filter(|c| c.score.eq(c.score.max().over(c.site)))?;
    /// assert_eq!(best.column(|c| c.score)?.to_vec(), [0.9, 0.5]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    pub fn over(self, key: impl GroupKey) -> Expr<T> {
        self.broadcast().over(key)
    }

    /// Gives each row the aggregate of its group or, in a verb with no groups, of all rows.
    pub fn broadcast(self) -> Expr<T> {
        self.then(Func::Over)
    }
}

impl<T: Value> Expr<T> {
    /// Confines every window function and aggregate in this expression to the rows that share `key`.
    pub fn over(self, key: impl GroupKey) -> Self {
        let confine = |keys: Vec<Node>| arena::node(self.0)?.within(&keys);
        Self::at(arena::store(key.key_nodes().and_then(confine)))
    }
}
