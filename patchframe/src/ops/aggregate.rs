//! Grouping and aggregation. Groups appear in the order of their first row.

use super::rows::ChooseRows;
use crate::dataset::{Dataset, Eager, Frame, Mode, Op, check_positions};
use crate::error::{Result, ensure};
use crate::expr::{Aggregate, Cols, Func, GroupKey, Handles, Node, PerGroup};
use crate::expr::{SelfContained, arena, with_cols};
use crate::schema::internal::Layout;
use crate::schema::keys::Groups;
use crate::schema::{FieldInfo, Schema};
use crate::util::debug::opaque_debug;
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

/// A dataset split by a key, waiting for [`agg`](Self::agg) or another verb.
///
/// In its verbs, every aggregate and window function sees only the rows of one group.
#[must_use]
pub struct Grouped<S, K, M = Eager> {
    pub(crate) rows: Dataset<S, M>,
    pub(crate) keys: Vec<Node>,
    /// What orders the rows of a resampled dataset.
    pub(crate) time: Option<Node>,
    pub(crate) key: PhantomData<fn() -> K>,
}
opaque_debug!(Grouped<S, K, M>);

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// Splits the rows by a field or a tuple of fields.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { species: String, seconds: f64 }
    /// #[derive(Schema)]
    /// struct Total { species: String, calls: u64, seconds: f64 }
    ///
    /// let call = |species: &str, seconds| Call { species: species.into(), seconds };
    /// let calls = Dataset::from_rows([call("wren", 1.0), call("owl", 4.0), call("wren", 2.0)])?;
    /// let totals = calls.group_by(|c| c.species)?.agg(|species, c| Aggs::<Total> {
    ///     species,
    ///     calls: count(),
    ///     seconds: c.seconds.sum(),
    /// })?;
    /// assert_eq!(totals.row(0)?.seconds, 3.0);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the key names a field that an erased dataset lacks.
    #[doc(alias = "groupby")]
    pub fn group_by<K: GroupKey>(
        &self,
        key: impl FnOnce(Cols<S>) -> K + SelfContained,
    ) -> Result<Grouped<S, K, M>> {
        let keys = with_cols::<S, _, _>(self.fields(), key, K::key_nodes)?;
        Ok(Grouped { rows: self.clone(), keys, time: None, key: PhantomData })
    }

    /// Aggregates all rows into one: `|c| Aggs::<T> { .. }`.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    ///
    /// #[derive(Schema)]
    /// struct Summary { calls: u64, best: f64 }
    ///
    /// let summary = calls.summarize(|c| Aggs::<Summary> { calls: count(), best: c.score.max() })?.row(0)?;
    /// assert_eq!((summary.calls, summary.best), (3, 0.9));
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an aggregate overflows or, there being no rows, is null in a field that is no `Option`.
    pub fn summarize<A: Handles<PerGroup>>(
        &self,
        build: impl FnOnce(Cols<S>) -> A + SelfContained,
    ) -> Result<Dataset<A::Schema, M>> {
        let values = with_cols::<S, _, _>(self.fields(), build, A::nodes)?;
        self.derive(Aggregation::new(Layout::of::<A::Schema>()?, Vec::new(), values), &[])
    }
}

impl<S: Schema, K: GroupKey, M: Mode> Grouped<S, K, M> {
    /// One row for each group, under a new identity: `|key, c| Aggs::<T> { .. }`.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    ///
    /// #[derive(Schema)]
    /// struct Best { site: String, score: f64 }
    ///
    /// let best = calls.group_by(|c| c.site)?.agg(|site, c| Aggs::<Best> { site, score: c.score.max() })?;
    /// assert_eq!(best.column(|c| c.score)?.to_vec(), [0.5, 0.9]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an expression fails on a row, or an aggregate overflows.
    pub fn agg<A: Handles<PerGroup>>(
        &self,
        build: impl FnOnce(K::PerGroup, Cols<S>) -> A + SelfContained,
    ) -> Result<Dataset<A::Schema, M>> {
        let mut keys = self.keys.iter().cloned();
        let mut next_key = || arena::store(Ok(keys.next().expect("`K` listed these keys")));
        let build = |cols| build(K::per_group(&mut next_key), cols);
        let values = with_cols::<S, _, _>(self.rows.fields(), build, A::nodes)?;
        let values = self.confined(values)?;
        self.rows_for(&values)?
            .derive(Aggregation::new(Layout::of::<A::Schema>()?, self.keys.clone(), values), &[])
    }

    /// The rows, sorted by time if they were resampled and one of `values` depends on their order.
    pub(super) fn rows_for<'a>(
        &self,
        values: impl IntoIterator<Item = &'a Node>,
    ) -> Result<Dataset<S, M>> {
        let follows_order = |node: &Node| match node.func() {
            Func::Aggregate(Aggregate::First | Aggregate::Last) => node.inputs() != self.keys,
            func => matches!(func, Func::Window(_)),
        };
        match &self.time {
            Some(time) if values.into_iter().flat_map(Node::walk).any(follows_order) => {
                self.rows.derive(ChooseRows::Sort(vec![(time.clone(), false)]), &[])
            }
            _ => Ok(self.rows.clone()),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Aggregation {
    /// With none, all rows are one group, even if there are no rows.
    pub keys: Vec<Node>,
    pub values: Vec<Node>,
    fields: Vec<FieldInfo>,
    index: Option<usize>,
    sliced: Vec<(usize, usize)>,
}

impl Aggregation {
    pub fn new(
        Layout { fields, index, sliced, .. }: Layout,
        keys: Vec<Node>,
        values: Vec<Node>,
    ) -> Self {
        Self { keys, values, fields, index, sliced }
    }
}

impl Op for Aggregation {
    fn check(&self, _: &[&Frame]) -> Result {
        ensure!(self.values.len() == self.fields.len(), Format, "a field has no aggregate");
        let sliced = self.sliced.iter().flat_map(|&(array, slice)| [array, slice]);
        check_positions(sliced.chain(self.index), self.fields.len())
    }

    fn describe(&self, inputs: &[&Frame]) -> String {
        let values = inputs[0].describe(&self.values);
        match self.keys.is_empty() {
            true => format!("summarize({values})"),
            false => format!("group_by({}).agg({values})", inputs[0].describe(&self.keys)),
        }
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let input = inputs[0];
        let groups = Groups::new(&input.compute(&self.keys)?, input.len())?;
        let count =
            if self.keys.is_empty() && !input.is_rehearsal { 1 } else { groups.first_rows.len() };
        let column = |(value, field): (&Node, &FieldInfo)| {
            input.per_group(value, &groups, count).map_err(|error| error.in_field(&field.name))
        };
        let columns = self.values.iter().zip(&self.fields).map(column).collect::<Result<_>>()?;
        let mut frame = Frame::new(self.fields.clone(), columns, count, self.index)?;
        for (field, value) in frame.fields.iter_mut().zip(&self.values) {
            field.windowing = input.windowing(field, value);
        }
        frame.couplings.add_declared(&self.sliced, &frame.fields)?;
        frame.inherit(input);
        Ok(frame)
    }
}
