//! Evaluates expressions on a frame, couplings included.

use super::Frame;
use super::coupling::Resolver;
use super::grids::sharing_grids;
use super::windowing::Releaser;
use crate::error::Result;
use crate::expr::eval::{Evaluator, per_group};
use crate::expr::{Func, Node};
use crate::schema::keys::Groups;
use crate::schema::{Column, FieldInfo, Kind};
use crate::util::parallel;
use arrow_array::UInt32Array;

/// The most rows that one thread evaluates at once, where that runs the user's code.
const BLOCK_ROWS: usize = 1024;
/// The same, where a step's results are arrays in memory that a later step consumes.
const ARRAY_BLOCK_ROWS: usize = 4;

/// Expressions made ready for one frame: they read its stored columns only.
#[derive(Clone)]
pub struct Bound {
    pub nodes: Vec<Node>,
    /// What to call each in errors. Only the names mean anything.
    pub fields: Vec<FieldInfo>,
}

impl Bound {
    /// Whether evaluating reads samples or runs the user's code.
    pub fn is_costly(&self) -> bool {
        self.nodes.iter().any(Node::is_costly)
    }

    fn block_rows(&self) -> usize {
        let makes_arrays = |node: &Node| match node.func() {
            Func::Computed(function) => matches!(function.kind, Kind::Array(_)),
            func => *func == Func::Materialize,
        };
        if self.nodes.iter().flat_map(Node::walk).any(makes_arrays) {
            ARRAY_BLOCK_ROWS
        } else {
            BLOCK_ROWS
        }
    }
}

impl Frame {
    /// Writes the couplings into `nodes`, and works out their aggregates and window functions.
    pub fn bind(&self, nodes: &[Node]) -> Result<Bound> {
        let mut resolver = Resolver::new(&self.couplings, &self.fields);
        let mut releaser = Releaser::new(&self.fields);
        let mut bind = |node: &Node| {
            releaser.release(&resolver.resolve(node)?)?.rewrite(&mut |node| match (
                node.func(),
                node.inputs(),
            ) {
                (Func::Over, [value, keys @ ..]) => {
                    Ok(Some(Node::leaf(Func::Values(self.over(value, keys)?))))
                }
                (Func::Window(which), inputs) => {
                    let values = which.evaluate(inputs, self.len(), &|node| self.compute_one(node));
                    let values = values.map_err(|error| self.name_row(error, None))?;
                    Ok(Some(Node::leaf(Func::Values(values))))
                }
                (Func::Values(values), _) if self.is_rehearsal => {
                    Ok(Some(Node::leaf(Func::Values(values.take_range(0..0)?))))
                }
                _ => Ok(None),
            })
        };
        let name = |node: &Node| FieldInfo::new(&node.describe(&self.fields), Kind::Any, true);
        // One slice may cut an array through its coupling, and another here.
        let shared = sharing_grids(nodes, &self.couplings.0);
        Ok(Bound {
            nodes: shared.iter().map(&mut bind).collect::<Result<_>>()?,
            fields: nodes.iter().map(name).collect(),
        })
    }

    fn over(&self, value: &Node, keys: &[Node]) -> Result<Column> {
        let groups = Groups::new(&self.compute(keys)?, self.len())?;
        let reduced = self.per_group(value, &groups, groups.first_rows.len())?;
        reduced.take(&groups.of_row.into())
    }

    /// Evaluates a tree of aggregates once for each of `count` groups of this frame's rows.
    pub fn per_group(&self, node: &Node, groups: &Groups, count: usize) -> Result<Column> {
        per_group(node, groups, count, &mut |node| self.compute_one(node))
            .map_err(|error| self.name_row(error, None))
    }

    /// Evaluates on the calling thread, at `rows` or at every row. Errors name the row.
    pub fn evaluate(&self, bound: &Bound, rows: Option<&[u32]>) -> Result<Vec<Column>> {
        let mut evaluator = Evaluator::new(&self.columns, Some(&self.labels), self.len());
        if let Some(rows) = rows {
            evaluator = evaluator.on(UInt32Array::from_iter_values(rows.iter().copied()));
        }
        let evaluate = |(node, field): (&Node, &FieldInfo)| {
            evaluator
                .evaluate(node)
                .map_err(|error| self.name_row(error.in_field(&field.name), rows))
        };
        bound.nodes.iter().zip(&bound.fields).map(evaluate).collect()
    }

    /// Evaluates every row, in blocks on all cores if that is costly.
    pub fn evaluate_all(&self, bound: &Bound) -> Result<Vec<Column>> {
        self.evaluate_until(bound, &|| false)
    }

    /// Like [`evaluate_all`](Self::evaluate_all), but fails once `stop` says so.
    pub fn evaluate_until(&self, bound: &Bound, stop: parallel::Stop<'_>) -> Result<Vec<Column>> {
        if !bound.is_costly() || self.len() == 0 {
            return self.evaluate(bound, None);
        }
        let size = bound.block_rows().min(self.len().div_ceil(16 * parallel::threads()));
        let _pass = crate::source::ChunkCache::global().pass();
        let bar = crate::util::progress::bar(self.shows_progress, self.len());
        let block = |rows: std::ops::Range<usize>| {
            crate::error::ensure!(!stop(), Other, "the job was cancelled");
            let rows: Vec<_> = (rows.start as u32..rows.end as u32).collect();
            let columns = self.evaluate(bound, Some(&rows));
            bar.inc(rows.len() as u64);
            columns
        };
        let blocks = parallel::try_map(parallel::ranges(self.len(), size), block)?;
        let whole =
            |at: usize| Column::concat(&blocks.iter().map(|block| &block[at]).collect::<Vec<_>>());
        (0..bound.nodes.len()).map(whole).collect()
    }

    /// Binds `nodes` and evaluates them on every row.
    pub fn compute(&self, nodes: &[Node]) -> Result<Vec<Column>> {
        self.evaluate_all(&self.bind(nodes)?)
    }

    pub fn compute_one(&self, node: &Node) -> Result<Column> {
        Ok(self.compute(std::slice::from_ref(node))?.remove(0))
    }

    /// Expressions over its fields, in about the words that made them.
    pub fn describe<'a>(&self, nodes: impl IntoIterator<Item = &'a Node>) -> String {
        nodes.into_iter().map(|node| node.describe(&self.fields)).collect::<Vec<_>>().join(", ")
    }

    /// The tree of every field, in order.
    pub fn field_nodes(&self) -> Vec<Node> {
        (0..self.fields.len()).map(Node::field).collect()
    }
}
