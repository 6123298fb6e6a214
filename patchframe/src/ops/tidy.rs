//! Counting rows, and dropping those that repeat or lack a value.

use super::rows::ChooseRows;
use crate::dataset::{Dataset, Mode};
use crate::error::{Result, ensure};
use crate::expr::{Aggs, Cols, Expr, Func, Node, Selection, SelfContained, count, with_cols};
use crate::schema::{FieldInfo, Key, Schema, Value};
use patchframe_derive::Schema;

/// A key, and how many rows have it.
#[derive(Schema, Clone, Debug, PartialEq)]
pub struct Counted<K: Value> {
    /// The shared key.
    pub key: K,
    /// The number of rows.
    pub count: u64,
}

impl<S: Schema, M: Mode> Dataset<S, M> {
    /// How many rows have each value of `key`, in order of first appearance. For several keys,
    /// aggregate a [`group_by`](Self::group_by) with [`count`].
    ///
    /// ```
    /// use patchframe::ops::Counted;
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Clip { digit: u8 }
    ///
    /// let clips = Dataset::from_rows([7, 3, 7].map(|digit| Clip { digit }))?;
    /// assert_eq!(clips.count_by(|c| c.digit)?.row(0)?, Counted { key: 7, count: 2 });
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the key fails on a row.
    #[doc(alias = "value_counts")]
    pub fn count_by<K: Value<Present: Key>>(
        &self,
        key: impl FnOnce(Cols<S>) -> Expr<K> + SelfContained,
    ) -> Result<Dataset<Counted<K>, M>> {
        self.group_by(key)?.agg(|key, _| Aggs::<Counted<K>> { key, count: count() })
    }

    /// The first of each set of rows that agree in every field, a declared index too. Null equals
    /// null here, and NaN equals NaN.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Day { rain: Option<f64> }
    ///
    /// let days = Dataset::from_rows([Some(2.0), None, Some(2.0)].map(|rain| Day { rain }))?;
    /// assert_eq!(days.distinct()?.column(|c| c.rain)?, [Some(2.0), None]);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a field holds lists, slices, arrays or datasets.
    pub fn distinct(&self) -> Result<Self> {
        for FieldInfo { name, kind, .. } in self.fields() {
            ensure!(
                kind.is_scalar(),
                SchemaMismatch,
                "field `{name}` is `{kind}`, which cannot be compared; use `distinct_by`"
            );
        }
        self.derive(ChooseRows::Distinct(self.frame().field_nodes()), &[])
    }

    /// The rows with a value in every field. NaN is a value.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Day { rain: Option<f64> }
    ///
    /// let days = Dataset::from_rows([Some(2.0), None, Some(2.0)].map(|rain| Day { rain }))?;
    /// assert_eq!(days.drop_nulls()?.len(), 2);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a coupling fails on a row.
    #[doc(alias = "dropna")]
    pub fn drop_nulls(&self) -> Result<Self> {
        let fields = self.fields().iter().zip(self.frame().field_nodes());
        self.without_nulls(
            fields.filter_map(|(field, node)| field.nullable.then_some(node)).collect(),
        )
    }

    /// The rows with a value in each of these fields or expressions.
    ///
    /// # Errors
    /// If an expression fails on a row.
    pub fn drop_nulls_in<F: Selection>(
        &self,
        fields: impl FnOnce(Cols<S>) -> F + SelfContained,
    ) -> Result<Self> {
        let nodes = with_cols::<S, _, _>(self.fields(), fields, F::selected)?;
        // An erased field that is taken without its `Option` would fail at the very nulls.
        let stored = |node: Node| node.as_handle().map_or(node, Node::field);
        self.without_nulls(nodes.into_iter().map(stored).collect())
    }

    fn without_nulls(&self, values: Vec<Node>) -> Result<Self> {
        match values.is_empty() {
            true => Ok(self.clone()),
            false => self.derive(ChooseRows::Filter(any_null(&values)?.then(Func::Not)?), &[]),
        }
    }
}

/// A balanced tree, so that a wide table stays within the limit on depth.
fn any_null(values: &[Node]) -> Result<Node> {
    if let [only] = values {
        return only.clone().then(Func::IsNull);
    }
    let (left, right) = values.split_at(values.len() / 2);
    Node::new(Func::Or, vec![any_null(left)?, any_null(right)?])
}
