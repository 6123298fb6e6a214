//! Lowers grouping. Groups are ordered by the place of their first row.

use super::errors::caught;
use super::kernel::{Kernel, Place};
use super::order::{is_own_key, key, opaque};
use super::relation::{OrderKey, Relation, Wired, named};
use super::work::Work;
use crate::array::DType;
use crate::column::Wire;
use crate::dataset::Frame;
use crate::error::Result;
use crate::expr::{Aggregate, Func, Node};
use crate::ops::aggregate::Aggregation;
use crate::schema::Kind;
use arrow_schema::DataType;
use datafusion::functions_aggregate::expr_fn::{count, first_value, last_value, max, min, sum};
use datafusion::logical_expr::expr::NullTreatment;
use datafusion::logical_expr::{Expr, ExprFunctionExt, LogicalPlan, SortExpr, cast, lit};
use hashbrown::{HashMap, HashSet};

/// Holds the exact total of any number of 64-bit integers that a machine could add up.
const TOTAL: DataType = DataType::Decimal128(38, 0);

/// Rows that are being grouped, and the aggregates asked of them so far.
struct Grouping {
    input: Relation,
    keys: Vec<Wired>,
    /// The columns whose very values a key has, each with that key.
    same_as_key: HashMap<String, Expr>,
    /// Each row's place in the order.
    place: Wired,
    /// Each with its name.
    aggregates: Vec<(Expr, String)>,
}

impl Grouping {
    /// `values` are columns of `input` that aggregates will read.
    fn new(mut input: Relation, keys: &[Wired], values: &[Wired]) -> Result<Self> {
        input.columns.extend_from_slice(values);
        let place = ("place", input.place());
        let (hides, names) = (joins_groups(&input.plan), input.names.clone());
        let grouped = |column| match hides && is_own_key(column) {
            true => ("key", opaque(column, &names)),
            false => ("key", key(column, 0, &names)),
        };
        let mut added = input.add(keys.iter().map(grouped).chain([place]).collect())?;
        let place = added.pop().expect("the place was added last");
        let same = keys.iter().zip(&added).filter(|(column, _)| is_own_key(column));
        let same_as_key = same.map(|(column, key)| (column.name.clone(), key.expr())).collect();
        Ok(Self { input, keys: added, same_as_key, place, aggregates: Vec::new() })
    }

    fn ask(&mut self, hint: &str, aggregate: Expr) -> Expr {
        if let Some((_, name)) = self.aggregates.iter().find(|known| known.0 == aggregate) {
            return named(name);
        }
        named(&self.aggregates.push_mut((aggregate, self.input.names.fresh(hint))).1)
    }

    fn in_order(&self) -> Vec<SortExpr> {
        vec![self.place.expr().sort(true, false)]
    }

    /// The groups, with the columns that `values` make of the aggregates.
    fn finish(mut self, values: Vec<(&str, (Expr, Wire))>) -> Result<Relation> {
        let first = match self.keys.is_empty() {
            true => (self.ask("count", count(lit(1))), Wire::plain(Kind::Number(DType::I64))),
            false => (self.ask("first_place", min(self.place.expr())), self.place.wire.clone()),
        };
        let Self { mut input, mut keys, aggregates, .. } = self;
        let mut seen = HashSet::new();
        keys.retain(|key| seen.insert(key.name.clone()));
        let aggregates = aggregates.into_iter().map(|(aggregate, name)| aggregate.alias(name));
        input.then(|plan| plan.aggregate(keys.iter().map(Wired::expr), aggregates))?;
        if keys.is_empty() {
            // A filter on constants would sink below the one group, which comes even from no rows.
            input.then(|plan| plan.limit(0, Some(1)))?;
        }
        (input.columns, input.labels, input.order) = (Vec::new(), None, Vec::new());
        input.columns = input.add(values.into_iter().chain([("place", first)]).collect())?;
        input.order.extend(input.columns.pop().map(|column| OrderKey { column, descends: false }));
        Ok(input)
    }

    fn reduce(
        &mut self,
        which: Aggregate,
        of: Option<&Wired>,
        place: &Place,
    ) -> Result<Option<(Expr, Wire)>> {
        let rows = Wire::plain(Kind::Number(DType::U64));
        let Some(of) = of else {
            return Ok(Some((cast(self.ask("count", count(lit(1))), DataType::UInt64), rows)));
        };
        let (value, wire) = (of.expr(), of.wire.clone());
        Ok(Some(match which {
            Aggregate::Count => (cast(self.ask("count", count(value)), DataType::UInt64), rows),
            // As it stands, a key lets a filter on it sink below the grouping.
            Aggregate::First if let Some(key) = self.same_as_key.get(&of.name) => {
                (key.clone(), wire)
            }
            Aggregate::First | Aggregate::Last => {
                let pick = if which == Aggregate::First { first_value } else { last_value };
                // Unless told to ignore nulls, `last_value` panics on a batch that the filter empties.
                let picked = pick(value.clone(), self.in_order())
                    .order_by(self.in_order())
                    .null_treatment(NullTreatment::IgnoreNulls)
                    .filter(value.is_not_null());
                (self.ask("pick", picked.build().map_err(caught)?), wire)
            }
            Aggregate::Min | Aggregate::Max if wire.is_plain() => {
                self.extreme(which == Aggregate::Min, of)
            }
            Aggregate::Sum | Aggregate::Mean => self.total(which == Aggregate::Mean, of, place),
            _ => return Ok(None),
        }))
    }

