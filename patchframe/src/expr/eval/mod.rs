//! Evaluates expression trees on Arrow columns. These kernels define what an expression means.

mod aggregate;
mod arrays;
mod compare;
mod grid;
mod numbers;
mod slices;

pub use aggregate::per_group;
pub use compare::{RowOrder, comparator};
pub use numbers::cast;

use super::{Func, Node};
use crate::error::{Error, Result, bail, ensure};
use crate::schema::{Column, Kind, Labels};
use arrow_arith::boolean;
use arrow_array::{Array, BooleanArray, StringViewArray, UInt32Array};
use arrow_buffer::BooleanBuffer;
use hashbrown::HashMap;
use std::sync::Arc;

/// Evaluates trees, whose fields are read as they are stored, on some rows of a table.
///
/// An error's position counts among the rows being evaluated.
pub struct Evaluator<'a> {
    columns: &'a [Column],
    labels: Option<&'a Labels>,
    /// The rows of the whole table.
    total: usize,
    /// All rows if absent.
    rows: Option<UInt32Array>,
    /// Each node is kept beside its result, so that its address is not used again.
    done: HashMap<usize, (Node, Column)>,
}

/// A column, or one value that stands for every row.
pub struct Operand {
    column: Column,
    is_constant: bool,
}

impl Operand {
    fn take(&self, rows: std::ops::Range<usize>) -> Result<Self> {
        let column =
            if self.is_constant { self.column.clone() } else { self.column.take_range(rows)? };
        Ok(Self { column, ..*self })
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(columns: &'a [Column], labels: Option<&'a Labels>, total: usize) -> Self {
        Self { columns, labels, total, rows: None, done: HashMap::new() }
    }

    /// An evaluator of only these rows of the table.
    pub fn on(&self, rows: UInt32Array) -> Self {
        Self { rows: Some(rows), ..Self::new(self.columns, self.labels, self.total) }
    }

    fn len(&self) -> usize {
        self.rows.as_ref().map_or(self.total, UInt32Array::len)
    }

    pub fn evaluate(&mut self, node: &Node) -> Result<Column> {
        if let Some((_, column)) = self.done.get(&node.address()) {
            return Ok(column.clone());
        }
        let column = match node.func() {
            Func::When => self.choose(node.inputs()),
            Func::Compare(_) | Func::Arithmetic(_) => self.binary(node),
            _ => self.general(node),
        }?;
        if node.is_shared() {
            self.done.insert(node.address(), (node.clone(), column.clone()));
        }
        Ok(column)
    }

    fn general(&mut self, node: &Node) -> Result<Column> {
        let mut inputs = Vec::with_capacity(node.inputs().len());
        for input in node.inputs() {
            inputs.push(self.evaluate(input)?);
        }
        self.apply(node.func(), &inputs)
    }

    fn binary(&mut self, node: &Node) -> Result<Column> {
        let [left, right] = node.inputs() else { return Err(malformed(node.func())) };
        // At most one side stays a constant, so that the result has every row.
        let right = self.operand(right, true)?;
        let left = self.operand(left, !right.is_constant)?;
        match node.func() {
            Func::Compare(how) => compare::compare(*how, &left, &right),
            Func::Arithmetic(how) => numbers::arithmetic(*how, &left, &right),
            other => Err(malformed(other)),
        }
    }

    fn operand(&mut self, node: &Node, may_be_constant: bool) -> Result<Operand> {
        Ok(match node.func() {
            Func::Literal(value) if may_be_constant => {
                Operand { column: value.clone(), is_constant: true }
            }
            _ => Operand { column: self.evaluate(node)?, is_constant: false },
        })
    }

    fn choose(&mut self, inputs: &[Node]) -> Result<Column> {
        let [test, chosen, other] = inputs else { return Err(malformed(&Func::When)) };
        let holds = truth(&self.evaluate(test)?)?;
        let (chosen, other) =
            (self.evaluate_where(chosen, &holds)?, self.evaluate_where(other, &!&holds)?);
        weave(&holds, &chosen, &other)
    }

    fn evaluate_where(&self, node: &Node, mask: &BooleanBuffer) -> Result<Column> {
        let own_row = |at: usize| self.rows.as_ref().map_or(at as u32, |rows| rows.value(at));
        let mut part = self.on(UInt32Array::from_iter_values(mask.set_indices().map(own_row)));
        part.evaluate(node).map_err(|error| {
            match error.position().and_then(|at| mask.set_indices().nth(at)) {
                Some(position) => error.at_position(position),
                None => error,
            }
        })
    }

    fn own_rows(&self, column: &Column) -> Result<Column> {
        self.rows.as_ref().map_or_else(|| Ok(column.clone()), |rows| column.take(rows))
    }

    fn apply(&self, func: &Func, inputs: &[Column]) -> Result<Column> {
        match (func, inputs) {
            (Func::Field(at) | Func::Stored(at), []) => {
                self.own_rows(self.columns.get(*at).ok_or_else(|| malformed(func))?)
            }
            (Func::Label, []) => match (self.labels, &self.rows) {
                (Some(labels), Some(rows)) => labels.take(rows),
                (Some(labels), None) => Ok(labels.column().clone()),
                (None, _) => Err(malformed(func)),
            },
            (Func::Literal(value), []) => value.take(&UInt32Array::from_value(0, self.len())),
            (Func::Values(values), []) => {
                let (given, rows) = (values.len(), self.total);
                ensure!(given == rows, Shape, "{given} values were given for {rows} rows");
                self.own_rows(values)
            }
            (Func::Computed(function), _) => function.run(inputs, self.len()),
            _ => kernel(func, inputs),
        }
    }
}

fn kernel(func: &Func, inputs: &[Column]) -> Result<Column> {
    match (func, inputs) {
        (Func::Negate, [a]) => numbers::negate(a),
        (Func::Abs, [a]) => numbers::abs(a),
        (Func::Sqrt, [a]) => numbers::sqrt(a),
        (Func::Cast(dtype), [a]) => numbers::cast(a, *dtype),
        (Func::Truncate(period), [a]) => numbers::truncate(a, *period),
        (Func::And, [a, b]) => Ok(bools(boolean::and_kleene(a.downcast()?, b.downcast()?)?)),
        (Func::Or, [a, b]) => Ok(bools(boolean::or_kleene(a.downcast()?, b.downcast()?)?)),
        (Func::Not, [a]) => Ok(bools(boolean::not(a.downcast()?)?)),
        (Func::IsNull, [a]) => Ok(bools(BooleanArray::new(!&validity(a), None))),
        (Func::Coalesce, [a, b]) => coalesce(a, b),
        (Func::Required(field), [a]) => match (a.require(), field) {
            (Ok(()), _) => Ok(a.clone()),
            (Err(error), Some(field)) => Err(error.in_field(field)),
            (Err(error), None) => Err(error),
        },
        (Func::PositionIn(values), [a]) => Column::of(compare::positions(a, values)?),
        (Func::IsIn(values), [a]) => {
            let found = compare::positions(a, values)?.iter().map(Option::is_some).collect();
            Ok(bools(BooleanArray::new(found, a.validity())))
        }
        (Func::StartsWith(prefix), [a]) => {
            let text = a.downcast::<StringViewArray>()?;
            Ok(bools(BooleanArray::from_unary(text, |text| text.starts_with(prefix))))
        }
        (Func::Refer, [a]) => Ok(a.clone().referring(None)),
        (Func::Dereference, [a]) => a.as_refs().and_then(|refs| refs.pool.take(&refs.at)),
        (Func::Between(axis), [start, stop]) => slices::between(axis, start, stop),
        (Func::Intersect, [a, b]) => Ok(a.as_slices()?.cut(b.as_slices()?)?.into()),
        (Func::Overlaps, [a, b]) => slices::overlaps(a.as_slices()?, b.as_slices()?),
        (Func::Volume, [a]) => slices::volume(a.as_slices()?),
        (Func::Start(axis), [a]) => slices::bound(a.as_slices()?, axis, |span| span.start),
        (Func::End(axis), [a]) => slices::bound(a.as_slices()?, axis, |span| span.stop),
        (Func::Slice { .. }, [array, by, others @ ..]) => arrays::slice(array, by, others),
        (Func::SliceRelative, [array, by]) => arrays::slice_relative(array, by.as_slices()?),
        (Func::Extent(axes), [array]) => arrays::extent(array, axes),
        (Func::Length(axis), [array]) => arrays::length(array, axis),
        (Func::OutOfBounds(outside), [array]) => arrays::out_of_bounds(array, *outside),
        (Func::Fill(fill), [array]) => arrays::fill(array, *fill),
        (Func::Materialize, [array]) => arrays::materialize(array),
        (Func::Aggregate(_) | Func::Over, _) => {
            bail!(InvalidArgument, "an aggregate needs a whole dataset, and cannot be used here")
        }
        _ => Err(malformed(func)),
    }
}

fn malformed(func: &Func) -> Error {
    crate::error::error!(InvalidArgument, "`{func:?}` has the wrong operands")
}

fn bools(values: BooleanArray) -> Column {
    Column::plain(Kind::Bool, Arc::new(values))
}

fn validity(column: &Column) -> BooleanBuffer {
    column.validity().map_or_else(|| BooleanBuffer::new_set(column.len()), |v| v.into_inner())
}

/// Where a condition is true, and not false or null.
pub fn truth(condition: &Column) -> Result<BooleanBuffer> {
    Ok(condition.downcast::<BooleanArray>()?.values() & &validity(condition))
}

/// `first`, with its nulls filled from `second`.
pub fn coalesce(first: &Column, second: &Column) -> Result<Column> {
    let Some(valid) = first.validity() else { return Ok(first.clone()) };
    let row = |row: usize| if valid.is_valid(row) { row } else { first.len() + row } as u32;
    Column::concat(&[first, second])?
        .take(&UInt32Array::from_iter_values((0..first.len()).map(row)))
}

/// The next row of `chosen` where `mask` is set, and of `other` where it is not.
fn weave(mask: &BooleanBuffer, chosen: &Column, other: &Column) -> Result<Column> {
    let mut next = [chosen.len() as u32, 0];
    let rows = mask.iter().map(|set| {
        next[usize::from(set)] += 1;
        next[usize::from(set)] - 1
    });
    Column::concat(&[chosen, other])?.take(&UInt32Array::from_iter_values(rows))
}
