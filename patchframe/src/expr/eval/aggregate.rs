//! Reduces the rows of each group to one value.

use super::maths::floats_like;
use super::{Evaluator, cast, comparator, statistics};
use crate::array::DType;
use crate::error::{Result, error};
use crate::expr::{Aggregate, Func, Node};
use crate::schema::Column;
use crate::schema::keys::Groups;
use arrow_array::{Float64Array, Int64Array, UInt32Array, UInt64Array};

/// Evaluates a tree of aggregates once for each of `count` groups. `per_row` evaluates what they
/// aggregate, and an error's position is a row.
pub fn per_group(
    node: &Node,
    groups: &Groups,
    count: usize,
    per_row: &mut dyn FnMut(&Node) -> Result<Column>,
) -> Result<Column> {
    let at_first_row =
        |error: crate::Error| match error.position().map(|at| groups.first_rows.get(at)) {
            Some(Some(&row)) => error.at_position(row as usize),
            Some(None) => error.without_position(),
            None => error,
        };
    let reduced = node.rewrite(&mut |node| {
        let Func::Aggregate(which) = node.func() else { return Ok(None) };
        let values = node.inputs().first().map(&mut *per_row).transpose()?;
        let reduced =
            reduce(*which, values.as_ref(), &groups.of_row, count).map_err(at_first_row)?;
        Ok(Some(Node::leaf(Func::Values(reduced))))
    })?;
    Evaluator::new(&[], None, count).evaluate(&reduced).map_err(at_first_row)
}

pub(super) fn reduce(
    which: Aggregate,
    values: Option<&Column>,
    of_row: &[u32],
    count: usize,
) -> Result<Column> {
    let present = (of_row.iter().enumerate())
        .filter(|&(row, _)| !values.is_some_and(|values| values.is_null(row)))
        .map(|(row, &group)| (row, group as usize));
    let mut sizes = vec![0_u64; count];
    present.clone().for_each(|(_, group)| sizes[group] += 1);
    let (Some(values), false) = (values, which == Aggregate::Count) else {
        return Column::of(sizes);
    };
    match which {
        Aggregate::Sum | Aggregate::Mean => return total(which, values, present, &sizes),
        Aggregate::NDistinct => return statistics::n_distinct(values, of_row, count),
        Aggregate::Variance => return statistics::variance(values, present, count),
        Aggregate::Quantile(q) => return statistics::quantile(values, q, present, &sizes),
        _ => {}
    }
    let ordered = matches!(which, Aggregate::Min | Aggregate::Max);
    let order = ordered.then(|| comparator(values, which == Aggregate::Max)).transpose()?;
    let floats =
        (ordered && values.kind.is_float()).then(|| cast(values, DType::F64)).transpose()?;
    let floats = floats.as_ref().map(Column::downcast::<Float64Array>).transpose()?;
    let is_nan = |row: usize| floats.is_some_and(|floats| floats.value(row).is_nan());
    let mut chosen: Vec<Option<u32>> = vec![None; count];
    for (row, group) in present {
        let better = chosen[group].is_none_or(|best| match &order {
            Some(order) => {
                !is_nan(best as usize) && (is_nan(row) || order(row, best as usize).is_lt())
            }
            None => which == Aggregate::Last,
        });
        if better {
            chosen[group] = Some(row as u32);
        }
    }
    values.take(&UInt32Array::from(chosen))
}

fn total(
    which: Aggregate,
    values: &Column,
    present: impl Iterator<Item = (usize, usize)>,
    sizes: &[u64],
) -> Result<Column> {
    let as_floats = |sums: &mut dyn Iterator<Item = f64>| {
        let divisor = |size: u64| if which == Aggregate::Mean { size as f64 } else { 1.0 };
        floats_like(
            values,
            sums.zip(sizes).map(|(sum, &size)| (size > 0).then(|| sum / divisor(size))).collect(),
        )
    };
    if values.kind.is_float() {
        let (floats, mut sums) = (cast(values, DType::F64)?, vec![0.0; sizes.len()]);
        let floats = floats.downcast::<Float64Array>()?;
        present.for_each(|(row, group)| sums[group] += floats.value(row));
        return Ok(as_floats(&mut sums.into_iter()));
    }
    // Wide enough for the most rows of the largest values, so the order of rows cannot matter.
    let mut sums = vec![0_i128; sizes.len()];
    let unsigned = values.kind.data_type().is_unsigned_integer();
    let widened = cast(values, if unsigned { DType::U64 } else { DType::I64 })?;
    match (widened.downcast::<UInt64Array>(), widened.downcast::<Int64Array>()) {
        (Ok(values), _) => {
            present.for_each(|(row, group)| sums[group] += i128::from(values.value(row)))
        }
        (_, values) => {
            let values = values?;
            present.for_each(|(row, group)| sums[group] += i128::from(values.value(row)));
        }
    }
    match which {
        Aggregate::Mean => Ok(as_floats(&mut sums.into_iter().map(|sum| sum as f64))),
        _ if unsigned => narrowed::<u64>(&sums, sizes),
        _ => narrowed::<i64>(&sums, sizes),
    }
}

pub(super) fn narrowed<T: crate::schema::Present + TryFrom<i128>>(
    sums: &[i128],
    sizes: &[u64],
) -> Result<Column> {
    let narrow = |group: usize| {
        let sum = sums[group];
        let overflow =
            |_| error!(Overflow, "the sum {sum} does not fit `{}`", T::kind()).at_position(group);
        (sizes[group] > 0).then(|| T::try_from(sum).map_err(overflow)).transpose()
    };
    Column::of((0..sums.len()).map(narrow).collect::<Result<Vec<_>>>()?)
}
