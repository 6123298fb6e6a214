//! From rows to groups, and back. Aggregates skip nulls and propagate NaN.

use super::{Agg, Aggregate, Expr, Func, GroupKey};
use crate::schema::{Like, Number, Scalar, Value};

/// The number of rows in the group.
pub fn count() -> Agg<u64> {
    Expr::call(Func::Aggregate(Aggregate::Count), &[])
}

impl<T: Value> Expr<T> {
    /// The total, or null if there are no values. An integer total that does not fit is an error.
    pub fn sum<N: Number>(self) -> Agg<Like<T, N::Sum>>
    where
        T: Value<Present = N>,
    {
        self.then(Func::Aggregate(Aggregate::Sum))
    }

    /// The arithmetic mean, or null if there are no values.
    pub fn mean<N: Number>(self) -> Agg<Like<T, N::Float>>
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
}

impl<T: Value> Agg<T> {
    /// Gives each row the aggregate of the rows that share its `key`.
    pub fn over(self, key: impl GroupKey) -> Expr<T> {
        let mut inputs = vec![self.0];
        key.keys(&mut inputs);
        Expr::call(Func::Over, &inputs)
    }
}
