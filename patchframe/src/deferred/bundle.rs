//! Bundles: datasets whose cells are datasets.

use super::each::known;
use crate::dataset::cell::{cell, column_of};
use crate::dataset::{Dataset, Frame, Mode, Op};
use crate::error::{Result, ensure};
use crate::expr::{Agg, Aggregate, Aggs, Cols, Expr, Func, GroupKey, Handles, Node, PerGroup};
use crate::expr::{SelfContained, arena, with_cols};
use crate::ops::Grouped;
use crate::ops::concat_rows::{ConcatRows, Renumbered};
use crate::schema::keys::Groups;
use crate::schema::{Erased, FieldInfo, Key, Kind, Record, Schema, Value};
use crate::util::debug::clone_and_debug;
use patchframe_derive::Schema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The field in which [`Partition`] puts each group.
const ROWS: &str = "rows";

/// A dataset of one row, usually of a struct whose fields are datasets.
///
/// ```
/// use patchframe::bundle;
/// use patchframe::prelude::*;
///
/// #[derive(Schema)]
/// struct Tick { price: f64 }
/// #[derive(Schema)]
/// struct Days { monday: Dataset<Tick>, tuesday: Dataset<Tick> }
///
/// let day = |price| Dataset::from_rows([Tick { price }]);
/// let days = bundle(Days { monday: day(1.0)?, tuesday: day(2.0)? })?;
/// let both = days.extract(|c| c.monday.each_with(c.tuesday, |a, b| a.concat_rows_renumbered([&b])))?;
/// assert_eq!(both.column(|c| c.price)?.to_vec(), [1.0, 2.0]);
/// # Ok::<(), patchframe::Error>(())
/// ```
///
/// # Errors
/// If a value cannot be stored.
pub fn bundle<S: Record>(row: S) -> Result<Dataset<S>> {
    Dataset::from_rows([row])
}

/// A key and the rows that share it.
#[derive(Schema)]
pub struct Group<K: Value, S: Schema> {
    /// The shared key.
    pub key: K,
    /// The rows, in their order and with their index values, identity and couplings.
    pub rows: Dataset<S>,
}
clone_and_debug!(Group<K: Value, S: Schema> { key: K, rows: Dataset<S> });

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// One row for each value of `key`, in order of first appearance, with its rows in a cell.
    /// For several keys, see [`Grouped::partition`].
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { species: String, score: f64 }
    ///
    /// let call = |species: &str, score| Call { species: species.into(), score };
    /// let calls = Dataset::from_rows([call("wren", 0.2), call("owl", 0.5), call("wren", 0.9)])?;
    /// let best = calls
    ///     .partition(|c| c.species)?
    ///     .flatten(|group| group.rows.each(|rows| rows.sort_by(|c| c.score.desc())?.head(1)))?;
    /// assert_eq!(best.column(|c| c.score)?.to_vec(), [0.9, 0.5]);
    /// assert_eq!(best.identity(), calls.identity());
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the key fails on a row.
    pub fn partition<K: Value<Present: Key>>(
        &self,
        key: impl FnOnce(Cols<S>) -> Expr<K> + SelfContained,
    ) -> Result<Dataset<Group<K, S>, M>> {
        self.group_by(key)?.partition(|key, rows| Aggs::<Group<K, S>> { key, rows })
    }

    /// The dataset in the one row of a bundle.
    ///
    /// # Errors
    /// If there is not exactly one row, or a coupling of the cell fails.
    pub fn extract<T: Schema>(
        &self,
        cell: impl FnOnce(Cols<S>) -> Expr<Dataset<T>> + SelfContained,
    ) -> Result<Dataset<T, M>> {
        self.unbundle(cell, Way::Extract)
    }

    /// The datasets in one column, stacked as by [`concat_rows`](Self::concat_rows).
    ///
    /// # Errors
    /// If an index value repeats, the cells differ in their couplings, or a coupling fails.
    pub fn flatten<T: Schema>(
        &self,
        cells: impl FnOnce(Cols<S>) -> Expr<Dataset<T>> + SelfContained,
    ) -> Result<Dataset<T, M>> {
        self.unbundle(cells, Way::Flatten)
    }

    /// Like [`flatten`](Self::flatten), with the rows numbered afresh under a new identity.
    ///
    /// # Errors
    /// If the cells differ in their couplings, or a coupling fails.
    pub fn flatten_renumbered<T: Schema<Index: Renumbered>>(
        &self,
        cells: impl FnOnce(Cols<S>) -> Expr<Dataset<T>> + SelfContained,
    ) -> Result<Dataset<T, M>> {
        self.unbundle(cells, Way::FlattenRenumbered)
    }

    fn unbundle<T: Schema>(
        &self,
        cells: impl FnOnce(Cols<S>) -> Expr<Dataset<T>>,
        way: Way,
    ) -> Result<Dataset<T, M>> {
        let cells = with_cols::<S, _, _>(self.fields(), cells, |cells| arena::node(cells.0))?;
        Dataset::checked(self.derive::<T>(Unbundle { cells, way }, &[])?.state)
    }
}

