//! Evaluates expression trees on Arrow columns. These kernels define what an expression means.

mod aggregate;
mod arithmetic;
mod arrays;
mod classes;
mod compare;
mod convert;
mod grid;
mod lists;
mod logic;
mod maths;
mod numbers;
mod ordinals;
mod rolling;
mod slices;
mod statistics;
mod steps;
mod text;
mod time;
mod window;

pub use aggregate::per_group;
pub use compare::{comparator, comparator_of_all};
pub use convert::{parse, to_text};
pub use lists::{ListFunc, flattened_items};
pub use maths::Maths;
pub use numbers::cast;
#[cfg(feature = "query")]
pub use ordinals::float_at;
pub use ordinals::ordinals;
pub use statistics::{Moments, check_quantile};
pub use text::{Pattern, TextFunc};
pub use time::{CalendarPart, TimeFunc};
pub use window::WindowFunc;

use super::{Comparison, Func, Node};
use crate::error::{Error, Result, bail, ensure};
use crate::schema::{Column, Kind, Labels, Value};
use arrow_array::{BooleanArray, StringViewArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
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
    fn map(&self, change: impl FnOnce(&Column) -> Result<Column>) -> Result<Self> {
        Ok(Self { column: change(&self.column)?, is_constant: self.is_constant })
    }

    /// Which of its own rows stands for `row`.
    fn own(&self, row: usize) -> usize {
        if self.is_constant { 0 } else { row }
    }

    /// How many rows it has beside `other`, and in which of them neither is null.
    fn rows_with(&self, other: &Self) -> Result<(usize, Option<NullBuffer>)> {
        let len = if self.is_constant { other.column.len() } else { self.column.len() };
        let validity = |side: &Self| {
            let own = side.column.len();
            let wanted = if side.is_constant { 1 } else { len };
            ensure!(own == wanted, Shape, "{own} values cannot be paired with {wanted}");
            Ok(match side.is_constant {
                true => side.column.is_null(0).then(|| NullBuffer::new_null(len)),
                false => side.column.validity(),
            })
        };
        Ok((len, NullBuffer::union(validity(self)?.as_ref(), validity(other)?.as_ref())))
    }
}

/// The rows that a kernel takes at once.
const BLOCK: usize = 64;

/// An operand's values a block at a time, so that one loop serves columns and constants.
struct Blocks<'a, T> {
    whole: &'a [[T; BLOCK]],
    /// The constant over and over, or else the last rows, filled up with the first.
    rest: [T; BLOCK],
}

impl<'a, T: Copy + Default> Blocks<'a, T> {
    fn new(values: &'a [T]) -> Self {
        let (whole, last) = values.as_chunks();
        let mut rest = [values.first().copied().unwrap_or_default(); BLOCK];
        rest[..last.len()].copy_from_slice(last);
        Self { whole, rest }
    }

