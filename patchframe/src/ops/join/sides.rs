//! Expressions over two frames, whose fields are numbered left first.

use super::pairs::PIECE;
use crate::dataset::Frame;
use crate::error::{Error, Result};
use crate::expr::eval::Evaluator;
use crate::expr::{Func, Node};
use crate::schema::Column;
use arrow_array::UInt32Array;

pub const LEFT: usize = 0;
pub const RIGHT: usize = 1;

#[derive(Clone, Copy)]
pub struct Sides<'a>(pub [&'a Frame; 2]);

impl<'a> Sides<'a> {
    pub fn lens(self) -> [usize; 2] {
        self.0.map(Frame::len)
    }

    fn split(self) -> usize {
        self.0[LEFT].fields.len()
    }

    /// The one side that `node` reads, or `None` if it reads both. A constant is on the left.
    pub fn of(self, node: &Node) -> Option<usize> {
        let reads = |right: bool| node.fields().any(|at| (at >= self.split()) == right);
        match (reads(false), reads(true)) {
            (true, true) => None,
            (_, right) => Some(usize::from(right)),
        }
    }

    /// Two operands as left and right, and whether that swaps them, if each reads its own side.
    pub fn across(self, operands: &[Node]) -> Option<([&Node; 2], bool)> {
        let [a, b] = operands else { return None };
        match (self.of(a)?, self.of(b)?) {
            (LEFT, RIGHT) => Some(([a, b], false)),
            (RIGHT, LEFT) => Some(([b, a], true)),
            _ => None,
        }
    }

    /// Evaluates a node that reads only `side`, on each of that side's rows.
    pub fn compute(self, side: usize, node: &Node) -> Result<Column> {
        self.0[side].compute_one(&node.renumber(|at| Ok(at - side * self.split()))?)
    }

    pub fn compute_both(self, [left, right]: [&Node; 2]) -> Result<[Column; 2]> {
        Ok([self.compute(LEFT, left)?, self.compute(RIGHT, right)?])
    }

    /// The name of both nodes, if they are plain fields that share one.
    pub fn shared_name(self, [left, right]: [&Node; 2]) -> Option<&'a str> {
        let name = self.0[LEFT].fields[left.as_handle()?].name();
        (name == self.0[RIGHT].fields[right.as_handle()? - self.split()].name()).then_some(name)
    }
}

/// An expression of pairs of rows. Its parts that read one side are worked out once for each row.
pub struct OfPairs<'a> {
    sides: Sides<'a>,
    /// Its fields are positions in `parts`.
    node: Node,
    parts: Vec<(usize, Column)>,
}

impl<'a> OfPairs<'a> {
    pub fn new(sides: Sides<'a>, node: &Node) -> Result<Self> {
        let mut parts = Vec::new();
        let mut part = |node: &Node| {
            let Some(side) = sides.of(node).filter(|_| node.fields().next().is_some()) else {
                return Ok(None);
            };
            parts.push((side, sides.compute(side, node)?));
            Ok(Some(Node::field(parts.len() - 1)))
        };
        let node = node.rewrite(&mut |node| match (part(node)?, node.func()) {
            // A branch must not be evaluated for the pairs that do not take it.
            (None, Func::When) => {
                node.rewrite(&mut |node| node.as_field().map_or(Ok(None), |_| part(node))).map(Some)
            }
            (found, _) => Ok(found),
        })?;
        let pairs = Self { sides, node, parts };
        pairs.piece(&[], &[]).map(|_| pairs)
    }

    /// The value for each pair.
    pub fn evaluate(&self, left: &[u32], right: &[u32]) -> Result<Column> {
        if left.len() <= PIECE {
            return self.piece(left, right);
        }
        let pieces = left.chunks(PIECE).zip(right.chunks(PIECE));
        let pieces = pieces.map(|(left, right)| self.piece(left, right));
        Column::concat(&pieces.collect::<Result<Vec<_>>>()?.iter().collect::<Vec<_>>())
    }

    fn piece(&self, left: &[u32], right: &[u32]) -> Result<Column> {
        let rows = [left, right].map(|rows| UInt32Array::from(rows.to_vec()));
        let columns = self.parts.iter().map(|(side, column)| column.take(&rows[*side]));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let label =
            |side: usize, at| self.sides.0[side].labels.quoted(rows[side].value(at) as usize);
        let name_pair = |error: Error| match error.position().filter(|&at| at < left.len()) {
            Some(at) => error.at_row(format!("{} with {}", label(LEFT, at), label(RIGHT, at))),
            None => error,
        };
        Evaluator::new(&columns, None, left.len()).evaluate(&self.node).map_err(name_pair)
    }
}