    fn extreme(&mut self, least: bool, of: &Wired) -> (Expr, Wire) {
        // NaN wins either way.
        let key = key(of, if least { 0 } else { u64::MAX }, &self.input.names).0;
        let extreme = if least { self.ask("min", min(key)) } else { self.ask("max", max(key)) };
        let (Kind::Number(dtype), true) = (of.wire.kind.clone(), of.wire.kind.is_float()) else {
            return (extreme, of.wire.clone());
        };
        let kernel =
            Kernel::new(&self.input.names, "float", of.wire.data_type.clone(), Work::Float(dtype));
        (kernel.call(vec![extreme]), of.wire.clone())
    }

    fn total(&mut self, is_mean: bool, of: &Wired, place: &Place) -> (Expr, Wire) {
        let Wire { kind, data_type, .. } = &of.wire;
        let wide = if kind.is_float() { DataType::Float64 } else { TOTAL };
        let total = self
            .ask("sum", sum(if wide == *data_type { of.expr() } else { cast(of.expr(), wide) }));
        let (dtype, name) = match kind {
            Kind::Number(DType::F32) => (DType::F32, "as_f32"),
            _ if is_mean || kind.is_float() => (DType::F64, "as_f64"),
            _ if data_type.is_unsigned_integer() => (DType::U64, "as_u64"),
            _ => (DType::I64, "as_i64"),
        };
        let wire = Wire::plain(Kind::Number(dtype));
        if !wire.kind.is_float() {
            let work = Work::Narrow(dtype, place.clone());
            let kernel = Kernel::new(&self.input.names, name, wire.data_type.clone(), work);
            return (kernel.fallible().call(vec![total]), wire);
        }
        let size = is_mean.then(|| self.ask("count", count(of.expr())));
        let name = if is_mean { "mean" } else { name };
        let kernel =
            Kernel::new(&self.input.names, name, wire.data_type.clone(), Work::Quotient(dtype));
        (kernel.call([total].into_iter().chain(size).collect()), wire)
    }
}

/// Whether `plan` joins rows that were grouped.
///
/// DataFusion remembers their keys. If one is among the keys of a later grouping, it takes that one
/// alone to tell the new groups apart, and drops other keys of sorts and groupings, or whole joins.
fn joins_groups(plan: &LogicalPlan) -> bool {
    let mut pending = vec![(plan, false)];
    while let Some((step, is_joined)) = pending.pop() {
        if is_joined && matches!(step, LogicalPlan::Aggregate(_)) {
            return true;
        }
        let is_joined = is_joined || matches!(step, LogicalPlan::Join(_));
        pending.extend(step.inputs().into_iter().map(|input| (input, is_joined)));
    }
    false
}

pub fn lower(
    op: &Aggregation,
    mut input: Relation,
    outline: &Frame,
    place: &Place,
) -> Result<Option<Relation>> {
    // Each aggregate becomes a field of the groups, and each value that it reads a column of the rows.
    let (mut wanted, mut read) = (Vec::new(), op.keys.clone());
    let mut take_out = |node: &Node| {
        let Func::Aggregate(which) = node.func() else { return Ok(None) };
        let of = node.inputs().first().map(|of| {
            read.iter().position(|known| known == of).unwrap_or_else(|| {
                read.push(of.clone());
                read.len() - 1
            })
        });
        wanted.push((*which, of));
        Ok(Some(Node::leaf(Func::Stored(wanted.len() - 1))))
    };
    let values =
        op.values.iter().map(|value| value.rewrite(&mut take_out)).collect::<Result<Vec<_>>>()?;
    if values.iter().any(|value| !value.is_per_row() || value.is_costly()) {
        return Ok(None);
    }
    let Some(read) = input.evaluate(&read, place)? else { return Ok(None) };
    let mut grouping = Grouping::new(input, &read[..op.keys.len()], &read)?;
    let reduce = |(which, of): (Aggregate, Option<usize>)| {
        Ok(grouping.reduce(which, of.map(|at| &read[at]), place)?.map(|value| ("aggregate", value)))
    };
    let Some(reduced) = wanted.into_iter().map(reduce).collect::<Result<_>>()? else {
        return Ok(None);
    };
    let mut groups = grouping.finish(reduced)?;

    // Only the one group of all rows can be empty.
    let checked = |(field, value): (_, Node)| {
        let field: &crate::schema::FieldInfo = field;
        let may_be_empty = op.keys.is_empty() && !field.nullable;
        Ok((field.name(), if may_be_empty { value.then(Func::Required(None))? } else { value }))
    };
    let values = outline.fields.iter().zip(values).map(checked).collect::<Result<Vec<_>>>()?;
    Ok(groups.compute(&values, place)?.map(|columns| Relation { columns, ..groups }))
}

/// The first row of each group, under its own label.
pub fn distinct(keys: &[Node], mut input: Relation, place: &Place) -> Result<Option<Relation>> {
    let Some(keys) = input.evaluate(keys, place)?.filter(|keys| !keys.is_empty()) else {
        return Ok(None);
    };
    let kept: Vec<_> = input.columns.iter().chain(&input.labels).cloned().collect();
    let mut grouping = Grouping::new(input, &keys, &[])?;
    let first = |column: &Wired| {
        let value = match grouping.same_as_key.get(&column.name) {
            Some(key) => key.clone(),
            None => grouping.ask(&column.name, first_value(column.expr(), grouping.in_order())),
        };
        ("first", (value, column.wire.clone()))
    };
    let values = kept.iter().map(first).collect();
    let mut rows = grouping.finish(values)?;
    rows.labels = rows.columns.pop();
    Ok(Some(rows))
}