impl<S: Schema, K: GroupKey, M: Mode> Grouped<S, K, M> {
    /// One row for each group, from its key and its rows: `|key, rows| Aggs::<T> { .. }`.
    ///
    /// # Errors
    /// If a key fails on a row.
    pub fn partition<A: Handles<PerGroup>>(
        &self,
        build: impl FnOnce(K::PerGroup, Agg<Dataset<S>>) -> A + Send,
    ) -> Result<Dataset<A::Schema, M>> {
        let cells = self.rows.derive::<Erased>(Partition(self.keys.clone()), &[])?;
        let keys = (0..self.keys.len()).map(Node::field).collect();
        Grouped::<_, K, M> { rows: cells, keys, time: None, key: self.key }.agg(|key, c| {
            build(key, c.col::<Dataset<S>>(ROWS).then(Func::Aggregate(Aggregate::First)))
        })
    }
}

/// Gives each group's keys, and then its rows.
#[derive(Debug, Serialize, Deserialize)]
pub struct Partition(Vec<Node>);

impl Op for Partition {
    fn describe(&self, inputs: &[&Frame]) -> String {
        format!("partition({})", inputs[0].describe(&self.0))
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let input = inputs[0];
        let keys = input.compute(&self.0)?;
        let groups = Groups::new(&keys, input.len())?;
        let mut members = vec![Vec::new(); groups.first_rows.len()];
        for (row, &group) in groups.of_row.iter().enumerate() {
            members[group as usize].push(row as u32);
        }
        let cells = members.into_iter().map(|rows| Ok(Some(Arc::new(input.take(&rows.into())?))));
        let cells = column_of(cells.collect::<Result<Vec<_>>>()?, Some(input.signature().into()));

        let (first_rows, len) = (groups.first_rows.into(), cells.len());
        let keys = keys.iter().map(|key| key.take(&first_rows));
        let columns = keys.chain([Ok(cells)]).collect::<Result<_>>()?;
        let keys =
            (1..=self.0.len()).map(|at| FieldInfo::new(&format!("key{at}"), Kind::Any, true));
        let fields = keys.chain([FieldInfo::new(ROWS, Kind::Any, false)]).collect();
        let mut frame = Frame::new(fields, columns, len, None)?;
        frame.inherit(input);
        Ok(frame)
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unbundle {
    cells: Node,
    way: Way,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Way {
    Extract,
    Flatten,
    FlattenRenumbered,
}

impl Op for Unbundle {
    fn describe(&self, inputs: &[&Frame]) -> String {
        let verb = if self.way == Way::Extract { "extract" } else { "flatten" };
        format!("{verb}({})", inputs[0].describe([&self.cells]))
    }

    fn rehearses_outline(&self) -> bool {
        true
    }

    fn run(&self, inputs: &[&Frame]) -> Result<Frame> {
        let (bundle, rows) = (inputs[0], inputs[0].len());
        ensure!(
            self.way != Way::Extract || rows == 1 || bundle.is_rehearsal,
            Shape,
            "`extract` needs one row, and there are {rows}; `filter` first, or `flatten`"
        );
        let column = bundle.compute_one(&self.cells)?;
        column.require().map_err(|error| bundle.name_row(error, None))?;
        let cells = (0..rows).filter_map(|row| cell(&column, row).transpose());
        let mut cells = cells.collect::<Result<Vec<_>>>()?;
        if cells.is_empty() {
            cells.push(Frame::empty(known(&column.kind)?)?.into());
        }
        let mut frame = match self.way {
            Way::Extract => Frame::clone(&cells[0]),
            _ => ConcatRows { renumbers: self.way == Way::FlattenRenumbered }
                .run(&cells.iter().map(|cell| &**cell).collect::<Vec<_>>())
                .map_err(|error| {
                    error.reworded("`concat_rows_renumbered`", "`flatten_renumbered`")
                })?,
        };
        frame.inherit(bundle);
        Ok(frame)
    }
}