    #[inline(always)]
    fn get(&self, number: usize) -> &[T; BLOCK] {
        self.whole.get(number).unwrap_or(&self.rest)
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

    /// Walks the tree with a stack of its own, since the thread's may be small.
    pub fn evaluate(&mut self, root: &Node) -> Result<Column> {
        let (mut pending, mut results) = (vec![(root, false)], Vec::new());
        while let Some((node, inputs_done)) = pending.pop() {
            if let Some((_, column)) = self.done.get(&node.address()).filter(|_| !inputs_done) {
                results.push(column.clone());
                continue;
            }
            let inputs = eager_inputs(node);
            if !inputs_done {
                pending.push((node, true));
                pending.extend(inputs.iter().rev().map(|input| (input, false)));
                continue;
            }
            let inputs = results.split_off(results.len() - inputs.len());
            let column = match node.func() {
                Func::When => self.choose(node.inputs())?,
                Func::Compare(_) | Func::Arithmetic(_) => binary(node, inputs)?,
                func => self.apply(func, &inputs).map_err(|error| self.explain(node, error))?,
            };
            if node.is_shared() {
                self.done.insert(node.address(), (node.clone(), column.clone()));
            }
            results.push(column);
        }
        Ok(results.remove(0))
    }

    /// Where `position_in(..).required()` meets a null, says which value was not found.
    fn explain(&self, node: &Node, error: Error) -> Error {
        let explained = || {
            let (Func::Required(_), [position]) = (node.func(), node.inputs()) else { return None };
            let (Func::PositionIn(_), [value]) = (position.func(), position.inputs()) else {
                return None;
            };
            let row = error.position()?;
            let value = self.evaluate_at(value, &[row as u32]).ok()?;
            let value = value.require().ok().map(|()| value.quoted(0))?;
            let message = format!("{value} is not among the values of `position_in`");
            Some(Error::new(error.kind(), message).at_position(row))
        };
        explained().unwrap_or(error)
    }

    /// Evaluates each test on the rows that no earlier one took, and each value on its own rows.
    fn choose(&self, inputs: &[Node]) -> Result<Column> {
        let (branches, [otherwise]) = inputs.as_chunks() else {
            return Err(malformed(&Func::When));
        };
        let mut rest: Vec<_> = (0..self.len() as u32).collect();
        let (mut values, mut order) = (Vec::new(), Vec::new());
        for [test, value] in branches {
            let holds = truth(&self.evaluate_at(test, &rest)?)?;
            let taken: Vec<_> = holds.set_indices().map(|at| rest[at]).collect();
            rest = (!&holds).set_indices().map(|at| rest[at]).collect();
            values.push(self.evaluate_at(value, &taken)?);
            order.extend(taken);
        }
        values.push(self.evaluate_at(otherwise, &rest)?);
        let mut places = vec![0; self.len()];
        for (place, row) in order.into_iter().chain(rest).enumerate() {
            places[row as usize] = place as u32;
        }
        Column::concat(&values.iter().collect::<Vec<_>>())?.take(&places.into())
    }

    fn evaluate_at(&self, node: &Node, positions: &[u32]) -> Result<Column> {
        let own_row = |&at: &u32| self.rows.as_ref().map_or(at, |rows| rows.value(at as usize));
        let mut part = self.on(UInt32Array::from_iter_values(positions.iter().map(own_row)));
        part.evaluate(node).map_err(|error| {
            match error.position().and_then(|at| positions.get(at)) {
                Some(&position) => error.at_position(position as usize),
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

/// The inputs that are evaluated on every row before `node` is. One literal beside an operator
/// stays a single value.
fn eager_inputs(node: &Node) -> &[Node] {
    let is_literal = |input: &Node| matches!(input.func(), Func::Literal(_));
    match (node.func(), node.inputs()) {
        (Func::When, _) => &[],
        (Func::Compare(_) | Func::Arithmetic(_), [_, right]) if is_literal(right) => {
            &node.inputs()[..1]
        }
        (Func::Compare(_) | Func::Arithmetic(_), [left, _]) if is_literal(left) => {
            &node.inputs()[1..]
        }
        (_, all) => all,
    }
}

fn binary(node: &Node, evaluated: Vec<Column>) -> Result<Column> {
    let constant = |column: &Column| Operand { column: column.clone(), is_constant: true };
    let every_row = |column: &Column| Operand { column: column.clone(), is_constant: false };
    let funcs: Vec<_> = node.inputs().iter().map(Node::func).collect();
    let (left, right) = match (&funcs[..], &evaluated[..]) {
        (_, [left, right]) => (every_row(left), every_row(right)),
        ([_, Func::Literal(right)], [left]) => (every_row(left), constant(right)),
        ([Func::Literal(left), _], [right]) => (constant(left), every_row(right)),
        _ => return Err(malformed(node.func())),
    };
    match node.func() {
        Func::Compare(how) => compare::compare(*how, &left, &right),
        Func::Arithmetic(how) => arithmetic::arithmetic(*how, &left, &right),
        other => Err(malformed(other)),
    }
}

fn kernel(func: &Func, inputs: &[Column]) -> Result<Column> {
    match (func, inputs) {
        (Func::Negate, [a]) => arithmetic::negate(a),
        (Func::Abs, [a]) => numbers::abs(a),
        (Func::Sqrt, [a]) => numbers::sqrt(a),
        (Func::Cast(dtype), [a]) if a.kind == Kind::Bool => convert::count_truth(a, *dtype),
        (Func::Cast(dtype), [a]) => numbers::cast(a, *dtype),
        (Func::And, [a, b]) => logic::and(a, b),
        (Func::Or, [a, b]) => logic::not(&logic::and(&logic::not(a)?, &logic::not(b)?)?),
        (Func::Not, [a]) => logic::not(a),
        (Func::IsNull, [a]) => Ok(bools(BooleanArray::new(!&validity(a), None))),
        (Func::Coalesce, [a, b]) => coalesce(a, b),
        (Func::Required(field), [a]) => match (a.require(), field) {
            (Ok(()), _) => Ok(a.clone()),
            (Err(error), Some(field)) => Err(error.in_field(field)),
            (Err(error), None) => Err(error),
        },
        (Func::PositionIn(values), [a]) => Column::of(compare::positions(a, values)?),
        (Func::ClassIn(labels), [a]) => classes::class_in(a, labels),
        (Func::IsIn(values), [a]) => {
            let found = compare::positions(a, values)?.iter().map(Option::is_some).collect();
            Ok(bools(BooleanArray::new(found, a.validity())))
        }
        (Func::StartsWith(prefix), [a]) => {
            let text = a.downcast::<StringViewArray>()?;
            Ok(bools(BooleanArray::from_unary(text, |text| text.starts_with(prefix))))
        }
        (Func::Maths(which), _) => which.apply(inputs),
        (Func::Text(which), _) => which.apply(inputs),
        (Func::Time(which), _) => which.apply(inputs),
        (Func::List(which), _) => which.apply(inputs),
        (Func::Composite, [_, ..]) => crate::schema::composite::labels(inputs),
        (Func::Member(name), [a]) => a.member(name),
        (Func::Refer, [a]) => Ok(a.clone().referring(None)),
        (Func::Dereference, [a]) => a.as_refs().and_then(|refs| refs.pool.take(&refs.at)),
        (Func::Between(axis), [start, stop]) => slices::between(axis, start, stop),
        (Func::Intersect, [a, b]) => slices::intersect(a.as_slices()?, b.as_slices()?),
        (Func::Along(axes), [a]) => Ok(a.as_slices()?.over(axes.clone())?.into()),
        (Func::Overlaps, [a, b]) => slices::overlaps(a.as_slices()?, b.as_slices()?),
        (Func::Volume, [a]) => slices::volume(a.as_slices()?),
        (Func::Start(axis), [a]) => slices::bound(a.as_slices()?, axis, |span| span.start),
        (Func::End(axis), [a]) => slices::bound(a.as_slices()?, axis, |span| span.stop),
        (Func::Slice { .. }, [array, by, others @ ..]) => arrays::slice(array, by, others),
        (Func::SliceRelative, [array, by]) => arrays::slice_relative(array, by.as_slices()?),
        (Func::AwaitWindow, [array]) => arrays::awaiting_window(array, true),
        (Func::Uncut, [array]) => arrays::awaiting_window(array, false),
        (Func::Covering, [array, by]) => arrays::covering(array, by.as_slices()?),
        (Func::Extent(axes), [array]) => arrays::extent(array, axes),
        (Func::SampleRate, [array]) => arrays::sample_rate(array),
        (Func::Length(axis), [array]) => arrays::length(array, axis),
        (Func::OutOfBounds(outside), [array]) => arrays::out_of_bounds(array, *outside),
        (Func::Fill(fill), [array]) => arrays::fill(array, *fill),
        (Func::MissingShare(value), [array]) => arrays::missing_share(array, *value),
        (Func::Step(step, kind), [_, ..]) => steps::apply(step, kind, inputs),
        (Func::Declare(role), [array]) => steps::declare(array, *role),
        (Func::Open(opening), [paths]) => opening.apply(paths),
        (Func::Unaugmented, [array]) => steps::unaugmented(array),
        (Func::Padded(_) | Func::Unread, [array]) => Ok(array.clone()),
        (Func::Reduce(how), [array]) => arrays::reduce(array, *how),
        (Func::Materialize, [array]) => arrays::materialize(array),
        (Func::Aggregate(_) | Func::Over, _) => {
            bail!(InvalidArgument, "an aggregate needs a whole dataset, and cannot be used here")
        }
        (Func::Window(_), _) => {
            bail!(
                InvalidArgument,
                "a window function needs a whole dataset, and cannot be used here"
            )
        }
        _ => Err(malformed(func)),
    }
}

fn malformed(func: &impl std::fmt::Debug) -> Error {
    crate::error::error!(InvalidArgument, "`{func:?}` has the wrong operands")
}

/// A column of what `make` gives for each value. Null stays null, and an error gives its position.
fn map_values<T, U: Value>(
    values: impl IntoIterator<Item = Option<T>>,
    mut make: impl FnMut(T) -> Result<U>,
) -> Result<Column> {
    let made = values.into_iter().enumerate().map(|(row, value)| {
        value.map(&mut make).transpose().map_err(|error| error.at_position(row))
    });
    U::collect(made.collect::<Result<Vec<_>>>()?.into_iter())
}

/// Each row's two values, or null if either is.
fn both<A, B>(
    a: impl IntoIterator<Item = Option<A>>,
    b: impl IntoIterator<Item = Option<B>>,
) -> impl Iterator<Item = Option<(A, B)>> {
    a.into_iter().zip(b).map(|(a, b)| a.zip(b))
}

/// Where a comparison of two whole columns is true.
fn holds(how: Comparison, left: &Column, right: &Column) -> Result<BooleanBuffer> {
    let every_row = |column: &Column| Operand { column: column.clone(), is_constant: false };
    truth(&compare::compare(how, &every_row(left), &every_row(right))?)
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
