//! Datasets from rows and from columns.

use super::{Dataset, Frame};
use crate::error::Result;
use crate::expr::arena::Scope;
use crate::expr::eval::Evaluator;
use crate::expr::{Cols, Func, Node, SelfContained, list_slots};
use crate::schema::Record;
use crate::schema::internal::{Layout, RowWriter};

impl<S: Record> Dataset<S> {
    /// A dataset of these rows, under a new identity.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Call { site: String, score: f64 }
    ///
    /// let calls = [("fen", 0.2), ("oak", 0.9), ("fen", 0.5)];
    /// let calls = Dataset::from_rows(calls.map(|(site, score)| Call { site: site.into(), score }))?;
    /// assert_eq!(calls.len(), 3);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an index value repeats.
    pub fn from_rows(rows: impl IntoIterator<Item = S>) -> Result<Self> {
        let layout = Layout::of::<S>()?;
        let columns = RowWriter::columns(&layout.fields, rows, S::write)?;
        let len = columns[0].len();
        Frame::declared(&layout, columns, len).map(Self::from_frame)
    }

    /// A dataset of these columns, under a new identity. With only constants it has one row.
    ///
    /// ```
    /// use patchframe::prelude::*;
    ///
    /// #[derive(Schema)]
    /// struct Label { digit: u8, split: String }
    ///
    /// let labels = Dataset::<Label>::from_columns(|| Cols::<Label> {
    ///     digit: column([3, 1, 4]),
    ///     split: lit("train"),
    /// })?;
    /// assert_eq!(labels.row(2)?.digit, 4);
    /// # Ok::<(), patchframe::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the columns differ in length, or an index value repeats.
    pub fn from_columns(build: impl FnOnce() -> Cols<S> + SelfContained) -> Result<Self> {
        let (scope, mut slots) = (Scope::open(&[]), Vec::new());
        list_slots::<S>(build(), &mut slots);
        let nodes = crate::expr::arena::nodes(&slots)?;
        drop(scope);
        from_nodes(&Layout::of::<S>()?, &nodes).map(Self::from_frame)
    }
}

fn from_nodes(layout: &Layout, nodes: &[Node]) -> Result<Frame> {
    let given = nodes.iter().flat_map(Node::walk).find_map(|node| match node.func() {
        Func::Values(values) => Some(values.len()),
        _ => None,
    });
    let len = given.unwrap_or(1);
    let mut evaluator = Evaluator::new(&[], None, len);
    let named = nodes.iter().zip(&layout.fields);
    let columns =
        named.map(|(node, field)| evaluator.evaluate(node).map_err(|e| e.in_field(&field.name)));
    Frame::declared(layout, columns.collect::<Result<_>>()?, len)
}
