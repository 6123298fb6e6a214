//! Verbs that keep the rows of a grouped dataset, in their order and with their identity.

use super::Grouped;
use super::couple::SetFields;
use super::project::Project;
use super::rows::ChooseRows;
use crate::dataset::{Dataset, Mode};
use crate::error::Result;
use crate::expr::{Cols, Condition, Expr, GroupKey, Handles, Lacks, Node, PerRow, Rules};
use crate::expr::{SelfContained, Temporal, arena, count, row_number, with_cols};
use crate::schema::internal::Layout;
use crate::schema::{Schema, Value, With};
use crate::time::Interval;

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Groups the rows by the period that their time falls in. The key is the period's start.
    ///
    /// It is `group_by(|c| time(c).truncate(period))`, except that `first`, `last` and window
    /// functions in [`agg`](Grouped::agg) follow the time. A period with no rows is no group.
    ///
    /// ```
    /// use patchframe::prelude::*;
    /// use patchframe::{Date, Interval};
    ///
    /// #[derive(Schema)]
    /// struct Rain { day: Date, mm: f64 }
    ///
    /// let rain = |month, day, mm| Ok(Rain { day: Date::new(2024, month, day)?, mm });
    /// let daily: Result<Vec<_>> = [rain(1, 5, 2.0), rain(1, 31, 1.0), rain(2, 1, 7.0)].into_iter().collect();
    /// let monthly = Dataset::from_rows(daily?)?
    ///     .resample(|c| c.day, Interval::months(1))?
    ///     .agg(|day, c| Aggs::<Rain> { day, mm: c.mm.sum() })?;
    /// assert_eq!(monthly.column(|c| c.mm)?.to_vec(), [3.0, 7.0]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the period is 0, or the time names a field that an erased dataset lacks.
    pub fn resample<T: Value<Present: Temporal>>(
        &self,
        time: impl FnOnce(Cols<S>) -> Expr<T> + Send,
        period: impl Into<Interval>,
    ) -> Result<Grouped<S, Expr<T>, M>> {
        let period = period.into();
        period.check_period()?;
        let grouped = self.group_by(|c| time(c).truncate(period))?;
        let time = grouped.keys[0].inputs().first().cloned();
        Ok(Grouped { time, ..grouped })
    }
}

impl<S: Schema, K: GroupKey, M: Mode> Grouped<S, K, M> {
    /// The trees, with each window function and aggregate in them seeing one group at a time.
    pub(super) fn confined(&self, nodes: Vec<Node>) -> Result<Vec<Node>> {
        nodes.iter().map(|node| node.within(&self.keys)).collect()
    }

    /// Like [`Dataset::filter`], within each group.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: u8, score: f64 }
    ///
    /// let calls = [(1, 0.2), (2, 0.3), (1, 0.9)].map(|(site, score)| Call { site, score });
    /// let best = Dataset::from_rows(calls)?
    ///     .group_by(|c| c.site)?
    ///     .filter(|c| c.score.eq(c.score.max().broadcast()))?;
    /// assert_eq!(best.column(|c| c.score)?.to_vec(), [0.3, 0.9]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a key or the test fails on a row.
    pub fn filter<C: Condition>(
        &self,
        test: impl FnOnce(Cols<S>) -> C + SelfContained,
    ) -> Result<Dataset<S, M>> {
        let test = with_cols::<S, _, _>(self.rows.fields(), test, |test| arena::node(test.test()))?;
        self.rows.derive(ChooseRows::Filter(test.within(&self.keys)?), &[])
    }

    /// At most the first `rows` rows of each group.
    ///
    /// # Errors
    /// If a key fails on a row.
    pub fn head(&self, rows: usize) -> Result<Dataset<S, M>> {
        self.filter(|_| row_number().le(rows as u64))
    }

    /// At most the last `rows` rows of each group.
    ///
    /// # Errors
    /// If a key fails on a row.
    pub fn tail(&self, rows: usize) -> Result<Dataset<S, M>> {
        self.filter(|_| count().rolling_around(0, usize::MAX).le(rows as u64))
    }

    /// Like [`Dataset::extend`], within each group.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Tick { venue: u8, price: f64 }
    /// #[derive(Schema)]
    /// struct Move { change: Option<f64> }
    ///
    /// let ticks = [(1, 2.0), (2, 9.0), (1, 2.5)].map(|(venue, price)| Tick { venue, price });
    /// let moves = Dataset::from_rows(ticks)?
    ///     .group_by(|c| c.venue)?
    ///     .extend(|c| Cols::<Move> { change: c.price - c.price.lag(1) })?;
    /// assert_eq!(moves.column(|c| c.change)?, [None, None, Some(0.5)]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a key or an expression fails on a row, or an erased dataset has one of the names.
    pub fn extend<C: Handles<PerRow>>(
        &self,
        build: impl FnOnce(Cols<S>) -> C + SelfContained,
    ) -> Result<Dataset<With<S, C::Schema>, M>>
    where
        S: Lacks<C::Schema>,
    {
        let nodes = self.confined(with_cols::<S, _, _>(self.rows.fields(), build, C::nodes)?)?;
        let layout = Layout::of::<C::Schema>()?;
        self.rows.derive(Project::extending(self.rows.frame(), layout, nodes)?, &[])
    }

    /// Like [`Dataset::assign`], within each group.
    ///
    /// # Errors
    /// If a key or an expression fails on a row, or the index is set.
    pub fn assign<R: Rules>(
        &self,
        rules: impl FnOnce(Cols<S>) -> R + SelfContained,
    ) -> Result<Dataset<S, M>> {
        let mut rules = self.rows.rules(rules)?;
        for coupling in &mut rules {
            coupling.rule = coupling.rule.within(&self.keys)?;
        }
        self.rows.derive(SetFields::Assign(rules), &[])
    }
}
